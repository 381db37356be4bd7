import FerrySQLite

/// What a replica lacks, read from one snapshot of the database.
struct ReplicaUpdate: Sendable {
    struct LoadedRoom: Sendable {
        let members: Set<Int>
        let lastMessage: Int
        let latest: [EncodedMessage]
    }

    private typealias StoredRoom = (members: Set<Int>, lastMessage: Int, latest: [MessageRecord])

    /// The most messages of one room in an update. A replica that is further behind asks again.
    private static let stride: Int = 1000
    /// How many messages a room starts with.
    private static let seedCount: Int = 100

    /// The revision that the replica has once it has applied this.
    private(set) var revision: Int
    private(set) var isComplete: Bool = true
    private(set) var newMessages: [Int: [EncodedMessage]] = [:]
    private(set) var deletedRooms: [Int] = []
    private(set) var loadedRooms: [Int: LoadedRoom] = [:]
    /// The hashes of the sessions that remain, for each chatter who has signed out.
    private(set) var signOuts: [Int: Set<String>] = [:]

    /// - Parameters:
    ///   - known: The replica's revision, or nil if it holds nothing yet.
    ///   - held: The id of the last message of each room that it holds.
    ///   - wanted: The rooms to load.
    init(from database: any SQLConnection, after known: Int?, held: [Int: Int], wanted: [Int]) throws {
        revision = try Self.revision(of: database)
        guard let known, revision > known || !wanted.isEmpty else { return }
        var (messages, rooms): ([Int: [MessageRecord]], [Int: StoredRoom]) = ([:], [:])
        try database.reading {
            revision = try Self.revision(of: database)
            messages = try readRooms(from: database, after: known, held: held)
            try readSignOuts(from: database, after: known)
            for id in wanted { rooms[id] = try Self.room(id, in: database) }
        }
        // Not before now, since PostgreSQL ends a transaction that is left idle.
        newMessages = messages.mapValues { $0.map(EncodedMessage.init) }
        loadedRooms = rooms.mapValues {
            LoadedRoom(members: $0.members, lastMessage: $0.lastMessage, latest: $0.latest.map(EncodedMessage.init))
        }
        if !isComplete { revision = known }
    }

    private static func revision(of database: any SQLConnection) throws -> Int {
        try database.number("SELECT revision FROM clock") ?? 0
    }

    /// Returns the new messages of each room.
    private mutating func readRooms(
        from database: any SQLConnection, after known: Int, held: [Int: Int]
    ) throws -> [Int: [MessageRecord]] {
        var messages: [Int: [MessageRecord]] = [:]
        let changed: [(id: Int, lastMessage: Int, isDeleted: Bool)] = try database.query(
            "SELECT id, last_message, name FROM rooms WHERE revision > $1", known
        ) { ($0.number(0), $0.number(1), $0.text(2).isEmpty) }
        for room in changed {
            guard let seen = held[room.id] else { continue }
            if room.isDeleted {
                deletedRooms.append(room.id)
            } else if room.lastMessage > seen {
                let last: Int = min(room.lastMessage, seen + Self.stride)
                if last < room.lastMessage { isComplete = false }
                messages[room.id] = try database.messages(seen + 1..<last + 1, in: room.id)
            }
        }
        return messages
    }

    private mutating func readSignOuts(from database: any SQLConnection, after known: Int) throws {
        let sql: String =
            "SELECT id, token_hash FROM chatters LEFT JOIN sessions ON chatter = id WHERE sign_out_revision > $1"
        for (chatter, tokenHash) in try database.query(sql, known, row: { ($0.number(0), $0.text(1)) }) {
            signOuts[chatter, default: []].insert(tokenHash)
        }
    }

    private static func room(_ id: Int, in database: any SQLConnection) throws -> StoredRoom? {
        guard let last = try database.lastMessageID(in: id) else { return nil }
        // These only save later reads, so damage among them is left for the request that needs them to meet.
        let latest: [MessageRecord]? = try? database.messages(max(0, last - Self.seedCount) + 1..<last + 1, in: id)
        let members: [Int] = try database.query("SELECT chatter FROM members WHERE room = $1", id) { $0.number(0) }
        return (Set(members), last, latest ?? [])
    }
}
