import FerrySQLite

/// The steps of a migration that SQL cannot express. They run in its transaction, after the script of `Schema`.
struct Migration {
    private static let pageSize: Int = 2048

    let database: any SQLConnection

    func complete(version: Int) throws {
        guard version == 2 else { return }
        try computeNameKeys()
        try indexMessages()
        // The log is never empty, so that every position in it has a stamp.
        try database.execute(
            "INSERT INTO events (id, stamp, kind, room, message, chatter) VALUES (0, $1, 'room', 0, 0, 0)",
            EventPosition.newStamp())
    }

    /// No name is changed, since people and their clients sign in with the names that they have.
    private func computeNameKeys() throws {
        for (id, name) in try database.query("SELECT id, name FROM chatters", row: { ($0.number(0), $0.text(1)) }) {
            try database.execute("UPDATE chatters SET name_key = $1 WHERE id = $2", Name.key(for: name), id)
        }
        try database.execute("UPDATE rooms SET folded_name = NULL")
        // If several rooms' names now have the same key, the oldest room gets it.
        let claim: String = """
            UPDATE rooms SET folded_name = $1 WHERE id = $2 AND NOT EXISTS (SELECT 1 FROM rooms WHERE folded_name = $1)
            """
        let rooms: String = "SELECT id, name FROM rooms WHERE name IS NOT NULL ORDER BY id"
        for (id, name) in try database.query(rooms, row: { ($0.number(0), $0.text(1)) }) {
            try database.execute(claim, Name.key(for: name), id)
        }
    }

    private func indexMessages() throws {
        let sql: String = """
            SELECT search_id, text, id FROM messages WHERE room = $1 AND id > $2 AND type = 'chat' ORDER BY id LIMIT $3
            """
        for room in try database.query("SELECT id FROM rooms WHERE name IS NOT NULL", row: { $0.number(0) }) {
            var after: Int = 0
            while true {
                let page: [SearchEntry] = try database.query(sql, room, after, Self.pageSize) {
                    SearchEntry(searchID: $0.number(0), text: $0.text(1), room: room, message: $0.number(2))
                }
                guard let last = page.last else { break }
                try database.addToIndex(page)
                after = last.message
            }
        }
        guard database.dialect == .postgres else { return }
        // Turn `fastupdate` off, since GIN's pending list would be reread for each block that a search looks at.
        try database.execute(
            """
            CREATE INDEX message_index_by_words ON message_index
            USING gin (words, (ARRAY[(rowid >> 15 << 32) + room])) WITH (fastupdate = off)
            """)
    }
}
