import FerryCore
import FerrySQLite

extension SQLConnection {
    /// These messages, up to the one whose text uses up `byteBudget`.
    ///
    /// - Throws: A 404 if the room has been deleted. Any other missing message means that the database is corrupt.
    func messages(_ ids: Range<Int>, in room: Int, byteBudget: Int = .max) throws -> [MessageRecord] {
        var messages: [MessageRecord] = []
        var rowCount: Int = 0
        var byteCount: Int = 0
        try forEachMessage(ids, in: room) { row in
            rowCount += 1
            guard byteCount < byteBudget else { return }
            let message = MessageRecord(row, room: room)
            messages.append(message)
            byteCount += message.text.utf8.count
        }
        if rowCount == ids.count { return messages }
        _ = try header(of: room)
        throw FerryError.damage(in: room)
    }

    /// Those of these messages that exist.
    func existingMessages(_ ids: Range<Int>, in room: Int) throws -> [MessageRecord] {
        var messages: [MessageRecord] = []
        try forEachMessage(ids, in: room) { messages.append(MessageRecord($0, room: room)) }
        return messages
    }

    func message(_ id: Int, in room: Int) throws -> MessageRecord? {
        id < .max ? try existingMessages(id..<id + 1, in: room).first : nil
    }

    private func forEachMessage(_ ids: Range<Int>, in room: Int, _ read: (any SQLRow) -> Void) throws {
        let sql: String = """
            SELECT messages.id, type, author, (SELECT name FROM chatters WHERE chatters.id = author), text, time,
                mentioned
            FROM messages WHERE room = $1 AND messages.id >= $2 AND messages.id < $3 ORDER BY messages.id
            """
        try run(sql, [room, ids.lowerBound, ids.upperBound], read)
    }
}

extension MessageRecord {
    fileprivate init(_ row: any SQLRow, room: Int) {
        self.init(
            room: room, id: row.number(0), kind: Kind(rawValue: row.text(1)) ?? .chat,
            author: ChatterRecord(id: row.number(2), name: row.text(3)), text: row.text(4),
            time: WallTime(milliseconds: row.number(5)),
            mentioned: row.text(6).split(separator: ",").compactMap { Int($0) })
    }
}

extension FerryError {
    static func damage(in room: Int) -> FerryError {
        FerryError(.databaseFailed, "The database is damaged: messages of room \(room) are missing")
    }
}
