// The server's routes. URLs are relative, so the app also works under a path behind a proxy.

const PATIENCE = 20_000;
// Three of the server's heartbeats.
const LONGEST_SILENCE = 45_000;

export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isOutage() { return [0, 502, 503, 504].includes(this.status); }

  get isTemporary() { return this.isOutage || [408, 429].includes(this.status) || this.status >= 500; }
}

const unreachable = () => new ApiError(0, "Can’t reach the server.");

/** What the app does when a request finds out something that concerns them all. */
export const hooks = { reachable: (_isReachable) => {}, signIn: async () => {} };

// Not randomUUID, which browsers withhold from pages served without TLS.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const sleepers = new Set();

/** Waits, unless `signal` or `retryNow` ends that sooner. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      sleepers.delete(wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : milliseconds);
    sleepers.add(wake);
    signal?.addEventListener("abort", wake);
  });
}

export function retryNow() {
  for (const wake of [...sleepers]) wake();
}

/** Repeats `attempt`, ever more slowly, for as long as its failures may pass. */
export async function persist(attempt, signal) {
  for (let failures = 0; ; failures++) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!error.isTemporary) throw error;
    }
    await pause(Math.min(1000 * 2 ** failures, 30_000) * (1 - Math.random() / 2), signal);
  }
}

// This header marks a request as the app's own, and keeps the browser's password dialog away.
const send = (path, options) =>
  fetch(path, { ...options, cache: "no-store", headers: { "X-Requested-With": "ChatCave", ...options.headers } });

async function exchange(method, path, { fields, headers }) {
  let response, text;
  try {
    response = await send(path, {
      method,
      headers: { ...(fields && { "Content-Type": "application/json" }), ...headers },
      body: fields && JSON.stringify(fields),
      signal: AbortSignal.timeout(PATIENCE),
    });
    text = await response.text();
  } catch {
    throw unreachable();
  }
  let body;
  try {
    body = JSON.parse(text || "null");
  } catch {
    // Such as a network's own sign-in page.
    if (response.ok) throw unreachable();
  }
  if (response.ok) return { body, links: response.headers.get("Link") ?? "" };
  throw new ApiError(response.status, body?.detail ?? body?.title ?? `The server answered ${response.status}.`);
}

/** If the session has ended, the request waits for the user to sign in, and goes on. */
async function request(method, path, options = {}) {
  for (;;) {
    try {
      const reply = await exchange(method, path, options);
      hooks.reachable(true);
      return reply;
    } catch (error) {
      // The banner promises another try, and of these only the user makes one.
      if (!options.isAnonymous || !error.isOutage) hooks.reachable(!error.isOutage);
      if (error.status !== 401 || options.isAnonymous) throw error;
    }
    await hooks.signIn();
  }
}

const load = async (...parts) => (await request(...parts)).body;
const roomPath = (id) => `rooms/${encodeURIComponent(id)}`;
const memberPath = (room, chatter) => `${roomPath(room)}/chatters/${encodeURIComponent(chatter)}`;

async function page(room, query, relation) {
  const { body, links } = await request("GET", `${roomPath(room)}/messages?${new URLSearchParams(query)}`);
  return { messages: body, hasMore: body.length > 0 && links.includes(`rel="${relation}"`) };
}

/** Gives `receive` each message after `since` until the stream ends or the tab is hidden. It throws if it breaks or falls silent. */
async function listen(room, since, signal, receive) {
  // Not EventSource, which can neither set a header nor tell a silent stream from a quiet room.
  const own = new AbortController();
  const abort = () => own.abort();
  signal.addEventListener("abort", abort);
  let wasHidden = false;
  document.addEventListener("visibilitychange", () => (wasHidden = document.hidden) && abort(), { signal: own.signal });
  let watchdog = setTimeout(abort, PATIENCE);
  try {
    const response = await send(`${roomPath(room)}/events`, { headers: { "Last-Event-ID": since }, signal: own.signal });
    if (!response.headers.get("Content-Type")?.startsWith("text/event-stream")) throw new ApiError(response.status, "");
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, LONGEST_SILENCE);
      const { done, value } = await reader.read();
      if (done) return;
      const events = (rest + value).split("\n\n");
      rest = events.pop();
      const texts = events.map((event) => event.split("\n").filter((line) => line.startsWith("data:")));
      receive(texts.filter((lines) => lines.length).map((lines) => JSON.parse(lines.map((line) => line.slice(5)).join("\n"))));
    }
  } catch (error) {
    if (!wasHidden) throw error;
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener("abort", abort);
    abort();
  }
}

export const api = {
  signUp: (fields) => load("POST", "users", { fields, isAnonymous: true }),
  signIn: (fields) => load("PUT", "account", { fields, isAnonymous: true }),
  signOut: () => load("DELETE", "account", { isAnonymous: true }),
  account: (isAnonymous) => load("GET", "account", { isAnonymous }),
  rooms: () => load("GET", "rooms"),
  createRoom: (name, key) => load("POST", "rooms", { fields: { name }, headers: { "Idempotency-Key": key } }),
  deleteRoom: (room) => load("DELETE", roomPath(room)),
  join: (room, chatter) => load("PUT", memberPath(room, chatter)),
  leave: (room, chatter) => load("DELETE", memberPath(room, chatter)),
  history: (room, before) => page(room, { limit: 50, ...(before && { before }) }, "prev"),
  since: (room, since) => page(room, { since, limit: 500 }, "next"),
  post: (room, text, key) => load("POST", `${roomPath(room)}/messages`, { fields: { text }, headers: { "Idempotency-Key": key } }),
  listen,
};
