import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// An open WebSocket (RFC 6455): send on it, and loop over it for the messages that come.
///
/// ```swift
/// let socket = try await session.webSocket(to: url)
/// try await socket.send("hello")
/// for try await case .text(let text) in socket { print(text) }
/// ```
///
/// Any number of tasks may send and receive at once. Pings are answered whether or not anyone receives, until 1 MiB of
/// messages waits; the network is then not read until there is room. Dropping the socket cancels it.
public final class FerryWebSocket: AsyncSequence, Sendable {
    /// A whole message, however it was fragmented.
    public enum Message: Hashable, Sendable {
        /// Text, which was valid UTF-8.
        case text(String)
        /// Bytes.
        case binary(Data)
    }

    /// What a WebSocket asks for and accepts.
    public struct Options: Sendable {
        /// The subprotocols to offer, the most wanted first. The server may choose none.
        public var subprotocols: [String]

        /// The limit on a message that is received, after decompression: 16 MiB. A larger one ends the socket with `bodyTooLarge`.
        public var maximumMessageBytes: Int = 16 << 20

        /// Whether to offer permessage-deflate (RFC 7692): true. On Apple's platforms, URLSession decides.
        ///
        /// Turn it off if one message can hold both a secret and text that an attacker chooses, since its compressed
        /// length would tell how alike they are.
        public var usesCompression: Bool = true

        /// After this much silence a ping is sent, and after as much again the socket fails with `idleTimedOut`: 30 s.
        /// With nil, only TCP notices a dead peer, which can take a quarter of an hour.
        public var keepAliveInterval: Duration?

        /// How long the server has to answer a close: 5 s.
        public var closeTimeout: Duration = .seconds(5)

        /// Makes options.
        public init(subprotocols: [String] = [], keepAliveInterval: Duration? = .seconds(30)) {
            self.subprotocols = subprotocols
            self.keepAliveInterval = keepAliveInterval
        }
    }

    /// The server's answer to the opening handshake.
    public let response: FerryResponse<Void>

    private let connection: WebSocketConnection

    init(connection: WebSocketConnection, response: FerryResponse<Void>) {
        (self.connection, self.response) = (connection, response)
    }

    deinit { cancel() }

    /// The subprotocol that the server chose.
    public var subprotocol: String? {
        response.headers["Sec-WebSocket-Protocol"].flatMap { $0.isEmpty ? nil : $0 }
    }

    /// The code and reason that the server closed with; nil while it has not.
    public var closure: Closure? { connection.peerClosure.withLock { $0 } }

    /// Sends a message, and returns when the system has taken all of it. Messages go in the order of the calls.
    ///
    /// Cancelling the task withdraws a message that has not begun. One that has is still sent whole.
    ///
    /// - Throws: `webSocketClosed` if either side has closed, or the error that ended the socket.
    public func send(_ message: Message) async throws {
        switch message {
        case .text(let text): try await connection.send(Data(text.utf8), as: .text)
        case .binary(let data): try await connection.send(data, as: .binary)
        }
    }

    /// Sends a text message.
    public func send(_ text: String) async throws { try await send(.text(text)) }

    /// Sends a binary message.
    public func send(_ data: Data) async throws { try await send(.binary(data)) }

    /// The next message, or nil after an orderly close. Cancelling the task loses no message, and closes nothing.
    ///
    /// - Throws: After the messages that came before it: `webSocketClosed` if the server's code tells of a fault,
    ///   `connectionLost` if it did not close at all, `malformedMessage` if it broke the protocol.
    public func receive() async throws -> Message? { try await connection.receive() }

    /// Sends a ping, and returns when it is answered. Throws `idleTimedOut` if that takes the idle timeout.
    public func ping() async throws { try await connection.ping() }

    /// Closes after the messages that are being sent, and returns when the server has closed too.
    ///
    /// Messages that come meanwhile can still be received.
    ///
    /// - Throws: `invalidRequest` for a code that may not be sent or a reason of more than 123 bytes, or the error
    ///   that ended the socket.
    public func close(code: CloseCode = .normal, reason: String = "") async throws {
        try await connection.close(with: Closure(code: code, reason: reason))
    }

    /// Ends the socket without waiting for the server. Whatever waits on it throws `CancellationError`.
    public func cancel() { connection.cancel() }

    /// Starts receiving. Each message goes to one receiver.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(socket: self) }

    /// Gives a socket's messages.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let socket: FerryWebSocket

        /// The same as ``FerryWebSocket/receive()``.
        public mutating func next() async throws -> Message? { try await socket.receive() }

        /// The same as ``FerryWebSocket/receive()``.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Message? { try await next() }
    }
}
