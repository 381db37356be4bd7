import { avatar, byId, element, memberCount } from "./dom.js";

export const isMember = (room, chatter) => room.chatters.some(({ id }) => id === chatter.id);
export const addressOf = (room) => `#/rooms/${encodeURIComponent(room.id)}`;

let shown;

function entry(room, isOpen) {
  const heading = element(
    "div",
    { className: "heading" },
    element("b", {}, element("bdi", {}, room.name)),
    element("p", { className: "muted" }, memberCount(room)),
  );
  const properties = { id: `room-link-${room.id}`, href: addressOf(room), ariaCurrent: isOpen ? "page" : null };
  return element("li", {}, element("a", properties, avatar(room.name, "square"), heading));
}

export function showRooms(rooms, open, chatter) {
  // Redrawing for nothing would lose a click in progress, and a screen reader's place.
  const state = JSON.stringify([rooms, open?.id]);
  if (state === shown) return;
  shown = state;
  const focused = document.activeElement?.id;
  const sorted = rooms.toSorted((left, right) => left.name.localeCompare(right.name));
  for (const [id, isOwn] of [["own-rooms", true], ["other-rooms", false]]) {
    byId(id).replaceChildren();
    for (const room of sorted) if (isMember(room, chatter) === isOwn) byId(id).append(entry(room, room === open));
  }
  byId("no-rooms").hidden = rooms.length > 0;
  if (focused?.startsWith("room-link-")) byId(focused)?.focus();
}
