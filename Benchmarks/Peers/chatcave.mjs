// ChatCave's routes on Node's own HTTP server. It keeps everything in memory, hashes no password and logs nothing.
import http from "node:http";

const chatters = new Map();
const rooms = new Map();

function reply(response, status, value) {
  const body = JSON.stringify(value);
  response.writeHead(status, { "Content-Type": "application/json", "Content-Length": Buffer.byteLength(body) });
  response.end(body);
}

function withBody(request, use) {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => use(JSON.parse(Buffer.concat(chunks))));
}

function append(room, type, text, author) {
  const id = String(room.messages.length + 1);
  const message = { id, type, text, author: author.name, timestamp: new Date().toISOString() };
  room.messages.push(message);
  const event = Buffer.from(`id: ${id}\ndata: ${JSON.stringify(message)}\n\n`);
  for (const listener of room.listeners) listener.write(event);
  return message;
}

function join(room, chatter, response) {
  if (!room.members.has(chatter)) {
    room.members.add(chatter);
    append(room, "join", `${chatter.name} joined the room`, chatter);
  }
  reply(response, 201, { id: room.id, name: room.name, chatters: [...room.members] });
}

const server = http.createServer((request, response) => {
  const [path, query] = request.url.split("?");
  const [, first, id, part] = path.split("/");
  if (first === "users") {
    return withBody(request, ({ name, password }) => {
      const chatter = { id: String(chatters.size + 1), name };
      chatters.set(`Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`, chatter);
      reply(response, 201, chatter);
    });
  }
  const chatter = chatters.get(request.headers.authorization);
  if (!chatter) return reply(response, 401, {});
  if (id === undefined) {
    return withBody(request, ({ name }) => {
      const room = { id: String(rooms.size + 1), name, members: new Set(), messages: [], listeners: new Set() };
      rooms.set(room.id, room);
      join(room, chatter, response);
    });
  }
  const room = rooms.get(id);
  if (!room) return reply(response, 404, {});
  if (part === "chatters") return join(room, chatter, response);
  if (!room.members.has(chatter)) return reply(response, 403, {});
  if (part === "events") {
    response.writeHead(200, { "Content-Type": "text/event-stream" }).write(":\n\n");
    room.listeners.add(response);
    return response.on("close", () => room.listeners.delete(response));
  }
  if (request.method === "POST") {
    return withBody(request, ({ text }) => reply(response, 201, append(room, "chat", text, chatter)));
  }
  reply(response, 200, room.messages.slice(Number(new URLSearchParams(query).get("since"))));
});

server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
