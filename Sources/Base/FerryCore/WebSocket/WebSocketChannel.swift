import FerryPlatform

/// What a WebSocket's connection gives its reader.
package enum WebSocketInput: Sendable {
    /// Frames as they came, cut anywhere.
    case frames(Data)
    /// The rest come from a transport that reads the frames itself, and answers pings.
    case text(String)
    case binary(Data)
    case pong(Data)
    case close(code: Int, reason: String)
}

/// The connection under a WebSocket. One task may read while another writes.
package protocol WebSocketChannel: AnyObject, Sendable {
    /// Whether the transport has made the opening handshake by itself, with a key of its own.
    var hasVerifiedHandshake: Bool { get }
    /// Where its calls run. A caller that runs there too saves a change of threads for each.
    var executor: UnownedSerialExecutor { get }

    /// Nil when the connection has ended.
    func read() async throws -> WebSocketInput?
    /// Throws `idleTimedOut` if the peer takes nothing for `timeout`.
    func write(_ frame: WebSocketFrame, timeout: Duration?) async throws
    /// Gives what was written up to `limit` to arrive, and closes.
    func close(lingering limit: Duration) async

    /// The connection itself, for a protocol other than WebSocket. Nil if the transport does not give that out.
    func takeBytes() async -> (any ByteChannel)?
}

extension WebSocketChannel {
    package func takeBytes() async -> (any ByteChannel)? { nil }
}

extension FerryError.Code {
    /// The server's response is not a valid WebSocket handshake.
    public static let webSocketHandshakeFailed = Self(rawValue: "webSocketHandshakeFailed")
}
