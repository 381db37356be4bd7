import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// An open WebSocket (RFC 6455). Iterate over it to receive messages.
///
/// ```swift
/// let socket = try await session.webSocket(to: url)
/// try await socket.send("hello")
/// for try await case .text(let text) in socket { print(text) }
/// ```
///
/// Any number of tasks may send and receive at once. Pings are answered even if no task is receiving. Once 1 MiB of
/// messages is unread, reading from the network pauses. Releasing the socket cancels it.
public final class FerryWebSocket: AsyncSequence, Sendable {
    /// A whole message, however it was fragmented.
    public enum Message: Hashable, Sendable {
        /// Text, which was valid UTF-8.
        case text(String)
        /// Bytes.
        case binary(Data)
    }

    /// Settings for a WebSocket.
    public struct Options: Sendable {
        /// The subprotocols to offer, in order of preference. The server may choose none.
        public var subprotocols: [String]

        /// The maximum size of a received message after decompression. The default is 16 MiB. A larger message ends the
        /// socket with `bodyTooLarge`.
        public var maximumMessageBytes: Int = 16 << 20

        /// Whether to offer permessage-deflate (RFC 7692). The default is true. On Apple's platforms, URLSession
        /// decides.
        ///
        /// A message is sent uncompressed if it is under 256 bytes or does not shrink.
        ///
        /// Turn this off if one message can contain both a secret and attacker-controlled text, because the compressed
        /// length would leak the secret (as in the CRIME attack).
        public var usesCompression: Bool = true

        /// How long the connection may be silent before a ping is sent. The default is 30 s.
        ///
        /// If the ping is unanswered for the same time, the socket fails with `idleTimedOut`. With nil, only TCP
        /// detects a dead peer, which can take 15 minutes.
        public var keepAliveInterval: Duration?

        /// How long the server has to answer a close. The default is 5 s.
        ///
        /// If the buffer of unread messages is full while closing, and no task receives one for a second, later
        /// messages are dropped so that the close frame can be read. `receive()` then ends with `webSocketClosed`.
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
        self.connection = connection
        self.response = response
    }

    deinit { cancel() }

    /// The subprotocol that the server chose.
    public var subprotocol: String? {
        response.headers["Sec-WebSocket-Protocol"].flatMap { $0.isEmpty ? nil : $0 }
    }

    /// The code and reason that the server closed with, or nil if it has not closed.
    public var closure: Closure? { connection.peerClosure.withLock { $0 } }

    /// Sends a message, and returns when the kernel has accepted all of it. Messages are sent in call order.
    ///
    /// Cancelling the task withdraws a message that is still queued. A partly sent message is sent to its end.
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

    /// The next message, or nil after a clean close. Cancelling the task loses no message and leaves the socket open.
    ///
    /// If the server violates RFC 6455 or sends invalid UTF-8, Ferry closes with 1002 or 1007. A message that is too
    /// large throws `bodyTooLarge`, and closes with 1009. A keep-alive ping, a close or a send that times out throws
    /// `idleTimedOut`. Cancelling or releasing the socket throws `CancellationError` immediately, and closes with 1001.
    ///
    /// - Throws: Once all earlier messages have been received: `webSocketClosed` if the server closed with an error
    ///   code, `connectionLost` if it sent no close frame, or `malformedMessage` if it violated the protocol.
    public func receive() async throws -> Message? { try await connection.receive() }

    /// Sends a ping and waits for the pong. Throws `idleTimedOut` if none arrives within the idle timeout.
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

    /// Ends the socket without waiting for the server. Pending calls throw `CancellationError`.
    public func cancel() { connection.cancel() }

    /// Starts receiving. Each message goes to one receiver.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(socket: self) }

    /// Iterates over a socket's messages.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let socket: FerryWebSocket

        /// The same as ``FerryWebSocket/receive()``.
        public mutating func next() async throws -> Message? { try await socket.receive() }

        /// The same as ``FerryWebSocket/receive()``.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Message? { try await next() }
    }
}
