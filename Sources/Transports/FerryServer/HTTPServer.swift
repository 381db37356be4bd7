import FerryCore
import FerrySockets
import Glibc

/// Serves HTTP on one address, until it is shut down.
///
/// ```swift
/// let server = try await HTTPServer(at: .loopback(port: 0)) { request in
///     ServerResponse(body: .data(try await request.body.collect(upTo: 1 << 20)))
/// }
/// ```
///
/// The handler runs on the event loop, so a small reply needs no thread hop. It must not block: give long work to a
/// `BlockingPool`, an actor or a `@concurrent` function. It is not cancelled when the client disconnects.
@LoopActor
package final class HTTPServer {
    package typealias Handler = @LoopActor @Sendable (ServerRequest) async throws -> ServerResponse

    /// How many connections over the limit may be waiting for their 503. Further ones are closed unanswered.
    private static let maximumRefusals: Int = 128

    /// Where it listens, with the port that the system chose in place of 0.
    package nonisolated let address: SocketAddress
    private(set) var isShuttingDown: Bool = false

    nonisolated let configuration: ServerConfiguration
    let handler: Handler
    let tls: TLSServer?

    private let listener: Listener
    private var connections: [Int: ServerConnection] = [:]
    private var acceptedCount: Int = 0
    private var refusalCount: Int = 0
    private var lastConnectionClosed = LoopSignal()

    /// Starts to listen. A Unix socket's file must not exist yet, and is removed at shutdown.
    package init(
        at address: SocketAddress, configuration: ServerConfiguration = ServerConfiguration(),
        handler: @escaping Handler
    ) throws {
        try EventLoop.shared.start()
        self.configuration = configuration
        self.handler = handler
        let protocols: [String] = (configuration.http2Streams == nil ? [] : ["h2"]) + ["http/1.1", "http/1.0"]
        tls = try configuration.identity.map { try TLSServer(identity: $0, protocols: protocols) }
        listener = try Listener(at: address)
        self.address = listener.address
        Task {
            while let stream = try? await self.listener.accept() {
                self.admit(stream)
                // Yield, so that a flood of new connections does not starve the existing ones.
                await Task.yield()
            }
        }
    }

    package var connectionCount: Int { connections.count }

    /// Closes the connections that are waiting for another request.
    package func closeIdleConnections() {
        for connection in connections.values { connection.closeIfIdle() }
    }

    /// Stops listening, lets requests under way finish for at most `grace`, then cuts off and cancels the rest.
    package func shutDown(grace: Duration = .seconds(10)) async {
        if !isShuttingDown {
            isShuttingDown = true
            listener.close()
            if case .unix(let path) = address, !path.hasPrefix("\0") { unlink(path) }
            for connection in connections.values { connection.windDown() }
        }
        if !connections.isEmpty { try? await lastConnectionClosed.next().value(until: Uptime.now.after(grace)) }
        for connection in connections.values { connection.abort() }
    }

    func remove(_ connection: ServerConnection) {
        guard connections.removeValue(forKey: connection.peer.connectionNumber) != nil else { return }
        if connection.isRefused { refusalCount -= 1 }
        configuration.onDisconnect?(connection.peer)
        if connections.isEmpty { lastConnectionClosed.notify() }
    }

    private func admit(_ stream: SocketStream) {
        let isRefused: Bool = connections.count - refusalCount >= configuration.maximumConnections
        if isRefused {
            guard refusalCount < Self.maximumRefusals else { return stream.close() }
            refusalCount += 1
        }
        acceptedCount += 1
        let peer = ServerPeer(
            connectionNumber: acceptedCount, address: stream.remoteAddress, isSecure: tls != nil)
        let connection = ServerConnection(stream, from: peer, to: self, isRefused: isRefused)
        connections[acceptedCount] = connection
        connection.start()
    }
}
