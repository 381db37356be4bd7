import FerryCore
import FerrySQLite

extension Transaction {
    /// Stores a message, unless its author has used `key` in this room before.
    func post(_ text: String, by author: ChatterRecord, to room: Int, key: String?) throws
        -> (message: MessageRecord, isNew: Bool)
    {
        try requireMember(author, of: room)
        let sql: String = "SELECT id FROM messages WHERE room = $1 AND author = $2 AND idempotency_key = $3"
        guard let key, let id = try database.number(sql, room, author.id, key) else {
            guard try !header(of: room).isDirect || database.members(of: room).count == 2 else {
                throw Problem(403, "The other account has been removed, so nobody would read this")
            }
            try countPost(by: author)
            return (try append(.chat, text, by: author, to: room, key: key), true)
        }
        let earlier: MessageRecord = try database.messages(id..<id + 1, in: room)[0]
        guard earlier.isDeleted || earlier.text.utf8.elementsEqual(text.utf8) else {
            throw Problem(422, "That Idempotency-Key was used for another text")
        }
        return (earlier, false)
    }

    /// Erases a message's text, and takes it out of the index and the counts. Its author need not still be a member.
    func deleteMessage(_ id: Int, in room: Int, by caller: ChatterRecord) throws -> (
        message: MessageRecord, isNew: Bool
    ) {
        _ = try header(of: room, seenBy: caller)
        let found: MessageRecord? = try database.message(id, in: room)
        guard try found?.author.id == caller.id || isAdmin(caller) else {
            try requireMember(caller, of: room)
            throw found == nil
                ? Problem.noSuchMessage : Problem(403, "Only its author or an administrator may delete a message")
        }
        guard var message = found else { throw Problem.noSuchMessage }
        guard message.kind == .chat else { throw Problem(403, "A notice of joining or leaving cannot be deleted") }
        guard !message.isDeleted else { return (message, false) }
        try flush()
        let searchID: Int? = try database.number(
            "UPDATE messages SET text = '', mentioned = NULL WHERE room = $1 AND id = $2 RETURNING search_id", room, id)
        try database.execute("DELETE FROM message_index WHERE rowid = $1", searchID)
        for chatter in message.mentioned {
            try database.execute(
                "DELETE FROM mentions WHERE room = $1 AND chatter = $2 AND message = $3", room, chatter, id)
        }
        tally(-1, for: message)
        record(.deleted, in: room, message: id)
        message.text = ""
        message.mentioned = []
        return (message, true)
    }

    /// Throws a 412 if the room lacks the message that a member's client holds. A non-member is not checked here, and
    /// gets the error of the change itself.
    func check(_ seen: SeenMessage?, in room: Int, for chatter: ChatterRecord) throws {
        guard let seen, try isMember(chatter.id, of: room) else { return }
        try seen.check(against: database.message(seen.id, in: room)?.time)
    }

    /// Adds a message, without checking permissions.
    func append(_ kind: MessageRecord.Kind, _ text: String, by author: ChatterRecord, to room: Int, key: String? = nil)
        throws -> MessageRecord
    {
        let id: Int = try header(of: room).lastMessage + 1
        var message = MessageRecord(room: room, id: id, kind: kind, author: author, text: text, time: time)
        var searchID: Int?
        if kind == .chat {
            message.mentioned = try membersMentioned(in: text, room: room)
            searchID = index(message)
            tally(1, for: message)
        }
        let mentioned: String? =
            message.mentioned.isEmpty ? nil : message.mentioned.map(String.init).joined(separator: ",")
        try database.execute(
            """
            INSERT INTO messages (room, id, type, author, text, time, idempotency_key, search_id, mentioned)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
            """, room, id, kind.rawValue, author.id, text, time.milliseconds, key, searchID, mentioned)
        try database.insert(
            into: "mentions (room, chatter, message)",
            rows: message.mentioned.filter { $0 != author.id }.map { [room, $0, id] })
        rooms[room]?.header.lastMessage = id
        rooms[room]?.isChanged = true
        record(.message, in: room, message: id)
        return message
    }

    private func membersMentioned(in text: String, room: Int) throws -> [Int] {
        guard text.utf8.contains(UInt8(ascii: "@")) else { return [] }
        var members: [String: [Int]] = [:]
        try database.run("SELECT name_key, id FROM members JOIN chatters ON id = chatter WHERE room = $1", [room]) {
            members[$0.text(0), default: []].append($0.number(1))
        }
        return Mentions.find(in: text, among: members)
    }
}
