import FerryCore
import FerrySQLite

extension SQLConnection {
    func account(foldedName: String) throws -> (chatter: ChatterRecord, passwordHash: String)? {
        try query("SELECT id, name, password_hash FROM chatters WHERE folded_name = $1", foldedName) {
            (ChatterRecord(id: $0.number(0), name: $0.text(1)), $0.text(2))
        }.first
    }

    func hasChatter(_ id: Int) throws -> Bool { try number("SELECT 1 FROM chatters WHERE id = $1", id) != nil }

    func session(tokenHash: String) throws -> SessionRecord? {
        let sql: String = "SELECT id, name, expiry FROM sessions JOIN chatters ON id = chatter WHERE token_hash = $1"
        return try query(sql, tokenHash) {
            SessionRecord(
                tokenHash: tokenHash, chatter: ChatterRecord(id: $0.number(0), name: $0.text(1)),
                expiry: WallTime(milliseconds: $0.number(2)))
        }.first
    }

    /// Throws a 404 if there is none.
    func room(_ id: Int) throws -> RoomRecord {
        guard let room = try rooms(from: id, limit: 1).first, room.id == id else { throw Problem.noSuchRoom }
        return room
    }

    /// The first rooms whose id is at least `first`.
    func rooms(from first: Int, limit: Int) throws -> [RoomRecord] {
        let sql: String = """
            SELECT page.id, page.name, creator, chatters.id, chatters.name
            FROM (SELECT id, name, creator FROM rooms WHERE id >= $1 AND name IS NOT NULL ORDER BY id LIMIT $2) AS page
            LEFT JOIN members ON room = page.id LEFT JOIN chatters ON chatters.id = chatter
            ORDER BY page.id, chatters.id
            """
        var rooms: [RoomRecord] = []
        try run(sql, [first, limit]) { row in
            if rooms.last?.id != row.number(0) {
                rooms.append(RoomRecord(id: row.number(0), name: row.text(1), creator: row.number(2)))
            }
            guard row.number(3) != 0 else { return }
            rooms[rooms.count - 1].chatters.append(ChatterRecord(id: row.number(3), name: row.text(4)))
        }
        return rooms
    }

    /// Nil if there is no such room.
    func lastMessageID(in room: Int) throws -> Int? {
        let last: Int? = try number("SELECT last_message FROM rooms WHERE id = $1 AND name IS NOT NULL", room)
        guard (0..<Int.max / 2).contains(last ?? 0) else { throw FerryError.damage(in: room) }
        return last
    }

    /// These messages, up to the one whose text uses up `byteBudget`.
    ///
    /// - Throws: A 404 if the room has been deleted. Any other gap is damage.
    func messages(_ ids: Range<Int>, in room: Int, byteBudget: Int = .max) throws -> [MessageRecord] {
        let sql: String = """
            SELECT messages.id, type, author, (SELECT name FROM chatters WHERE chatters.id = author), text, time
            FROM messages WHERE room = $1 AND messages.id >= $2 AND messages.id < $3 ORDER BY messages.id
            """
        var messages: [MessageRecord] = []
        var (rowCount, byteCount): (Int, Int) = (0, 0)
        try run(sql, [room, ids.lowerBound, ids.upperBound]) { row in
            rowCount += 1
            guard byteCount < byteBudget else { return }
            let message: MessageRecord = MessageRecord(
                id: row.number(0), kind: MessageRecord.Kind(rawValue: row.text(1)) ?? .chat,
                author: ChatterRecord(id: row.number(2), name: row.text(3)), text: row.text(4),
                time: WallTime(milliseconds: row.number(5)))
            messages.append(message)
            byteCount += message.text.utf8.count
        }
        if rowCount == ids.count { return messages }
        if try lastMessageID(in: room) == nil { throw Problem.noSuchRoom }
        throw FerryError.damage(in: room)
    }
}

extension FerryError {
    fileprivate static func damage(in room: Int) -> FerryError {
        FerryError(.databaseFailed, "The database is damaged: messages of room \(room) are missing")
    }
}
