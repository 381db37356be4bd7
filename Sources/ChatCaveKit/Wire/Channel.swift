import Ferry
import FoundationEssentials

/// A session that is bound to one server, and throws the service's errors.
struct Channel: Sendable {
    let server: URL
    let session: FerrySession

    @discardableResult
    func send(_ endpoint: Endpoint) async throws -> FerryResponse<Data> {
        try await translatingErrors { try await session.data(for: endpoint.request(on: server)).validated() }
    }

    func fetch<Value: Decodable>(_ endpoint: Endpoint) async throws -> Value {
        try await translatingErrors { try await send(endpoint).decode() }
    }

    /// Some messages, and whether the server has more in the direction of `relation`.
    func page(_ endpoint: Endpoint, towards relation: String) async throws -> MessagePage {
        try await translatingErrors {
            let response: FerryResponse<Data> = try await send(endpoint)
            let messages: [Message] = try response.decode()
            return MessagePage(messages: messages, hasMore: !messages.isEmpty && response.link(relation) != nil)
        }
    }

    /// A page of the messages after `id`, without any that the server repeats.
    func messages(in room: Chatroom.ID, after id: Message.ID, mayRepeat: Bool = true) async throws -> MessagePage {
        var endpoint: Endpoint = Endpoint(.get, "rooms", room, "messages", query: ["since": id, "limit": "500"])
        endpoint.mayRepeat = mayRepeat
        let page: MessagePage = try await page(endpoint, towards: "next")
        let fresh: [Message] = page.messages.filter { $0.comes(after: id) }
        return MessagePage(messages: fresh, hasMore: page.hasMore && !fresh.isEmpty)
    }

    func events(in room: Chatroom.ID, after id: Message.ID) async throws -> FerryBody.Events {
        var endpoint: Endpoint = Endpoint(.get, "rooms", room, "events")
        (endpoint.headers, endpoint.mayRepeat) = (["Last-Event-ID": id], false)
        var request: FerryRequest = try endpoint.request(on: server)
        request.timeouts.total = FerryTimeouts.never
        return try await session.events(for: request).body
    }
}

func translatingErrors<Value>(_ work: () async throws -> Value) async throws -> Value {
    do { return try await work() } catch { throw ChatCaveError.translating(error) }
}

extension Message {
    /// The id that stands before a room's first message.
    static let start: Message.ID = "0"

    /// Of ids that are not numbers, only a repeat can be known.
    func comes(after other: Message.ID) -> Bool {
        guard let own = UInt64(id), let other = UInt64(other) else { return id != other }
        return own > other
    }
}
