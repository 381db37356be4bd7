import FerryCore
import FerrySQLite

/// A batch of changes that commit together.
///
/// It starts by advancing the one row of `clock`, whose lock it holds to the end. So transactions of all servers run
/// one after another, revisions become visible in order, and what a change has checked stays true.
///
/// A change throws a ``Problem`` only before it has written anything, as the rest of the batch still commits.
final class Transaction {
    private struct OpenRoom {
        var lastMessage: Int
        var knownMembers: Set<Int> = []
        var isChanged: Bool = false
    }

    /// How many messages of a deleted room one transaction removes, so that it holds up nobody for long.
    private static let purgeSize: Int = 2000

    let database: any SQLConnection
    let revision: Int
    let time: WallTime
    /// Spares each further message to a room all statements but its own.
    private var rooms: [Int: OpenRoom] = [:]

    init(_ database: any SQLConnection) throws {
        guard let revision = try database.number("UPDATE clock SET revision = revision + 1 RETURNING revision") else {
            throw FerryError(.databaseFailed, "The database is damaged: its table \"clock\" is empty")
        }
        (self.database, self.revision, time) = (database, revision, .now)
    }

    func finish() throws {
        for (id, room) in rooms where room.isChanged {
            try database.execute(
                "UPDATE rooms SET last_message = $1, revision = $2 WHERE id = $3", room.lastMessage, revision, id)
        }
    }

    func createRoom(named name: Name, by creator: ChatterRecord, key: String?) throws -> RoomRecord {
        let sql: String = "SELECT id, creator, idempotency_key FROM rooms WHERE folded_name = $1"
        if let (id, owner, usedKey) = try database.query(
            sql, name.folded, row: { ($0.number(0), $0.number(1), $0.text(2)) }
        ).first {
            guard owner == creator.id, usedKey == key else { throw Problem(409, "A room has that name already") }
            return try database.room(id)
        }
        let id: Int = (try database.number("SELECT max(id) FROM rooms") ?? 0) + 1
        try database.execute(
            "INSERT INTO rooms (id, name, folded_name, creator, idempotency_key) VALUES ($1, $2, $3, $4, $5)",
            id, name.text, name.folded, creator.id, key)
        return try join(id, as: creator)
    }

    /// Its messages are left for `purgeDeletedRoom`.
    func deleteRoom(_ id: Int, by chatter: ChatterRecord) throws {
        guard try database.room(id).creator == chatter.id else {
            throw Problem(403, "Only the creator of a room may delete it")
        }
        let lastMessage: Int = try open(id).lastMessage
        rooms[id] = nil
        try database.execute("DELETE FROM members WHERE room = $1", id)
        try database.execute(
            "UPDATE rooms SET name = NULL, folded_name = NULL, last_message = $1, revision = $2 WHERE id = $3",
            lastMessage, revision, id)
    }

    /// Removes some messages of a deleted room. Returns false if there were none.
    func purgeDeletedRoom() throws -> Bool {
        let sql: String = "SELECT id, last_message FROM rooms WHERE folded_name IS NULL AND last_message > 0 LIMIT 1"
        guard let (id, last) = try database.query(sql, row: { ($0.number(0), $0.number(1)) }).first else {
            return false
        }
        let kept: Int = max(0, last - Self.purgeSize)
        try database.execute("DELETE FROM messages WHERE room = $1 AND id > $2", id, kept)
        try database.execute("UPDATE rooms SET last_message = $1 WHERE id = $2", kept, id)
        return true
    }

    func join(_ room: Int, as chatter: ChatterRecord) throws -> RoomRecord {
        if try !isMember(chatter, of: room) {
            try database.execute("INSERT INTO members (room, chatter) VALUES ($1, $2)", room, chatter.id)
            _ = try append(.join, "\(chatter.name) joined the room", by: chatter, to: room)
        }
        return try database.room(room)
    }

    func leave(_ room: Int, as chatter: ChatterRecord) throws -> RoomRecord {
        if try isMember(chatter, of: room) {
            try database.execute("DELETE FROM members WHERE room = $1 AND chatter = $2", room, chatter.id)
            rooms[room]?.knownMembers.remove(chatter.id)
            _ = try append(.leave, "\(chatter.name) left the room", by: chatter, to: room)
        }
        return try database.room(room)
    }

    /// Stores a message, unless its author has used `key` in this room before.
    func post(_ text: String, by author: ChatterRecord, to room: Int, key: String?) throws
        -> (message: MessageRecord, isNew: Bool)
    {
        guard try isMember(author, of: room) else { throw Problem.notMember }
        let sql: String = "SELECT id FROM messages WHERE room = $1 AND author = $2 AND idempotency_key = $3"
        guard let key, let id = try database.number(sql, room, author.id, key) else {
            return (try append(.chat, text, by: author, to: room, key: key), true)
        }
        let earlier: MessageRecord = try database.messages(id..<id + 1, in: room)[0]
        guard earlier.text.utf8.elementsEqual(text.utf8) else {
            throw Problem(422, "That Idempotency-Key was used for another text")
        }
        return (earlier, false)
    }

    private func open(_ id: Int) throws -> OpenRoom {
        if let room = rooms[id] { return room }
        guard let lastMessage = try database.lastMessageID(in: id) else { throw Problem.noSuchRoom }
        let room: OpenRoom = OpenRoom(lastMessage: lastMessage)
        rooms[id] = room
        return room
    }

    private func isMember(_ chatter: ChatterRecord, of room: Int) throws -> Bool {
        if try open(room).knownMembers.contains(chatter.id) { return true }
        let sql: String = "SELECT 1 FROM members WHERE room = $1 AND chatter = $2"
        guard try database.number(sql, room, chatter.id) != nil else { return false }
        rooms[room]?.knownMembers.insert(chatter.id)
        return true
    }

    private func append(
        _ kind: MessageRecord.Kind, _ text: String, by author: ChatterRecord, to room: Int, key: String? = nil
    ) throws -> MessageRecord {
        let id: Int = try open(room).lastMessage + 1
        try database.execute(
            """
            INSERT INTO messages (room, id, type, author, text, time, idempotency_key)
            VALUES ($1, $2, $3, $4, $5, $6, $7)
            """, room, id, kind.rawValue, author.id, text, time.milliseconds, key)
        rooms[room]?.lastMessage = id
        rooms[room]?.isChanged = true
        return MessageRecord(id: id, kind: kind, author: author, text: text, time: time)
    }
}
