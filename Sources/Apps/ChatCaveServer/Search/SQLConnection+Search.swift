import FerrySQLite

extension SQLConnection {
    func addToIndex(_ entries: [SearchEntry]) throws {
        let rows: [[any SQLiteBindable]] = entries.map {
            [$0.searchID, SearchTerms.indexed(for: $0.text).joined(separator: " "), $0.room, $0.message]
        }
        try insert(into: "message_index (rowid, words, room, message)", rows: rows)
    }

    /// The newest matches in the rooms that `chatter` is in, and the search id to continue from if there are more.
    func search(_ query: SearchQuery, for chatter: Int) throws -> (messages: [MessageRecord], next: Int?) {
        var rooms: [Int] = try self.query("SELECT room FROM members WHERE chatter = $1", chatter) { $0.number(0) }
        if let room = query.room {
            guard rooms.contains(room) else { throw try header(of: room).refusalToOutsider }
            rooms = [room]
        }
        guard !rooms.isEmpty, !query.terms.isEmpty else { return ([], nil) }
        let hits: [SearchHit] = try dialect == .sqlite ? sqliteHits(query, in: rooms) : postgresHits(query, in: rooms)
        let page: ArraySlice<SearchHit> = hits.prefix(query.limit)
        return (
            try page.compactMap { try message($0.message, in: $0.room) },
            hits.count > query.limit ? page.last?.searchID : nil
        )
    }

    /// FTS5 gives its matches in order, and stops at the limit.
    private func sqliteHits(_ query: SearchQuery, in rooms: [Int]) throws -> [SearchHit] {
        let sql: String = """
            SELECT rowid, room, message FROM message_index WHERE message_index MATCH $1 AND rowid < $2
            ORDER BY rowid DESC LIMIT $3
            """
        let anyRoom: String = "(" + rooms.map(String.init).joined(separator: " OR ") + ")"
        let match: String = (query.terms + [anyRoom]).joined(separator: " AND ")
        return try self.query(sql, match, query.before, query.limit + 1, row: SearchHit.init)
    }

    /// GIN gives its matches in no order, so a common word would need all of them read and sorted. The index therefore
    /// also holds each message's room and block of 32,768 search ids, and the blocks are tried from the newest.
    ///
    /// `OFFSET 0` computes a block's places once, and `+ 0` keeps the planner from walking the primary key instead.
    private func postgresHits(_ query: SearchQuery, in rooms: [Int]) throws -> [SearchHit] {
        let sql: String = """
            SELECT hit.* FROM (
                SELECT ARRAY(SELECT (block << 32) + room FROM unnest($2::bigint[]) AS room) AS places
                FROM generate_series(least($3::bigint, (SELECT last_search_id FROM clock)) >> 15, 0, -1) AS block
                OFFSET 0
            ) AS blocks, LATERAL (
                SELECT rowid, room, message FROM message_index
                WHERE words @@ $1::tsquery AND ARRAY[(rowid >> 15 << 32) + room] && places AND rowid + 0 < $3
                ORDER BY rowid + 0 DESC LIMIT $4
            ) AS hit LIMIT $4
            """
        let array: String = "{" + rooms.map(String.init).joined(separator: ",") + "}"
        let match: String = query.terms.joined(separator: " & ")
        return try self.query(sql, match, array, query.before, query.limit + 1, row: SearchHit.init)
    }
}

private struct SearchHit {
    let searchID: Int
    let room: Int
    let message: Int

    init(_ row: any SQLRow) {
        searchID = row.number(0)
        room = row.number(1)
        message = row.number(2)
    }
}
