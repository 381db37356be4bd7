import FerryClient
import FerryCore

/// A stream of server-sent events that reconnects automatically, and resumes from the last event ID.
///
/// ```swift
/// for try await event in session.eventSource(from: url) { print(event.type, event.data) }
/// ```
///
/// Each loop over it opens its own connection at the first `next()`, and is listed in the session's `tasks` until the
/// loop ends. The network is read only as fast as the loop consumes events.
///
/// The sequence ends when the server answers 204. It throws errors that a retry would not fix: any other status except
/// 200, a body that is not `text/event-stream`, an untrusted certificate or an oversized event. An event ID with a
/// control character cannot be sent in a header, so reconnecting after one throws `invalidHeader`.
///
/// The session's total timeout does not apply, but one set on the request does. The idle timeout causes a reconnection.
public struct FerryEventSource: AsyncSequence, Sendable {
    /// How an event source reconnects, and what it accepts.
    public struct Options: Sendable {
        /// The delay before reconnecting, unless the server sets one with `retry`. The default is 3 s.
        ///
        /// Either value is clamped to between 50 ms and a day. Delays use the session's `clock`.
        public var reconnectionDelay: Duration = .seconds(3)

        /// The limit for exponential backoff. The default is 30 s. A longer `retry` from the server is still obeyed.
        ///
        /// Each failed attempt doubles the delay, and jitter shortens it by up to a quarter. A successful connection
        /// resets it.
        public var maximumReconnectionDelay: Duration = .seconds(30)

        /// After this many attempts in a row have failed, the last one's error is thrown. With nil, a source gets 4
        /// attempts to connect for the first time, and never gives up after that.
        public var maximumFailedAttempts: Int?

        /// Statuses that count as a failed attempt instead of ending the stream, such as 502 and 503.
        public var retriedStatusCodes: Set<Int> = []

        /// Whether to reconnect with an unsafe request, such as a POST. If false, the source ends with its first
        /// stream.
        public var resendsUnsafeRequests: Bool = false

        /// The limit on one event's data: 16 MiB.
        public var maximumEventBytes: Int = EventParser.defaultLimit

        /// Makes the default options.
        public init() {}
    }

    /// An event, or a change in the connection.
    public enum Update: Sendable {
        /// A stream has begun.
        case connected(FerryResponse<Void>)
        /// An event has come.
        case event(FerryEvent)
        /// The stream ended or could not start, and another attempt follows. The error is nil after a clean end.
        case disconnected(FerryError?, retryingIn: Duration)
    }

    let session: FerrySession
    let request: FerryRequest
    let options: Options

    /// The events together with each connection and disconnection, for an app that shows whether it is live.
    public var updates: Updates { Updates(source: self) }

    /// Makes an iterator, which opens its own connection.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(source: self)) }

    /// Iterates over a source's events. After an error it throws the same error again.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let follower: EventFollower

        /// The next event, or nil at the end.
        public mutating func next() async throws -> FerryEvent? {
            while let update = try await follower.next() {
                if case .event(let event) = update { return event }
            }
            return nil
        }

        /// The next event, or nil at the end.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> FerryEvent? {
            try await next()
        }
    }

    /// A source's events and the changes in its connection, in the order that they happened.
    public struct Updates: AsyncSequence, Sendable {
        fileprivate let source: FerryEventSource

        /// Makes an iterator, which opens its own connection.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(source: source)) }

        /// Iterates over a source's updates. After an error it throws the same error again.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let follower: EventFollower

            /// The next update, or nil at the end.
            public mutating func next() async throws -> Update? { try await follower.next() }

            /// The next update, or nil at the end.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Update? {
                try await next()
            }
        }
    }
}
