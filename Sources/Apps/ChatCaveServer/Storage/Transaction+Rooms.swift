import FerryCore
import FerrySQLite

extension Transaction {
    /// How many messages of a deleted room one transaction removes, so that it does not block other writes for long.
    private static let purgeSize: Int = 1000

    /// A name is refused only if a room that the creator can see has it, so that the refusal reveals no private room.
    func createRoom(named name: Name, isPrivate: Bool, by creator: ChatterRecord, key: String?) throws -> RoomRecord {
        let sql: String = """
            SELECT id, name, creator, idempotency_key, is_private FROM rooms WHERE folded_name = $1
            UNION ALL
            SELECT id, name, creator, idempotency_key, is_private FROM members JOIN rooms ON id = room
            WHERE chatter = $2 AND is_private = 1 AND peer IS NULL
            """
        let nameKey: String = name.key
        let namesakes: [(id: Int, name: String, isRetry: Bool)] = try database.query(sql, nameKey, creator.id) {
            (
                $0.number(0), $0.text(1),
                $0.number(2) == creator.id && $0.text(3) == key && ($0.number(4) != 0) == isPrivate
            )
        }.filter { Name.key(for: $0.name) == nameKey }
        if let earlier = namesakes.first(where: \.isRetry) { return try room(earlier.id, seenBy: creator) }
        guard namesakes.isEmpty else { throw Problem(409, "A room has that name already") }
        try countPost(by: creator)
        let id: Int = try nextRoomID()
        try database.execute(
            """
            INSERT INTO rooms (id, name, folded_name, creator, idempotency_key, is_private)
            VALUES ($1, $2, $3, $4, $5, $6)
            """, id, name.text, isPrivate ? nil : nameKey, creator.id, key, isPrivate)
        if !isPrivate { record(.room, in: id) }
        try putIn(creator, to: id, by: creator)
        return try room(id, seenBy: creator)
    }

    /// Returns the direct room of these two chatters, and creates it if there is none.
    func directRoom(with peerID: Int, for chatter: ChatterRecord) throws -> RoomRecord {
        let peer: ChatterRecord = try database.account(peerID).chatter
        guard peer.id != chatter.id else { throw Problem(422, "You cannot open a direct room with yourself") }
        let sql: String = "SELECT id FROM rooms WHERE creator = $1 AND peer = $2 AND name IS NOT NULL"
        if let id = try database.number(sql, chatter.id, peer.id) ?? database.number(sql, peer.id, chatter.id) {
            return try room(id, seenBy: chatter)
        }
        try countPost(by: chatter)
        let id: Int = try nextRoomID()
        try database.execute(
            "INSERT INTO rooms (id, name, creator, peer, is_private) VALUES ($1, 'direct', $2, $3, 1)",
            id, chatter.id, peer.id)
        for member in [chatter, peer] { try putIn(member, to: id, by: member) }
        return try room(id, seenBy: chatter)
    }

    func deleteRoom(_ id: Int, by chatter: ChatterRecord) throws {
        let header: RoomHeader = try header(of: id, seenBy: chatter)
        guard !header.isDirect else { throw Problem(403, "A direct room cannot be deleted") }
        let isOwner: Bool = try header.creator == chatter.id && isMember(chatter.id, of: id)
        // An administrator may delete a room whose creator was removed, or it could never be deleted.
        let isOrphan: Bool = try database.number("SELECT is_removed FROM chatters WHERE id = $1", header.creator) == 1
        guard try isOwner || (isOrphan && isAdmin(chatter)) else {
            throw Problem(403, "Only the creator of a room may delete it, and only while in it")
        }
        try discardRoom(id)
    }

    /// Marks the room as deleted. Its messages are left for `purgeDeletedRoom`.
    func discardRoom(_ id: Int) throws {
        if try header(of: id).isPrivate {
            for member in try database.members(of: id) { record(.room, in: id, for: member) }
        } else {
            record(.room, in: id)
        }
        try flush()
        try database.execute("DELETE FROM members WHERE room = $1", id)
        try database.execute(
            "UPDATE rooms SET name = NULL, folded_name = NULL, revision = $1 WHERE id = $2", revision, id)
    }

    /// Removes some messages of a deleted room. Returns false if there were none.
    func purgeDeletedRoom() throws -> Bool {
        let sql: String = "SELECT id, last_message FROM rooms WHERE name IS NULL AND last_message > 0 LIMIT 1"
        guard let (id, last) = try database.query(sql, row: { ($0.number(0), $0.number(1)) }).first else {
            return false
        }
        let kept: Int = max(0, last - Self.purgeSize)
        try database.execute(
            "DELETE FROM message_index WHERE rowid IN (SELECT search_id FROM messages WHERE room = $1 AND id > $2)",
            id, kept)
        try database.execute("DELETE FROM messages WHERE room = $1 AND id > $2", id, kept)
        try database.execute("UPDATE rooms SET last_message = $1 WHERE id = $2", kept, id)
        if kept == 0 {
            try database.execute("DELETE FROM tallies WHERE room = $1", id)
            try database.execute("DELETE FROM mentions WHERE room = $1", id)
        }
        return true
    }

    /// The room with the changes so far. Throws a 404 if there is none that `viewer` can see.
    func room(_ id: Int, seenBy viewer: ChatterRecord) throws -> RoomRecord {
        try flush()
        return try database.room(id, seenBy: viewer.id)
    }

    /// Throws a 404 if there is no such room.
    func header(of id: Int) throws -> RoomHeader {
        if let room = rooms[id] { return room.header }
        let header: RoomHeader = try database.header(of: id)
        rooms[id] = OpenRoom(header: header)
        return header
    }

    /// Throws a 404 if there is none that `viewer` can see.
    func header(of id: Int, seenBy viewer: ChatterRecord) throws -> RoomHeader {
        let header: RoomHeader = try header(of: id)
        guard try !header.isPrivate || isMember(viewer.id, of: id) else { throw Problem.noSuchRoom }
        return header
    }

    private func nextRoomID() throws -> Int { (try database.number("SELECT max(id) FROM rooms") ?? 0) + 1 }
}
