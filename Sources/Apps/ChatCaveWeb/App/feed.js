import { api, pause, persist } from "./api.js";

const POLLING_INTERVAL = 2000;
const POLLS_IN_FALLBACK = 30;

export const comesAfter = (id, other) => BigInt(id) > BigInt(other);

/**
 * Gives `receive` a room's messages after `since`, in order and without gap or repeat, until `signal` aborts.
 * It throws what waiting would not mend, such as the room's deletion.
 */
export async function follow(room, since, signal, receive) {
  const accept = (messages) => {
    const fresh = messages.filter((message) => comesAfter(message.id, since));
    if (signal.aborted || !fresh.length) return;
    since = fresh.at(-1).id;
    receive(fresh);
  };
  for (;;) {
    // Browsers allow six connections to a server, so with a stream in every tab the seventh would not even load.
    while (document.hidden && !signal.aborted) await pause(60_000, signal);
    signal.throwIfAborted();
    // A stream that was refused, or that a proxy held back, is not tried again for a while.
    let polls = await api.listen(room, since, signal, accept).then(
      () => 1,
      (error) => (error instanceof TypeError || error.status === 401 ? 1 : POLLS_IN_FALLBACK),
    );
    // Whatever ended it, a poll fetches what was missed, and tells a room that is gone from a server that is down.
    while (polls > 0 && !document.hidden) {
      let tries = 0;
      const { messages, hasMore } = await persist(() => (tries++, api.since(room, since)), signal);
      accept(messages);
      // An outage explains why the stream failed.
      if (tries > 1) break;
      if (hasMore) continue;
      polls--;
      await pause(POLLING_INTERVAL, signal);
    }
  }
}
