/// A page of a room's messages.
public struct MessagePage: Sendable, Hashable {
    /// Oldest first.
    public var messages: [Message]
    /// Whether another page follows this one.
    public var hasMore: Bool

    /// Makes a page from its parts.
    public init(messages: [Message], hasMore: Bool) {
        self.messages = messages
        self.hasMore = hasMore
    }
}
