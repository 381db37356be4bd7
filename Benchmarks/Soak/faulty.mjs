// The soak's second server. It spoils a response as its X-Fault header asks, checks uploads, and logs every POST.
// Run in the folder that servers.py prepares.
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";

const contents = new Map();
const posts = fs.openSync("posts.log", "a");
const identity = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("certificate.pem") };
// The TCP socket under each connection, by the client's port and the server's, since only that can send a reset.
const sockets = new Map();
const keyOf = (socket) => `${socket.remotePort} ${socket.localPort}`;

function content(name) {
  if (!contents.has(name)) contents.set(name, fs.readFileSync(`served/${name}`));
  return contents.get(name);
}

function respond(request, response, status, fields, body) {
  const [fault, percent] = (request.headers["x-fault"] ?? "").split(" ");
  const drop = () => sockets.get(keyOf(request.socket))?.resetAndDestroy();
  if (fault === "silence") return;
  if (fault === "drop") return drop();
  if (fault === "close" && request.stream) request.stream.session?.close();
  if (fault === "close" && !request.stream) fields.connection = "close";
  // Without a length, HTTP/1.1 is chunked, and HTTP/2 has only the end of the stream to go by.
  if (request.headers["x-id"] % 2 || body.length > 1 << 20) fields["content-length"] = body.length;
  response.writeHead(status, { ...fields, "x-id": request.headers["x-id"] ?? "", "cache-control": "no-store" });
  // An empty body cannot be cut short: the client would take it as whole, and reuse a connection that is stalled.
  if (!fault || fault === "close" || body.length === 0) return response.end(body);
  response.write(body.subarray(0, Math.floor((body.length * percent) / 100)), () => {
    if (fault === "stall") return;
    if (request.stream) request.stream.destroy(new Error(fault));
    else if (fault === "reset") drop();
    else request.socket.end();
  });
}

function receive(request, response, original) {
  if (request.method === "POST") fs.writeSync(posts, `${request.headers["x-id"]}\n`);
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    if (request.aborted) return;
    const isRight = Buffer.concat(chunks).equals(original);
    respond(request, response, isRight ? 200 : 422, {}, Buffer.from(isRight ? "received" : "damaged"));
  });
}

function serve(request, response) {
  request.on("error", () => {});
  response.on("error", () => {});
  const [, route, name] = request.url.split("/");
  if (route === "upload") return receive(request, response, content(name));
  if (route === "gzip") return respond(request, response, 200, { "content-encoding": "gzip" }, content(`${name}.gz`));
  const body = content(name);
  const fields = { etag: `"${name}"`, "accept-ranges": "bytes" };
  const range = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "");
  if (!range) return respond(request, response, 200, fields, body);
  const [first, last] = [Number(range[1]), Math.min(Number(range[2] || Infinity), body.length - 1)];
  fields["content-range"] = `bytes ${first}-${last}/${body.length}`;
  respond(request, response, 206, fields, body.subarray(first, last + 1));
}

function listen(server, address) {
  server.keepAliveTimeout = 60_000;
  server.on("connection", (socket) => {
    const key = keyOf(socket);
    sockets.set(key, socket);
    socket.on("close", () => sockets.get(key) === socket && sockets.delete(key));
  });
  return new Promise((resolve) => server.listen(address, resolve));
}

fs.rmSync("faulty.socket", { force: true });
await Promise.all([
  listen(http.createServer(serve), 81),
  listen(https.createServer(identity, serve), 444),
  listen(http2.createSecureServer({ ...identity, maxSessionMemory: 200 }, serve), 8444),
  // nginx passes its uploads on to here.
  listen(http.createServer(serve), "faulty.socket"),
]);
console.log("listening");
