import FerryClient
import FerryCore

/// A stream of server-sent events that reconnects when it breaks, and goes on from the last event's ID.
///
/// ```swift
/// for try await event in session.eventSource(from: url) { print(event.type, event.data) }
/// ```
///
/// Each loop over it is one load, from its first `next()` until it is left. The network is read only as fast as the
/// loop pulls. It ends when the server answers 204, and throws what trying again would not fix: any other status but
/// 200, a body that is not `text/event-stream`, an untrusted certificate, an event that is too large.
///
/// The session's total timeout does not apply, though the request's own does. The idle timeout causes a reconnection.
public struct FerryEventSource: AsyncSequence, Sendable {
    /// How an event source reconnects, and what it accepts.
    public struct Options: Sendable {
        /// The wait before reconnecting, until the server gives another with `retry`: 3 s.
        public var reconnectionDelay: Duration = .seconds(3)

        /// Each failed attempt doubles the wait, up to this: 30 s. A longer `retry` is still obeyed.
        public var maximumReconnectionDelay: Duration = .seconds(30)

        /// After this many attempts in a row have failed, the last one's error is thrown. With nil, a source gets 4
        /// attempts to connect for the first time, and never gives up after that.
        public var maximumFailedAttempts: Int?

        /// Statuses that count as a failed attempt instead of ending the stream, such as 502 and 503.
        public var retriedStatusCodes: Set<Int> = []

        /// Whether a request that is not safe, such as a POST, is sent again. If not, its first stream is its last.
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
        /// The stream ended or could not begin, and another attempt follows. No error means an orderly end.
        case disconnected(FerryError?, retryingIn: Duration)
    }

    let session: FerrySession
    let request: FerryRequest
    let options: Options

    /// The events together with each connection and disconnection, for an app that shows whether it is live.
    public var updates: Updates { Updates(source: self) }

    /// Starts a load of its own.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(source: self)) }

    /// Gives a source's events. After an error it throws the same error again.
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

        /// Starts a load of its own.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(source: source)) }

        /// Gives a source's updates. After an error it throws the same error again.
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
