import FerryCore
import FerrySQLite
import FerryServer
import FoundationEssentials

extension API {
    /// Bounds what a client that catches up slowly holds in memory.
    private static let eventsPerRead: Int = 64
    /// Bounds the time that one read spends skipping other people's events.
    private static let idsPerRead: Int = 10_000

    /// The stream of one room, whose event ids are those of its messages.
    func events(in id: Int, for request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let room: LiveRoom = try await liveRoom(id, for: caller)
        var query: MessageQuery = try request.messageQuery()
        if let resumed = request.lastEventID { query.resume(after: resumed) }
        try await check(SeenMessage(in: request.headers), in: room, id: id)
        _ = try query.select(lastMessage: room.lastMessage)
        let start: Int = query.since ?? room.lastMessage
        return stream { [self] in try await follow(id, after: start, for: caller, to: $0) }
    }

    /// The stream of all the caller's rooms, whose event ids are positions in the log.
    func allEvents(for request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let parameters = try QueryParameters(of: request)
        let follows: Bool = try parameters.flag("follow") ?? true
        let isPresent: Bool = try parameters.flag("presence") ?? true
        var start: EventPosition = store.replica.position
        var opening: String = ""
        if let text = try request.lastEventID ?? parameters.string("since") {
            guard let resumed = EventPosition(text) else { throw Problem(400, "The event id is malformed") }
            if let reason = try await store.read({ try $0.resetReason(for: resumed) }) {
                opening = ServerEvent.reset(reason, to: start)
            } else {
                start = resumed
            }
        }
        return stream(opening: opening) { [self, start] writer in
            try await followAll(after: start.id, for: caller, to: writer, follows: follows, isPresent: isPresent)
        }
    }

    private func stream(opening: String = "", _ follow: @escaping @Sendable (any ResponseWriter) async throws -> Void)
        -> ServerResponse
    {
        var headers: FerryHeaders = .api
        headers["Content-Type"] = "text/event-stream"
        // Without this header, nginx holds events back until its buffer is full.
        headers["X-Accel-Buffering"] = "no"
        return .stream(headers: headers) { writer in
            // Some clients report a stream as open only once its body has begun.
            writer.push(Data((ServerEvent.comment + opening).utf8))
            // The client gets the error when it reconnects.
            do { try await follow(writer) } catch is Problem {}
        }
    }

    /// Sends the messages that the listener missed, at its own pace, and hands it to the replica once it has caught up.
    private func follow(_ id: Int, after start: Int, for caller: Caller, to writer: any ResponseWriter) async throws {
        var sent: Int = start
        while store.replica.isFresh(caller) {
            if await register(writer, of: caller, in: id, after: sent, isPresent: true) { return }
            let lastMessage: Int = try await liveRoom(id, for: caller).lastMessage
            guard sent <= lastMessage else { return }
            guard sent < lastMessage else { continue }
            let page: [EncodedMessage] = try await page(of: sent + 1..<lastMessage + 1, in: id)
            sent += page.count
            try await writer.write(Data(page.map(ServerEvent.message).joined().utf8))
        }
    }

    /// Does the same for all rooms, and sends `ready` once the listener has every event from before it connected.
    private func followAll(
        after start: Int, for caller: Caller, to writer: any ResponseWriter, follows: Bool, isPresent: Bool
    )
        async throws
    {
        let arrival: EventPosition = store.replica.position
        guard start <= arrival.id, try await sendEvents(after: start, through: arrival.id, for: caller, to: writer)
        else {
            return
        }
        try await writer.write(Data(ServerEvent.ready(at: arrival).utf8))
        var sent: Int = arrival.id
        while follows, await !register(writer, of: caller, in: nil, after: sent, isPresent: isPresent) {
            let end: Int = store.replica.position.id
            guard sent <= end, try await sendEvents(after: sent, through: end, for: caller, to: writer) else { return }
            sent = end
        }
    }

    /// Returns false if the stream must end, because the caller has signed out or the log no longer has its position.
    private func sendEvents(after start: Int, through end: Int, for caller: Caller, to writer: any ResponseWriter)
        async throws -> Bool
    {
        var sent: Int = start
        while sent < end, store.replica.isFresh(caller) {
            let ids: ClosedRange<Int> = sent + 1...min(end, sent + Self.idsPerRead)
            let page: (text: Data, last: Int)? = try await store.read { database in
                guard try database.number("SELECT 1 FROM events WHERE id = $1", ids.lowerBound) != nil else {
                    return nil
                }
                let events: [EventRecord] = try database.events(ids, for: caller.chatter.id, limit: Self.eventsPerRead)
                let text: String = try database.withMessages(events).map(ServerEvent.entry).joined()
                let last: Int? = events.count < Self.eventsPerRead ? nil : events.last?.position.id
                return (Data(text.utf8), last ?? ids.upperBound)
            }
            guard let page else { return false }
            sent = page.last
            try await writer.write(page.text)
        }
        return store.replica.isFresh(caller)
    }

    /// If the stream has caught up, holds it open for the replica to write to. Otherwise returns false.
    ///
    /// - Parameter room: Nil for all rooms.
    private func register(
        _ writer: any ResponseWriter, of caller: Caller, in room: Int?, after id: Int, isPresent: Bool
    )
        async -> Bool
    {
        guard store.replica.add(Listeners.Listener(writer: writer, caller: caller), to: room, after: id) else {
            return false
        }
        let chatter: Int = caller.chatter.id
        let presence: Presence? = isPresent ? notifier?.presence : nil
        presence?.count(1, of: chatter, in: room)
        // The closure retains the writer, so that its object identity cannot be reused before it is removed.
        await writer.hold { [replica = store.replica] in
            replica.remove(writer, of: chatter, from: room)
            presence?.count(-1, of: chatter, in: room)
        }
        return true
    }
}
