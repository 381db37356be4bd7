/// A room's messages as they arrive, in order, with no gaps or duplicates.
///
/// The feed uses server-sent events, falls back to polling if they do not work, and reconnects after an outage. It ends
/// only by throwing: `CancellationError` on cancellation or sign-out, or a permanent ``ChatCaveError``. That is
/// `notAllowed` after leaving the room, `notFound` after its deletion, and `notSignedIn` if signing in is declined. The
/// network is read only as fast as the loop consumes messages.
///
/// - When a stream ends, the feed polls once for missed messages and reconnects after `pollingInterval`.
/// - When a stream is refused, is malformed, or stays silent for the idle timeout (60 s), the feed reports `polling`.
///   It tries a stream again after 30 polls.
/// - When a poll fails with a temporary error, or a captive portal answers in place of a known server, the feed reports
///   `offline` once. It backs off from a quarter of `pollingInterval`, doubling up to 30 s, with up to 50% jitter.
///   After the next successful poll it reports `polling` and tries a stream at once.
///
/// If the server's database is restored from a backup, the feed reports ``Connection/State/restored`` and continues
/// with every message that was posted since, whose ids may repeat those of the messages that were lost. Deletions of
/// earlier messages come only through ``ChatEventFeed``.
///
/// A restore is always reported, and `notFound` is thrown if it removed the room. If it goes back further than the last
/// 1,024 messages that the feed delivered, finding the first new message assumes that the server's clock was not set
/// back to before the lost messages.
public struct MessageFeed: AsyncSequence, Sendable {
    /// A message, or a change in how messages arrive.
    ///
    /// No cases will be added. New information will arrive as a ``Message/Kind`` or a ``MessageFeed/Connection/State``.
    public enum Update: Sendable {
        /// The next message.
        case message(Message)
        /// The connection has changed to this.
        case connection(Connection)
    }

    let service: ChatCaveService
    let room: Chatroom.ID
    let start: Message.ID?
    let startMark: MessageMark?

    /// The messages together with each change in the connection, for an app that shows when it is offline.
    public var updates: Updates { Updates(feed: self) }

    /// Starts following.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: Follower(self)) }

    /// Iterates over a feed's messages. After an error, it throws the same error again.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let follower: Follower

        /// The next message.
        public mutating func next() async throws -> Message? {
            while true {
                if case .message(let message) = try await follower.next() { return message }
            }
        }

        /// The next message.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Message? { try await next() }
    }

    /// A feed's messages and the changes in its connection, in the order that they happened.
    public struct Updates: AsyncSequence, Sendable {
        fileprivate let feed: MessageFeed

        /// Starts following.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: Follower(feed)) }

        /// Iterates over a feed's updates. After an error, it throws the same error again.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let follower: Follower

            /// The next update.
            public mutating func next() async throws -> Update? { try await follower.next() }

            /// The next update.
            public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Update? {
                try await next()
            }
        }
    }
}
