import FerryCore
import FerrySockets
import FoundationEssentials

/// A server's limits and hooks. A timeout of nil is no limit.
package struct ServerConfiguration: Sendable {
    /// With an identity the server speaks TLS alone.
    package var identity: TLSIdentity?
    /// With a number, TLS clients are offered HTTP/2, and may at first have this many requests open on a connection.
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
    /// How long a client may send nothing of a body, or take nothing of a response.
    package var stallTimeout: Duration? = .seconds(60)
    /// A body that comes slower than this many bytes a second uses up `stallTimeout` as silence does.
    package var minimumBodyRate: Int = 256

    /// Makes the responses that the server gives by itself, from a status and a sentence fit for the client.
    package var errorResponse: @Sendable (FerryStatus, String) -> ServerResponse = {
        ServerResponse(status: $0, body: .text($1 + "\n"))
    }
    /// May give the fields and the small body of a 200 without waiting, which spares the request a task. After nil the
    /// handler is asked. It sees only some requests: those of HTTP/1.1 without a body that come whole to a connection
    /// at rest. The fields must not ask to close the connection.
    package var quickAnswer: (@LoopActor @Sendable (ServerRequest) -> (headers: FerryHeaders, body: Data)?)?
    /// Told of what a handler or a response's body threw, unless that was the client's fault.
    package var onError: @LoopActor @Sendable (any Error, ServerRequest) -> Void = { _, _ in }
    /// Has each new connection before TLS and HTTP do.
    package var onConnect:
        (@LoopActor @Sendable (ServerPeer, AsyncSocket) async throws -> ServerResponse.AfterTakeOver)?
    /// Told when a connection has closed.
    package var onDisconnect: (@LoopActor @Sendable (ServerPeer) -> Void)?

    package init() {}
}
