/// What happens in all of the signed-in chatter's rooms, in order, over one connection.
///
/// ```swift
/// for try await event in service.events() where event.kind == .message {
///     if let message = event.message { print(message.author, message.text) }
/// }
/// ```
///
/// Like a ``MessageFeed``, it falls back to polling, reconnects after an outage, and ends only by throwing. If the
/// server cannot resume the stream, the feed delivers `restored` or `expired`, followed by the messages that were
/// posted in the meantime.
///
/// Those messages come room by room and are followed by `ready`. Deletions that were missed are not delivered. If you
/// stop before `ready` and resume later, some messages may arrive twice. Finding the first new message after a restore
/// assumes that the server's clock was not set back to before the lost messages.
public struct ChatEventFeed: AsyncSequence, Sendable {
    let service: ChatCaveService
    let start: ChatEvent.Position?
    let isPresent: Bool

    /// Starts following.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(self)) }

    /// Iterates over a feed's events. After an error, it throws the same error again.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let follower: EventFollower

        /// The next event.
        public mutating func next() async throws -> ChatEvent? { try await follower.next() }

        /// The next event.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> ChatEvent? {
            try await next()
        }
    }
}
