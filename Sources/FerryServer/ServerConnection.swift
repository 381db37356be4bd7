import FerryCore
import FerrySockets

/// A version of HTTP, spoken on one connection.
@LoopActor
protocol ServerProtocol: AnyObject, Sendable {
    /// Whether it is waiting for a request of which nothing has come.
    var isIdle: Bool { get }

    /// Answers requests until the connection is of no more use.
    func serve() async throws

    /// The server has started to shut down.
    func windDown()
}

/// The life of an accepted connection: its task, its TLS handshake and its end.
@LoopActor
final class ServerConnection {
    let peer: ServerPeer
    let server: HTTPServer
    /// Whether it is over the server's limit, and gets only a 503.
    let isRefused: Bool
    private(set) var socket: AsyncSocket

    private var task: Task<Void, Never>?
    private var speaker: (any ServerProtocol)?

    init(_ stream: SocketStream, from peer: ServerPeer, to server: HTTPServer, isRefused: Bool) {
        (socket, self.peer, self.server, self.isRefused) = (AsyncSocket(stream), peer, server, isRefused)
    }

    var isIdle: Bool { speaker?.isIdle ?? false }

    func start() { task = Task { await run() } }

    func windDown() {
        if let speaker, !speaker.isIdle { speaker.windDown() } else { abort() }
    }

    /// Closes at once, and cancels the handler.
    func abort() {
        task?.cancel()
        close()
    }

    private func run() async {
        try? await open()?.serve()
        close()
    }

    private func close() {
        socket.close()
        (task, speaker) = (nil, nil)
        server.remove(self)
    }

    private func open() async throws -> (any ServerProtocol)? {
        if try await server.configuration.onConnect?(peer, socket) == .close { return nil }
        if let tls = server.tls {
            let timer: LoopTimer = LoopTimer { self.abort() }
            timer.schedule(at: Uptime.now.after(server.configuration.headTimeout))
            defer { timer.cancel() }
            socket = AsyncSocket(try await tls.secure(socket.detach()))
        }
        try Task.checkCancellation()
        speaker = HTTP1Server(self)
        return speaker
    }
}
