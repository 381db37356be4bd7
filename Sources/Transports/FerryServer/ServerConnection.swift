import FerryCore
import FerrySockets

/// A version of HTTP, spoken on one connection.
@LoopActor
protocol ServerProtocol: AnyObject, Sendable {
    /// Whether it is waiting for a request, and has received none of it.
    var isIdle: Bool { get }

    /// Whether it needs no task until it calls `ServerConnection.wake()`.
    var isParked: Bool { get }

    /// Answers requests. Returns true to be called again after an idle period, and false if the connection is finished.
    func serve() async throws -> Bool

    /// Ends the connection if no request is under way on it.
    func closeIfIdle()

    /// The server has started to shut down.
    func windDown()

    func connectionWillClose()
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
    private var protocolHandler: (any ServerProtocol)?

    init(_ stream: SocketStream, from peer: ServerPeer, to server: HTTPServer, isRefused: Bool) {
        socket = AsyncSocket(stream)
        self.peer = peer
        self.server = server
        self.isRefused = isRefused
    }

    func start() { task = Task { await run() } }

    /// Resumes serving an idle connection.
    func wake() { if task == nil, protocolHandler != nil { start() } }

    func closeIfIdle() { protocolHandler?.closeIfIdle() }

    func windDown() {
        if let protocolHandler, !protocolHandler.isIdle { protocolHandler.windDown() } else { abort() }
    }

    /// Closes at once, and cancels the handler.
    func abort() {
        task?.cancel()
        close()
    }

    private func run() async {
        do {
            if protocolHandler == nil { try await open() }
            while let protocolHandler, try await protocolHandler.serve() {
                guard protocolHandler.isParked else { continue }
                task = nil
                return
            }
        } catch {
            // Any error worth reporting has already gone to the client or to `onError`.
        }
        close()
    }

    private func close() {
        protocolHandler.take()?.connectionWillClose()
        socket.close()
        task = nil
        server.remove(self)
    }

    private func open() async throws {
        try Task.checkCancellation()
        if try await server.configuration.onConnect?(peer, socket) == .close { return }
        if let tls = server.tls {
            let timer: LoopTimer = LoopTimer { self.abort() }
            timer.schedule(at: Uptime.now.after(server.configuration.headTimeout))
            defer { timer.cancel() }
            socket = AsyncSocket(try await tls.secure(socket.detach()))
        }
        try Task.checkCancellation()
        let isHTTP2: Bool = (socket.stream as? TLSStream)?.applicationProtocol == "h2"
        protocolHandler = isHTTP2 ? try HTTP2Server(self) : HTTP1Server(self)
    }
}
