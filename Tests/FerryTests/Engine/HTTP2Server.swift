import FerryTestSupport
import Foundation

/// An HTTP/2 server on Python's h2. The first part of a request's path names what it does, and `?N` limits a fault to
/// the first N requests for that path.
struct HTTP2Server {
    private let server: PythonServer
    private let scheme: String

    /// With `pki` it speaks TLS, and also answers a client that asks for HTTP/1.1.
    init(pki: TestPKI? = nil) async throws {
        let files = pki.map { [$0.certificate(.good).path, $0.key(.good).path] }
        server = try await PythonServer(script: Self.script, arguments: files ?? [])
        scheme = pki == nil ? "http" : "https"
    }

    func url(_ path: String) -> URL { server.url(path, scheme: scheme) }

    /// Waits until the server has logged `event` this often: `open`, `closed`, `cancelled`, `deaf` or `POST /path`.
    func wait(for event: String, count: Int = 1) async throws {
        try await server.process.waitUntil("log \(event)") { logged(event) >= count }
    }

    /// How often `event` has happened so far.
    func count(_ event: String) async throws -> Int {
        // The log comes through a pipe, which can lag behind the sockets. A mark shows that it has caught up.
        let marks = logged("mark")
        server.process.send(SIGUSR1)
        try await wait(for: "mark", count: marks + 1)
        return logged(event)
    }

    private func logged(_ event: String) -> Int { server.process.output.split(separator: "\n").count { $0 == event } }

    private static let script = #"""
        import collections, functools, os, select, signal, socket, ssl, sys, threading
        import h2.config, h2.connection, h2.events
        from h2.errors import ErrorCodes as Code
        from hyperframe.frame import DataFrame, GoAwayFrame

        seen, totals = collections.Counter(), collections.Counter()
        BLOCK = b"\0\xff\xff\0\0" + bytes(65535)  # a stored deflate block

        def log(event):
            os.write(1, f"{event}\n".encode())

        class Peer:
            def __init__(self, sock):
                self.sock, self.requests, self.outgoing = sock, {}, {}
                self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(False, "utf-8"))
                self.h2.initiate_connection()

            def flush(self):
                self.sock.sendall(self.h2.data_to_send())

            def go_away(self, last, code=0):
                self.flush()  # h2's own GOAWAY would forbid all later frames
                self.sock.sendall(GoAwayFrame(last_stream_id=max(last, 0), error_code=code).serialize())

            def hang_up(self):
                self.flush()
                self.sock.shutdown(socket.SHUT_WR)
                while self.sock.recv(65536):
                    pass
                raise EOFError

            def head(self, stream, status=200, *fields):
                self.h2.send_headers(stream, [(":status", str(status)), *fields])

            def reply(self, stream, body, status=200, *fields):
                self.head(stream, status, *fields)
                self.h2.send_data(stream, body, end_stream=True)

            def begin(self, stream, fields):
                log(f"{fields[':method']} {fields[':path']}")
                seen[fields[":path"]] += 1
                name, _, times = fields[":path"][1:].partition("?")
                if times and seen[fields[":path"]] > int(times):
                    name = "ok"
                self.requests[stream] = (name, fields, bytearray())
                if name == "too-large":
                    self.reply(stream, b"no", 413)
                elif name == "continue":
                    self.head(stream, 100)
                elif name == "deaf":
                    self.h2.increment_flow_control_window(1 << 30)
                    self.h2.increment_flow_control_window(1 << 30, stream)
                    self.flush()
                    log("deaf")
                    watch = select.poll()
                    watch.register(self.sock, select.POLLRDHUP)
                    watch.poll()
                    raise EOFError

            def answer(self, stream):
                name, fields, body = self.requests[stream]
                if name in ("ok", "continue"):
                    self.reply(stream, bytes(body) or b"ok")
                elif name == "fields":
                    self.reply(stream, " ".join(sorted(fields)).encode())
                elif name == "interim":
                    self.head(stream, 103, ("link", "</a>"))
                    self.reply(stream, b"ok")
                elif name == "large-head":
                    self.reply(stream, b"ok", 200, *((f"x-{n}", "v" * 1000) for n in range(200)))
                elif name == "large-field":
                    self.h2.encoder.encode = functools.partial(self.h2.encoder.encode, huffman=False)
                    self.reply(stream, b"ok", 200, ("x-large", "~" * 70000))
                elif name == "bad-hpack":
                    self.flush()
                    self.sock.sendall(b"\0\0\1\1\4" + stream.to_bytes(4, "big") + b"\x80")  # there is no index 0
                elif name == "refuse":
                    self.h2.reset_stream(stream, Code.REFUSED_STREAM)
                elif name == "reset":
                    self.h2.reset_stream(stream, Code.INTERNAL_ERROR)
                elif name == "drop":
                    self.hang_up()
                elif name == "goaway-before":
                    self.go_away(stream - 2)
                elif name == "goaway-after":
                    self.go_away(stream)
                    self.reply(stream, b"ok")
                elif name == "goaway-drop":
                    self.go_away(stream, Code.INTERNAL_ERROR)
                    self.hang_up()
                elif name == "http1-reset":
                    self.h2.reset_stream(stream, Code.HTTP_1_1_REQUIRED)
                elif name == "http1-goaway":
                    self.go_away(stream - 2, Code.HTTP_1_1_REQUIRED)
                elif name == "http1-too-late":
                    self.go_away(stream, Code.HTTP_1_1_REQUIRED)
                    self.h2.reset_stream(stream, Code.INTERNAL_ERROR)
                elif name in ("short", "long"):
                    self.reply(stream, b"part", 200, ("content-length", "9" if name == "short" else "2"))
                elif name == "garbage":
                    self.flush()
                    self.sock.sendall(b"\0\0\1\6\0\0\0\0\0x")  # a PING of the wrong size
                elif name.startswith("part-"):
                    self.head(stream)
                    self.h2.send_data(stream, b"part")
                    if name == "part-drop":
                        self.hang_up()
                    elif name not in ("part-stall", "part-in-flight"):
                        self.h2.reset_stream(stream, Code[name[5:]])
                elif name.startswith("endless"):
                    self.head(stream, 200, *([("content-encoding", "gzip")] if name == "endless-gzip" else []))
                    self.outgoing[stream] = b"\x1f\x8b\x08" + bytes(7)
                elif name == "sent":
                    self.pour()
                    self.reply(stream, str(totals["sent"]).encode())

            def pour(self):
                for stream in self.outgoing:
                    while (room := min(self.h2.local_flow_control_window(stream), 16384)) > 0:
                        rest = self.outgoing[stream] or BLOCK
                        self.h2.send_data(stream, rest[:room])
                        totals["sent"] += len(rest[:room])
                        self.outgoing[stream] = rest[room:]

            def run(self):
                self.flush()
                while data := self.sock.recv(65536):
                    for event in self.h2.receive_data(data):
                        if isinstance(event, h2.events.RequestReceived):
                            self.begin(event.stream_id, dict(event.headers))
                        elif isinstance(event, h2.events.DataReceived):
                            self.requests[event.stream_id][2].extend(event.data)
                            self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                        elif isinstance(event, h2.events.StreamEnded):
                            self.answer(event.stream_id)
                        elif isinstance(event, h2.events.StreamReset):
                            self.outgoing.pop(event.stream_id, None)
                            if self.requests[event.stream_id][0] == "part-in-flight":
                                self.flush()  # as if these small frames had been sent before the reset came
                                self.sock.sendall(DataFrame(event.stream_id, b"x").serialize() * 3000)
                            log("cancelled")
                    self.pour()
                    self.flush()

        def serve(sock):
            log("open")
            try:
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if sys.argv[1:]:
                    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                    tls.load_cert_chain(*sys.argv[1:])
                    tls.set_alpn_protocols(["h2", "http/1.1"])
                    sock = tls.wrap_socket(sock, server_side=True)
                if sys.argv[1:] and sock.selected_alpn_protocol() != "h2":
                    head = b""
                    while b"\r\n\r\n" not in head and (data := sock.recv(65536)):
                        head += data
                    log("HTTP/1.1")
                    field = b"X-Large: " + b"~" * 70000 + b"\r\n" if b" /large-field " in head else b""
                    sock.sendall(b"HTTP/1.1 200 OK\r\n" + field + b"Connection: close\r\nContent-Length: 2\r\n\r\nok")
                else:
                    Peer(sock).run()
            except (EOFError, OSError):
                pass
            finally:
                sock.close()
                log("closed")

        signal.signal(signal.SIGUSR1, lambda *_: log("mark"))
        listener = socket.create_server(("127.0.0.1", 0))
        listener.settimeout(0.05)  # a signal that another thread takes is handled only when this one wakes
        log(listener.getsockname()[1])
        while True:
            try:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()
            except TimeoutError:
                pass
        """#
}
