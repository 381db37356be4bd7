import FerryCore
import FerrySockets
import FoundationEssentials

/// A server's limits and hooks. A timeout of nil is no limit.
package struct ServerConfiguration: Sendable {
    /// If set, the server accepts only TLS connections.
    package var identity: TLSIdentity?
    /// If set, TLS clients are offered HTTP/2, with this initial limit on concurrent streams.
    package var http2Streams: Int?

    /// Connections beyond this get 503.
    package var maximumConnections: Int = 16_384
    /// A longer head gets 431.
    package var maximumHeaderBytes: Int = 64 << 10
    /// A longer body gets 413, or makes its reader throw `bodyTooLarge`.
    package var maximumBodyBytes: Int64 = 16 << 20
    /// How far a client may fall behind `ResponseWriter.push`, beyond what the kernel holds.
    package var maximumBacklogBytes: Int = 1 << 20

    /// For the TLS handshake, for a first request to begin, and for the whole of a head once it has begun.
    package var headTimeout: Duration? = .seconds(20)
    /// Between a response and the next request. Longer than the minute for which proxies keep their connections.
    package var idleTimeout: Duration? = .seconds(75)
    /// How long a client may stall while sending a body or reading a response.
    package var stallTimeout: Duration? = .seconds(60)
    /// The minimum data rate, in bytes per second. A slower body uses up `stallTimeout`, as a stalled one does.
    package var minimumBodyRate: Int = 256

    /// Builds the server's own error responses, from a status and a message that is safe to show the client.
    package var errorResponse: @Sendable (FerryStatus, String) -> ServerResponse = {
        ServerResponse(status: $0, body: .text($1 + "\n"))
    }
    /// A fast path that returns the headers and small body of a 200 synchronously, so that the request needs no task.
    /// If it returns nil, the handler is called. It sees only HTTP/1.1 requests without a body that arrive complete on
    /// an idle connection. The headers must not ask to close the connection.
    package var quickAnswer: (@LoopActor @Sendable (ServerRequest) -> (headers: FerryHeaders, body: Data)?)?
    /// Called with any error that a handler or a response's body throws, unless the client caused it.
    package var onError: @LoopActor @Sendable (any Error, ServerRequest) -> Void = { _, _ in }
    /// Called with each new connection, before TLS and HTTP start.
    package var onConnect:
        (@LoopActor @Sendable (ServerPeer, AsyncSocket) async throws -> ServerResponse.AfterTakeOver)?
    /// Called when a connection has closed.
    package var onDisconnect: (@LoopActor @Sendable (ServerPeer) -> Void)?

    package init() {}
}
