// Who is signed in, which rooms there are, and which of them the address names.
import { api, hooks, newKey, pause, persist, retryNow } from "./api.js";
import { converse, hasUnsent } from "./conversation.js";
import { avatar, byId, element, memberCount, onAction, openDialog, toast } from "./dom.js";
import { askToSignIn } from "./gate.js";
import { addressOf, isMember, showRooms } from "./sidebar.js";

const REFRESH_INTERVAL = 10_000;

let chatter, room;
let rooms = [];
let [refreshesAsked, refreshShown] = [0, 0];
let isRestarting = false;
// With one key for each use of the dialog, a second try after a lost answer finds its own room, not a name that is taken.
let creationKey;

/** Leaves nothing of one account on the page for the next. It never resolves, so no request goes on as the next. */
function restart() {
  isRestarting = true;
  location.replace(location.pathname);
  return new Promise(() => {});
}

function render() {
  const wasOpen = room;
  room = rooms.find((one) => addressOf(one) === location.hash);
  if (wasOpen && !room && addressOf(wasOpen) === location.hash) toast(`“${wasOpen.name}” has been deleted.`);
  const isIn = Boolean(room) && isMember(room, chatter);
  showRooms(rooms, room, chatter);
  document.title = room ? `${room.name} · ChatCave` : "ChatCave";
  byId("welcome").hidden = Boolean(room);
  byId("room").hidden = !room;
  byId("invitation").hidden = isIn;
  byId("talk").hidden = byId("leave").hidden = !isIn;
  if (room) {
    byId("delete").hidden = room.creator !== chatter.id;
    byId("room-name").textContent = room.name;
    byId("room-count").textContent = memberCount(room);
    for (const id of ["room-avatar", "invitation-avatar"]) byId(id).replaceChildren(avatar(room.name, "square"));
    if (!isIn && room.id !== wasOpen?.id) byId("join").focus();
  } else if (wasOpen) {
    (byId(`room-link-${wasOpen.id}`) ?? byId("new-room")).focus();
  }
  converse(isIn ? room.id : undefined, chatter.name, { onMembersChange: refreshSoon, onEnd });
}

async function refresh() {
  const number = ++refreshesAsked;
  const fetched = await api.rooms();
  if (number < refreshShown) return;
  [rooms, refreshShown] = [fetched, number];
  render();
}

// The regular refresh makes up for one that fails.
const refreshSoon = () => refresh().catch(() => {});

/** The list of rooms says whether this one is gone, or the user has left it. */
async function onEnd(error) {
  const isExpected = [403, 404].includes(error.status);
  if (!isExpected) toast(error.message);
  // If the list still has the room, it is opened again, which must not become a busy loop.
  await pause(isExpected ? 500 : REFRESH_INTERVAL);
  await refreshSoon();
}

function showMembers() {
  const entry = ({ id, name }) => {
    const roles = [id === chatter.id && "you", id === room.creator && "creator"].filter(Boolean).join(", ");
    return element("li", {}, avatar(name), element("bdi", {}, name), element("small", { className: "muted" }, roles));
  };
  byId("members").replaceChildren(...room.chatters.map(entry));
  openDialog("members-dialog");
}

function askForRoomName() {
  creationKey = newKey();
  openDialog("create-dialog");
}

async function createRoom() {
  const made = await api.createRoom(byId("create-name").value.trim(), creationKey);
  byId("create-dialog").close();
  // A list that was already on its way would lack the new room.
  [rooms, refreshShown] = [[...rooms.filter(({ id }) => id !== made.id), made], ++refreshesAsked];
  location.hash = addressOf(made);
}

function confirmDeletion() {
  byId("delete-name").textContent = room.name;
  byId("delete-form").dataset.room = room.id;
  openDialog("delete-dialog");
}

async function deleteRoom() {
  await api.deleteRoom(byId("delete-form").dataset.room);
  byId("delete-dialog").close();
  await refreshSoon();
}

async function changeMembership(change) {
  await change(room.id, chatter.id);
  await refreshSoon();
  if (change === api.leave) byId("join").focus();
}

async function signOut() {
  if (hasUnsent() && !confirm("Some messages have not been sent. Sign out and lose them?")) return;
  await api.signOut().catch((error) => {
    if (error.status !== 401) throw error;
  });
  await restart();
}

hooks.reachable = (isReachable) => {
  const wasOffline = !byId("offline").hidden;
  byId("offline").hidden = isReachable;
  if (wasOffline && isReachable) retryNow();
};

hooks.signIn = async () => {
  const entered = await askToSignIn(chatter?.name);
  if (!chatter) return;
  if (entered.id !== chatter.id) await restart();
  byId("app").hidden = false;
};

for (const id of ["new-room", "first-room"]) onAction(id, askForRoomName);
onAction("create-form", createRoom, "create-error");
onAction("delete", confirmDeletion);
onAction("delete-form", deleteRoom, "delete-error");
onAction("join", () => changeMembership(api.join));
onAction("leave", () => changeMembership(api.leave));
onAction("show-members", showMembers);
onAction("sign-out", signOut);
onAction("retry", retryNow);
// The browser's word is only a hint, since the server may be on this machine. A request finds out.
for (const name of ["online", "offline"]) addEventListener(name, retryNow);
document.addEventListener("visibilitychange", retryNow);
addEventListener("hashchange", () => chatter && render());
addEventListener("beforeunload", (event) => {
  if (hasUnsent() && !isRestarting) event.preventDefault();
});

async function checkIn() {
  const current = await api.account();
  // Another tab may have signed in as someone else.
  if (chatter && current.id !== chatter.id) await restart();
  chatter = current;
  byId("own-name").textContent = chatter.name;
  byId("own-avatar").replaceChildren(avatar(chatter.name));
  byId("app").hidden = !byId("gate").hidden;
  await refresh();
}

for (;;) {
  if (!chatter || !document.hidden) await persist(checkIn).catch((error) => toast(error.message));
  await pause(REFRESH_INTERVAL);
}
