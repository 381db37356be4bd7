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
public struct ChatEventFeed: AsyncSequence, Sendable {
    let service: ChatCaveService
    let start: ChatEvent.Position?
    let isPresent: Bool

    /// Starts following.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(follower: EventFollower(self)) }

    /// Gives a feed's events. After an error it throws the same error again.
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
