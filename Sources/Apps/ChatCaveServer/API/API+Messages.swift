import FerryCore
import FerryServer
import FerrySockets
import FoundationEssentials

extension API {
    private nonisolated static let messagesPerRead: Int = 256
    /// Bounds what a client that reads slowly holds in memory, however long the messages are.
    private nonisolated static let textBytesPerRead: Int = 128 << 10
    private nonisolated static let pollHeaders: FerryHeaders = {
        var headers: FerryHeaders = .api
        headers["Content-Type"] = "application/json"
        return headers
    }()

    func messages(in id: Int, for request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let room: LiveRoom = try await room(id, for: caller)
        let (ids, link) = try request.messageQuery().select(lastMessage: room.lastMessage)
        var headers: FerryHeaders = FerryHeaders()
        if let link { headers["Link"] = "</rooms/\(id)/messages?\(link.query)>; rel=\"\(link.relation)\"" }
        if let array = room.tail.array(of: ids) { return .api(200, array, headers: headers) }
        return try await .array(from: ids.lowerBound, headers: headers) { first in
            let page: [EncodedMessage] = try await self.page(of: first..<ids.upperBound, in: id)
            return (page.map(\.json), first + page.count < ids.upperBound ? first + page.count : nil)
        }
    }

    /// What `messages` would answer, if it is all in memory and there is no further page.
    func heldMessages(in id: Int, for request: ServerRequest, by caller: Caller) -> (headers: FerryHeaders, body: Data)?
    {
        guard let room = store.replica.heldRoom(id), room.members.contains(caller.chatter.id),
            let (ids, link) = try? request.messageQuery().select(lastMessage: room.lastMessage), link == nil
        else { return nil }
        return room.tail.array(of: ids).map { (Self.pollHeaders, $0) }
    }

    func post(_ request: ServerRequest, to id: Int, by caller: Caller) async throws -> ServerResponse {
        let text: String
        let key: String?
        do {
            (text, key) = (try await Fields(of: request, model: "message").text(), try request.idempotencyKey())
        } catch let problem as Problem {
            // Fixing the body would not help one who may not post.
            _ = try await room(id, for: caller)
            throw problem
        }
        let (message, isNew) = try await store.write { try $0.post(text, by: caller.chatter, to: id, key: key) }
        if isNew { notifier?.announce(message, in: id) }
        return .json(message.json, status: 201)
    }

    func events(in id: Int, for request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let room: LiveRoom = try await room(id, for: caller)
        var query: MessageQuery = try request.messageQuery()
        if let resumed = request.headers["last-event-id"], !resumed.isEmpty { query.resume(after: resumed) }
        _ = try query.select(lastMessage: room.lastMessage)
        var headers: FerryHeaders = .api
        headers["Content-Type"] = "text/event-stream"
        // Else nginx holds events back until it has a buffer full.
        headers["X-Accel-Buffering"] = "no"
        return .stream(headers: headers) { [start = query.since ?? room.lastMessage] writer in
            // Some clients report a stream as open only once its body has begun.
            writer.push(Data(":\n\n".utf8))
            // The client hears the reason when it reconnects.
            do { try await self.follow(id, after: start, for: caller, to: writer) } catch is Problem {}
        }
    }

    /// Sends what the listener has missed, at its own pace, and hands it to the room once it is level.
    private func follow(_ id: Int, after start: Int, for caller: Caller, to writer: any ResponseWriter) async throws {
        let replica: Replica = store.replica
        var sent: Int = start
        while true {
            let signOutCount: Int = replica.signOutCount
            if let session = caller.session, try await replica.session(tokenHash: session.tokenHash) == nil { return }
            let room: LiveRoom = try await replica.room(id)
            guard room.isLive, replica.signOutCount == signOutCount else { continue }
            guard room.members.contains(caller.chatter.id), sent <= room.lastMessage else { return }
            // Nothing is awaited between this test and `add`, so no message can fall in between.
            if sent == room.lastMessage { return seat(LiveRoom.Listener(writer: writer, caller: caller), in: room) }
            let page: [EncodedMessage] = try await page(of: sent + 1..<room.lastMessage + 1, in: id)
            sent += page.count
            let events: Data = Data(page.map(\.event).joined().utf8)
            try await writer.write(events)
        }
    }

    private func seat(_ listener: LiveRoom.Listener, in room: LiveRoom) {
        let seat: Presence.Seat = Presence.Seat(room: room.id, chatter: listener.caller.chatter.id)
        notifier?.presence.count(1, at: seat)
        room.add(listener) { [notifier] in notifier?.presence.count(-1, at: seat) }
    }

    /// The room as it now is, if the caller is in it.
    private func room(_ id: Int, for caller: Caller) async throws -> LiveRoom {
        // To check a session the replica has just caught up.
        if caller.session == nil { try await store.replica.catchUp() }
        let room: LiveRoom = try await store.replica.room(id)
        guard room.members.contains(caller.chatter.id) else { throw Problem.notMember }
        return room
    }

    /// The first of these messages, from the database.
    private func page(of ids: Range<Int>, in room: Int) async throws -> [EncodedMessage] {
        try await store.reader.run {
            try $0.messages(ids.prefix(Self.messagesPerRead), in: room, byteBudget: Self.textBytesPerRead)
                .map(EncodedMessage.init)
        }
    }
}

extension ServerRequest {
    fileprivate func messageQuery() throws -> MessageQuery {
        try withPathAndQuery { _, query in Result { try MessageQuery(query) } }.get()
    }
}
