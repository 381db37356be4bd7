import Ferry
import FerryPlatform

extension ChatCaveService {
    /// All of a room's messages, or those after one, oldest first. They are fetched in pages and held in memory.
    public func messages(in room: Chatroom.ID, since id: Message.ID? = nil) async throws -> [Message] {
        let channel: Channel = channel
        var all: [Message] = []
        while true {
            let page: MessagePage = try await channel.messages(
                in: room, after: all.last?.id ?? id ?? Message.beginning, seen: all.last.map(MessageMark.init))
            all += page.messages
            guard page.hasMore else { return all }
        }
    }

    /// A room's newest messages, or the newest before one. ``MessagePage/hasMore`` is true if older ones exist.
    public func history(of room: Chatroom.ID, before id: Message.ID? = nil, limit: Int = 50) async throws -> MessagePage
    {
        let call: FerryRequest = try api.call(.get, "rooms/\(room)/messages", query: ["limit": limit, "before": id])
        return try await channel.page(call, towards: "prev")
    }

    /// Posts a message to a room, and returns it once the server has stored it.
    ///
    /// `key` is an idempotency key: posts with the same key are stored once. Reuse it when retrying after an error.
    @discardableResult
    public func post(_ text: String, to room: Chatroom.ID, key: UUID = UUID()) async throws -> Message {
        try await post(text, to: room, key: key, after: nil)
    }

    /// Posts a message to a room, but only if the room still has the message `seen`.
    ///
    /// After a restore, a room's id may belong to another room. This keeps the text from being posted there.
    ///
    /// - Throws: `restored` if a restore has removed `seen`.
    @discardableResult
    public func post(_ text: String, to room: Chatroom.ID, key: UUID = UUID(), after seen: Message?) async throws
        -> Message
    {
        try await channel.fetch(
            api.call(
                .post, "rooms/\(room)/messages", fields: ["text": text], key: key, seen: seen.map(MessageMark.init)))
    }

    /// One message of a room.
    public func message(_ id: Message.ID, in room: Chatroom.ID) async throws -> Message {
        guard let message = try await channel.message(id, in: room) else {
            throw ChatCaveError(.notFound, "The room has no message with that id")
        }
        return message
    }

    /// Erases a message's text for everyone, and returns the emptied message. Only its author or an administrator may
    /// delete it.
    ///
    /// - Throws: `restored` if a restore has removed the message, whose id may now belong to another message.
    @discardableResult
    public func deleteMessage(_ message: Message, in room: Chatroom.ID) async throws -> Message {
        try await channel.fetch(api.call(.delete, "rooms/\(room)/messages/\(message.id)", seen: MessageMark(message)))
    }

    /// Finds the messages that have all the words of `text`, in one room or in all of the signed-in chatter's.
    ///
    /// - Parameters:
    ///   - text: The words to find.
    ///   - room: The only room to search, or nil for all.
    ///   - limit: The size of the page. The server gives at most 100.
    ///   - cursor: The ``SearchPage/nextCursor`` of the page before, or nil for the newest results.
    public func search(_ text: String, in room: Chatroom.ID? = nil, limit: Int = 50, cursor: String? = nil) async throws
        -> SearchPage
    {
        let channel: Channel = channel
        let response: FerryResponse<Data> = try await channel.send(
            api.call(.get, "search", query: ["q": text, "room": room, "limit": limit, "cursor": cursor]))
        // Only the cursor is taken from the link, whose path lacks any prefix that a proxy serves the API under.
        let next: URLComponents? = response.link("next").flatMap {
            URLComponents(url: $0, resolvingAgainstBaseURL: true)
        }
        return SearchPage(
            results: try channel.decode(response), nextCursor: next?.queryItems?.first { $0.name == "cursor" }?.value)
    }

    /// A room's messages as they come. See ``MessageFeed``.
    ///
    /// The feed starts after the message `id`, which may be ``Message/beginning``. Nil starts after the newest one that
    /// the server has when the feed first reaches it.
    public func follow(_ room: Chatroom.ID, since id: Message.ID? = nil) -> MessageFeed {
        MessageFeed(service: self, room: room, start: id, startMark: nil)
    }

    /// Follows a room, starting after a message that the app already has. See ``MessageFeed``.
    ///
    /// Unlike an id, a whole message lets the feed notice a restore that happened before it started.
    public func follow(_ room: Chatroom.ID, after message: Message) -> MessageFeed {
        MessageFeed(service: self, room: room, start: message.id, startMark: MessageMark(message))
    }

    /// What happens in all of the signed-in chatter's rooms, over one connection. See ``ChatEventFeed``.
    ///
    /// - Parameters:
    ///   - position: The position of the last event that the app has handled, or nil to start from now.
    ///   - isPresent: Whether someone is watching, so that the server should send this account no push notifications.
    public func events(since position: ChatEvent.Position? = nil, isPresent: Bool = true) -> ChatEventFeed {
        ChatEventFeed(service: self, start: position, isPresent: isPresent)
    }
}
