import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

extension API {
    private static let messagesPerRead: Int = 256
    /// Bounds what a client that reads slowly holds in memory, however long the messages are.
    private static let textBytesPerRead: Int = 128 << 10
    private static let pollHeaders: FerryHeaders = {
        var headers: FerryHeaders = .api
        headers["Content-Type"] = "application/json"
        return headers
    }()

    func messages(in id: Int, for request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let room: LiveRoom = try await liveRoom(id, for: caller)
        let query: MessageQuery = try request.messageQuery()
        try await check(SeenMessage(in: request.headers), in: room, id: id)
        let (ids, link) = try query.select(lastMessage: room.lastMessage)
        var headers = FerryHeaders()
        if let link { headers["Link"] = "</rooms/\(id)/messages?\(link.query)>; rel=\"\(link.relation)\"" }
        if let array = room.tail.array(of: ids) { return .api(200, array, headers: headers) }
        return try await .array(from: ids.lowerBound, headers: headers) { [self] first in
            // A long response stops if the caller is signed out or removed from the room while it is being sent.
            if first > ids.lowerBound {
                guard try await isStillSignedIn(caller) else { throw Problem.notSignedIn }
                _ = try await liveRoom(id, for: caller)
            }
            let page: [EncodedMessage] = try await page(of: first..<ids.upperBound, in: id)
            return (page.map(\.json), first + page.count < ids.upperBound ? first + page.count : nil)
        }
    }

    /// What `messages` would answer, if it is all in memory and there is no further page.
    func heldMessages(in id: Int, for request: ServerRequest, by caller: Caller) -> (headers: FerryHeaders, body: Data)?
    {
        guard let room = store.replica.heldRoom(id), room.members.contains(caller.chatter.id) else { return nil }
        do {
            if let seen = try SeenMessage(in: request.headers) { try seen.check(against: room.tail.time(of: seen.id)) }
            let (ids, link) = try request.messageQuery().select(lastMessage: room.lastMessage)
            return link == nil ? room.tail.array(of: ids).map { (Self.pollHeaders, $0) } : nil
        } catch {
            return nil
        }
    }

    func post(_ request: ServerRequest, to id: Int, by caller: Caller) async throws -> ServerResponse {
        let text: String
        let key: String?
        let seen: SeenMessage?
        do {
            text = try await Fields(of: request, model: "message").text()
            key = try request.idempotencyKey()
            seen = try SeenMessage(in: request.headers)
        } catch let problem as Problem {
            // Report a membership error first, since fixing the request would not help a caller who may not post.
            try await store.replica.catchUp()
            _ = try await liveRoom(id, for: caller)
            throw problem
        }
        let (post, hasSubscriptions) = try await store.write(as: caller) { transaction in
            try transaction.check(seen, in: id, for: caller.chatter)
            return (try transaction.post(text, by: caller.chatter, to: id, key: key), transaction.hasSubscriptions)
        }
        if post.isNew { notifier?.announce(post.message, hasSubscriptions: hasSubscriptions) }
        return .json(post.message.json, status: 201)
    }

    func deleteMessage(_ id: Int, in room: Int, for request: ServerRequest, by caller: Caller) async throws
        -> ServerResponse
    {
        let seen = try SeenMessage(in: request.headers)
        let (message, isNew) = try await store.write(as: caller) { transaction in
            try transaction.check(seen, in: room, for: caller.chatter)
            return try transaction.deleteMessage(id, in: room, by: caller.chatter)
        }
        if isNew { await store.eraseLog() }
        return .json(message.json)
    }

    func search(_ request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let query = try SearchQuery(QueryParameters(of: request))
        let (messages, next) = try await store.read { try $0.search(query, for: caller.chatter.id) }
        var headers = FerryHeaders()
        if let next { headers["Link"] = "<\(query.target(after: next))>; rel=\"next\"" }
        return .json(.array(messages.map(\.jsonWithRoom)), headers: headers)
    }

    /// Returns the room's current state. Throws unless the caller is a member.
    func liveRoom(_ id: Int, for caller: Caller) async throws -> LiveRoom {
        let room: LiveRoom = try await store.replica.room(id)
        try room.requireMember(caller.chatter)
        return room
    }

    /// Throws a 412 if the room lacks the message that the client holds.
    func check(_ seen: SeenMessage?, in room: LiveRoom, id: Int) async throws {
        guard let seen else { return }
        var time: WallTime? = room.tail.time(of: seen.id)
        if time == nil { time = try await store.reader.run { try $0.message(seen.id, in: id)?.time } }
        try seen.check(against: time)
    }

    /// Reads the first page of these messages from the database.
    func page(of ids: Range<Int>, in room: Int) async throws -> [EncodedMessage] {
        try await store.reader.run {
            try $0.messages(ids.prefix(Self.messagesPerRead), in: room, byteBudget: Self.textBytesPerRead)
                .map(EncodedMessage.init)
        }
    }
}
