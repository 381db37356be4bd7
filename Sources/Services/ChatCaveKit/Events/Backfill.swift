import FerryPlatform

/// Fetches the messages that the server's event log cannot replay after a reset, a page at a time.
final class Backfill {
    /// The id of the event from which the server's stream resumes.
    let resumeID: String
    /// The newest message fetched from each room. The stream may repeat some of the fetched messages.
    private(set) var fetched: [Chatroom.ID: Message.ID] = [:]
    /// The time up to which messages have been delivered.
    private(set) var newestTime: Date
    private let since: Date
    /// The rooms that are left. Nil until they have been listed.
    private var rooms: ArraySlice<Chatroom.ID>?

    init(after since: Date, resumingAt resumeID: String) {
        self.since = since
        self.resumeID = resumeID
        newestTime = since
    }

    /// Returns the next page of messages, which may be empty, or nil at the end. It can be called again after an error.
    func next(on channel: Channel) async throws -> [RoomMessage]? {
        if rooms == nil {
            let all: [Chatroom] = try await channel.fetch(channel.api.call(.get, "rooms", mayRepeat: false))
            rooms = all.filter { $0.lastMessageID != nil }.map(\.id)[...]
        }
        guard let room = rooms?.first else { return nil }
        do {
            return try await nextPage(of: room, on: channel).map { RoomMessage(roomID: room, message: $0) }
        } catch let error as ChatCaveError where error.code == .notFound || error.code == .notAllowed {
            // The chatter is no longer in the room, which the stream will report.
            rooms = rooms?.dropFirst()
            return []
        }
    }

    private func nextPage(of room: Chatroom.ID, on channel: Channel) async throws -> [Message] {
        if fetched[room] == nil {
            let known: Message? = try await channel.newestMessage(in: room) { !$0.timestamp.isLater(than: since) }
            fetched[room] = known?.id ?? Message.beginning
        }
        let page: MessagePage = try await channel.messages(
            in: room, after: fetched[room] ?? Message.beginning, mayRepeat: false)
        if let last = page.messages.last {
            fetched[room] = last.id
            newestTime = max(newestTime, last.timestamp)
        }
        if !page.hasMore { rooms = rooms?.dropFirst() }
        return page.messages
    }
}
