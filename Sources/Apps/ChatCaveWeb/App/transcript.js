// The open room's messages on the page.
import { avatar, byId, element } from "./dom.js";

// Messages that one person sends within this time form a run, under one name.
const RUN = 5 * 60_000;
// While the user stays at the end, earlier messages leave the page.
const MOST_SHOWN = 1000;

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const [scroller, list] = [byId("scroller"), byId("messages")];
const messageOf = new WeakMap();
let isAtEnd = true;
let lastTop = 0;

export const bubble = (text) => element("p", { className: "bubble", dir: "auto" }, text);

function content(message, ownName) {
  const author = element("bdi", {}, message.author);
  if (message.type === "join" || message.type === "leave") {
    return element("p", { className: "notice" }, author, message.type === "join" ? " joined" : " left");
  }
  const time = element("time", { dateTime: message.timestamp }, clock.format(new Date(message.timestamp)));
  return element(
    "div",
    { className: message.author === ownName ? "chat own" : "chat" },
    avatar(message.author),
    element("p", { className: "byline" }, author, time),
    bubble(message.text),
  );
}

function item(message, ownName, className = "") {
  const made = element("li", { className }, content(message, ownName));
  messageOf.set(made, message);
  return made;
}

/** Gives an item what depends on the one before it: the heading of a new day, or its place in a run. */
function relate(item) {
  const [message, previous] = [messageOf.get(item), messageOf.get(item.previousElementSibling)];
  const [date, earlier] = [new Date(message.timestamp), new Date(previous?.timestamp)];
  const isSameDay = date.toDateString() === earlier.toDateString();
  item.querySelector(".day")?.remove();
  if (!isSameDay) item.prepend(element("p", { className: "day" }, calendar.format(date)));
  item.classList.toggle("continued", isSameDay && previous.type === "chat" && previous.author === message.author && date - earlier < RUN);
}

export const firstId = () => messageOf.get(list.firstElementChild)?.id;

export function scrollToEnd() {
  isAtEnd = true;
  scroller.scrollTop = scroller.scrollHeight;
  byId("unseen").hidden = true;
}

/** Runs what measures the composer. The messages have more room meanwhile, which would scroll them. */
export function keepingPlace(measure) {
  const top = scroller.scrollTop;
  measure();
  if (isAtEnd) scrollToEnd();
  else scroller.scrollTop = top;
}

export function clear() {
  list.replaceChildren();
  byId("earlier").hidden = true;
  scrollToEnd();
}

export function append(messages, ownName) {
  for (const message of messages) relate(list.appendChild(item(message, ownName, message.author === ownName ? "" : "fresh")));
  byId("unseen").hidden = isAtEnd;
  if (!isAtEnd || list.childElementCount <= MOST_SHOWN) return;
  for (const old of [...list.children].slice(0, -MOST_SHOWN)) old.remove();
  relate(list.firstElementChild);
  byId("earlier").hidden = false;
  scrollToEnd();
}

/** Adds a page of earlier messages, and keeps what was in view where it is. */
export function prepend({ messages, hasMore }, ownName) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  const [items, oldFirst] = [messages.map((message) => item(message, ownName)), list.firstElementChild];
  list.prepend(...items);
  for (const changed of oldFirst ? [...items, oldFirst] : items) relate(changed);
  if (!hasMore && document.activeElement === byId("earlier")) scroller.focus();
  byId("earlier").hidden = !hasMore;
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

scroller.addEventListener("scroll", () => {
  // Only scrolling up leaves the end: the event for a scroll to it may come after more has been added.
  const isNearEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 48;
  isAtEnd = isNearEnd || (isAtEnd && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
  if (isAtEnd) byId("unseen").hidden = true;
});

const keeper = new ResizeObserver(() => isAtEnd && scrollToEnd());
keeper.observe(scroller);
keeper.observe(byId("thread"));
