import FerryCore
import FerrySQLite

extension Transaction {
    /// Anyone may join a public room. Only its members bring somebody into a private one.
    func add(_ id: Int, to room: Int, by caller: ChatterRecord) throws -> RoomRecord {
        let header: RoomHeader = try header(of: room, seenBy: caller)
        let chatter: ChatterRecord = try database.account(id).chatter
        guard id == caller.id || header.isPrivate else {
            throw Problem(403, "Nobody can be added to a public room; they must join it themselves")
        }
        if try !isMember(id, of: room) {
            guard !header.isDirect else { throw Problem(403, "Nobody can be added to a direct room") }
            try countPost(by: caller)
            try putIn(chatter, to: room, by: caller)
        }
        return try self.room(room, seenBy: caller)
    }

    /// Anyone may leave. The creator, while in the room, and administrators remove others.
    func remove(_ id: Int, from room: Int, by caller: ChatterRecord) throws -> RoomRecord {
        let header: RoomHeader = try header(of: room, seenBy: caller)
        let chatter: ChatterRecord = try database.account(id).chatter
        guard !header.isDirect else { throw Problem(403, "Nobody can leave a direct room") }
        guard try id == caller.id || isAdmin(caller) || (header.creator == caller.id && isMember(caller.id, of: room))
        else { throw Problem(403, "Only the creator of a room and administrators may remove others from it") }
        // Read the room first, since a caller who has left a private room can no longer see it.
        let before: RoomRecord = try self.room(room, seenBy: caller)
        guard try isMember(id, of: room) else { return before }
        let notice: String = id == caller.id ? "\(caller.name) left the room" : "\(caller.name) removed \(chatter.name)"
        try takeOut(chatter, of: room, notice: notice)
        guard id == caller.id else { return try self.room(room, seenBy: caller) }
        return RoomRecord(
            id: room, name: before.name, creator: before.creator, isPrivate: before.isPrivate, isDirect: false,
            progress: nil, chatters: before.chatters.filter { $0.id != id })
    }

    /// Sets the read mark to a message, or to 0 for none.
    func markRead(_ message: Int, in room: Int, onlyForward: Bool, for chatter: ChatterRecord) throws {
        try requireMember(chatter, of: room)
        guard try message <= header(of: room).lastMessage else { throw Problem.noSuchMessage }
        let mark: Int =
            try database.number("SELECT last_read FROM members WHERE room = $1 AND chatter = $2", room, chatter.id) ?? 0
        if message > mark || (message < mark && !onlyForward) {
            try database.execute(
                "UPDATE members SET last_read = $1 WHERE room = $2 AND chatter = $3", message, room, chatter.id)
            record(.read, in: room, message: message, for: chatter.id)
        }
    }

    func isMember(_ chatter: Int, of room: Int) throws -> Bool {
        _ = try header(of: room)
        if rooms[room]?.knownMembers.contains(chatter) == true { return true }
        let sql: String = "SELECT 1 FROM members WHERE room = $1 AND chatter = $2"
        guard try database.number(sql, room, chatter) != nil else { return false }
        rooms[room]?.knownMembers.insert(chatter)
        return true
    }

    func requireMember(_ chatter: ChatterRecord, of room: Int) throws {
        guard try isMember(chatter.id, of: room) else { throw try header(of: room).refusalToOutsider }
    }

    /// Adds a member, without checking permissions. Earlier messages do not count as unread.
    func putIn(_ chatter: ChatterRecord, to room: Int, by caller: ChatterRecord) throws {
        record(.room, in: room, for: chatter.id)
        let notice: String =
            chatter.id == caller.id ? "\(chatter.name) joined the room" : "\(caller.name) added \(chatter.name)"
        let message: MessageRecord = try append(.join, notice, by: chatter, to: room)
        try database.execute(
            "INSERT INTO members (room, chatter, last_read, first_event) VALUES ($1, $2, $3, $4)",
            room, chatter.id, message.id, lastEvent)
    }

    /// Removes a member, without checking permissions. A private room is deleted when its last member leaves, since it
    /// could never be joined again.
    func takeOut(_ chatter: ChatterRecord, of room: Int, notice: String) throws {
        try database.execute("DELETE FROM members WHERE room = $1 AND chatter = $2", room, chatter.id)
        rooms[room]?.knownMembers.remove(chatter.id)
        _ = try append(.leave, notice, by: chatter, to: room)
        record(.room, in: room, for: chatter.id)
        if try header(of: room).isPrivate, try database.members(of: room).isEmpty { try discardRoom(room) }
    }
}
