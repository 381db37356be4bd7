import FerrySQLite

/// What a replica lacks, read from one snapshot of the database.
struct ReplicaUpdate: Sendable {
    /// What a replica has, and what it wants.
    struct Request: Sendable {
        let revision: Int
        let position: EventPosition
        /// The id of the last message of each room that it holds.
        let held: [Int: Int]
        let roomsToLoad: [Int]
        /// Whether anyone listens to `GET /events` on this server.
        let needsBroadcasts: Bool
    }

    /// An account whose password has changed, or one of whose sessions has ended.
    struct SignOut: Sendable {
        let revision: Int
        /// The token hashes of the sessions that remain valid.
        var remaining: Set<String> = []
    }

    private typealias Clock = (revision: Int, position: EventPosition)
    private typealias StoredRoom = (header: RoomHeader, members: [Int], latest: [MessageRecord])

    /// The most messages of one room, and the most events, in an update. A replica that is further behind asks again.
    private static let stride: Int = 1000
    /// How many messages a room starts with.
    private static let seedCount: Int = 100

    /// The revision and the position that the replica has once it has applied this.
    private(set) var revision: Int
    private(set) var position: EventPosition
    private(set) var isComplete: Bool = true
    /// Whether the database has lost data that the replica has read, as after a restore. If so, the rest is empty.
    private(set) var hasDiverged: Bool = false
    private(set) var newMessages: [Int: [EncodedMessage]] = [:]
    private(set) var deletedMessages: [Int: [EncodedMessage]] = [:]
    private(set) var deletedRooms: [Int] = []
    private(set) var loadedRooms: [Int: LiveRoom] = [:]
    private(set) var signOuts: [Int: SignOut] = [:]
    /// Nil if there were events and the request did not need them.
    private(set) var broadcasts: [EventFanOut.Broadcast]? = []

    init(from database: any SQLConnection, for request: Request) throws {
        let clock: Clock = try database.clock()
        revision = clock.revision
        position = clock.position
        guard revision != request.revision || position != request.position || !request.roomsToLoad.isEmpty else {
            return
        }
        var messages: [Int: [MessageRecord]] = [:]
        var rooms: [Int: StoredRoom] = [:]
        var fanOut: EventFanOut?
        try database.reading {
            let clock: Clock = try database.clock()
            revision = clock.revision
            position = clock.position
            hasDiverged =
                try revision < request.revision || position.id < request.position.id
                || database.resetReason(for: request.position) != nil
            guard !hasDiverged else { return }
            messages = try readRooms(from: database, for: request)
            fanOut = try readEvents(from: database, for: request)
            try readSignOuts(from: database, after: request.revision)
            for id in request.roomsToLoad { rooms[id] = try Self.room(id, in: database) }
        }
        // Encode only after the transaction, since PostgreSQL ends a transaction that is left idle.
        newMessages = messages.mapValues { $0.map(EncodedMessage.init) }
        loadedRooms = rooms.mapValues { LiveRoom($0.header, members: $0.members, latest: $0.latest) }
        if position != request.position, !hasDiverged { broadcasts = fanOut?.broadcasts() }
        if !isComplete { revision = request.revision }
    }

    /// Returns the new messages of each room.
    private mutating func readRooms(from database: any SQLConnection, for request: Request) throws
        -> [Int: [MessageRecord]]
    {
        var messages: [Int: [MessageRecord]] = [:]
        let changed: [(id: Int, lastMessage: Int, isDeleted: Bool)] = try database.query(
            "SELECT id, last_message, name FROM rooms WHERE revision > $1", request.revision
        ) { ($0.number(0), $0.number(1), $0.text(2).isEmpty) }
        for room in changed {
            guard let seen = request.held[room.id] else { continue }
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

    private mutating func readEvents(from database: any SQLConnection, for request: Request) throws -> EventFanOut? {
        let known: Int = request.position.id
        guard position.id > known else { return nil }
        let events: [EventRecord] = try database.events(known + 1...min(position.id, known + Self.stride))
        if let last = events.last, last.position.id < position.id {
            position = last.position
            isComplete = false
        }
        for event in events where event.kind == .deleted && request.held[event.room] != nil {
            guard let message = try database.message(event.message, in: event.room) else { continue }
            deletedMessages[event.room, default: []].append(EncodedMessage(message))
        }
        return request.needsBroadcasts ? try EventFanOut(events, in: database) : nil
    }

    private mutating func readSignOuts(from database: any SQLConnection, after known: Int) throws {
        let sql: String = """
            SELECT id, sign_out_revision, token_hash FROM chatters LEFT JOIN sessions ON chatter = id
            WHERE sign_out_revision > $1
            """
        for (chatter, revision, tokenHash) in try database.query(
            sql, known, row: { ($0.number(0), $0.number(1), $0.text(2)) })
        {
            signOuts[chatter, default: SignOut(revision: revision)].remaining.insert(tokenHash)
        }
    }

    private static func room(_ id: Int, in database: any SQLConnection) throws -> StoredRoom? {
        let header: RoomHeader
        do { header = try database.header(of: id) } catch is Problem { return nil }
        let last: Int = header.lastMessage
        // These are only a cache, so ignore errors here. A request that needs a damaged message will report it.
        let latest: [MessageRecord]? = try? database.messages(max(0, last - seedCount) + 1..<last + 1, in: id)
        return (header, try database.members(of: id), latest ?? [])
    }
}
