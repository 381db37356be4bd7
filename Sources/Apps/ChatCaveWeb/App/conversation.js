// Reading and writing in the open room.
import { api, persist } from "./api.js";
import { byId, element, onAction, toast } from "./dom.js";
import { comesAfter, follow } from "./feed.js";
import { Outbox } from "./outbox.js";
import * as transcript from "./transcript.js";

const draft = byId("draft");
const drafts = new Map();
const outbox = new Outbox((letter) => {
  if (letter.error && letter.room !== open?.room) toast(`A message was not sent. ${letter.error}`);
  showPending();
});
// The room that is open, with `ownName`, `lastId` and the `controller` that closes it.
let open;

export const hasUnsent = () => outbox.letters.some((letter) => !letter.id && !letter.error);

function setDraft(text) {
  if (draft.value !== text) draft.value = text;
  transcript.keepingPlace(() => {
    draft.style.height = "auto";
    draft.style.height = `${Math.max(44, draft.scrollHeight + 2)}px`;
  });
}

function takeBack(letter) {
  outbox.remove((other) => other === letter);
  showPending();
  setDraft([letter.text, draft.value].filter(Boolean).join("\n"));
  draft.focus();
}

function pendingItem(letter) {
  const state = letter.error
    ? [
        element("span", { className: "error", role: "alert" }, `Not sent. ${letter.error}`),
        element("button", { className: "link", type: "button", onclick: () => takeBack(letter) }, "Edit"),
      ]
    : [letter.isDelayed ? "Waiting to send…" : "Sending…"];
  return element("li", { className: "chat own" }, transcript.bubble(letter.text), element("p", { className: "byline" }, ...state));
}

/** A letter shows as pending until the feed brings its message, which may be before the post's own answer. */
function showPending() {
  const isHere = (letter) => letter.room === open?.room;
  outbox.remove((letter) => letter.id && !(isHere(letter) && comesAfter(letter.id, open.lastId)));
  const shown = outbox.letters.filter((letter) => isHere(letter) && (letter.error || !letter.isEchoed));
  byId("pending").replaceChildren(...shown.map(pendingItem));
}

function receive(messages) {
  transcript.append(messages, open.ownName);
  open.lastId = messages.at(-1).id;
  for (const { author, type, text } of messages) {
    if (author !== open.ownName) {
      byId("announcer").textContent = type === "chat" ? `${author}: ${text}` : `${author} ${type === "join" ? "joined" : "left"}`;
      continue;
    }
    const letter = outbox.letters.find((one) => one.room === open.room && one.text === text && !one.isEchoed);
    if (letter) letter.isEchoed = true;
  }
  showPending();
}

async function run(own, onMembersChange) {
  const { signal } = own.controller;
  const page = await persist(() => api.history(own.room), signal);
  signal.throwIfAborted();
  transcript.prepend(page, own.ownName);
  own.lastId = page.messages.at(-1)?.id ?? "0";
  showPending();
  await follow(own.room, own.lastId, signal, (messages) => {
    receive(messages);
    if (messages.some(({ type }) => type !== "chat")) onMembersChange();
  });
}

/** Opens a room by its id, or none. `onEnd` is given the error if the server then shuts the user out. */
export function converse(room, ownName, { onMembersChange, onEnd }) {
  if (room === open?.room) return;
  if (open) drafts.set(open.room, draft.value);
  open?.controller.abort();
  const own = (open = room && { room, ownName, lastId: "0", controller: new AbortController() });
  transcript.clear();
  showPending();
  if (!own) return;
  setDraft(drafts.get(room) ?? "");
  // On a phone, that would raise the keyboard over the messages.
  if (matchMedia("(pointer: fine)").matches) draft.focus();
  run(own, onMembersChange).catch((error) => {
    if (open !== own) return;
    drafts.set(room, draft.value);
    open = undefined;
    onEnd(error);
  });
}

onAction("earlier", async () => {
  const [asker, before] = [open, transcript.firstId()];
  const page = await api.history(asker.room, before);
  if (open === asker && transcript.firstId() === before) transcript.prepend(page, asker.ownName);
});

onAction("unseen", () => {
  transcript.scrollToEnd();
  byId("scroller").focus();
});

byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  if (open && draft.value.trim()) {
    outbox.add(open.room, draft.value.trimEnd());
    setDraft("");
    transcript.scrollToEnd();
  }
  draft.focus();
});

draft.addEventListener("input", () => setDraft(draft.value));
draft.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
});
