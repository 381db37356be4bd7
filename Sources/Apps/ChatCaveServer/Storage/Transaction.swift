import FerryCore
import FerrySQLite

/// A batch of changes that commit together.
///
/// It starts by advancing the one row of `clock`, whose lock it holds to the end. So transactions of all servers run
/// one after another, revisions become visible in order, and what a change has checked stays true.
///
/// A change throws a ``Problem`` only before it has written anything, as the rest of the batch still commits.
///
/// It caches what it has read and buffers the updates that follow from each message, so that each additional message
/// costs one statement. A change must call `flush()` before it reads the tables that `flush()` writes.
final class Transaction {
    struct OpenRoom {
        var header: RoomHeader
        var knownMembers: Set<Int> = []
        var isChanged: Bool = false
    }

    struct OpenAccount {
        let passwordHash: String
        let isAdmin: Bool
        var knownSessions: Set<String> = []
        /// When the account's token bucket for posts will be full again, in milliseconds since 1970.
        var postsRefilled: Int
        var isChanged: Bool = false
    }

    /// Old events are removed after every so many new ones.
    private static let eventsPerPruning: Int = 1024

    let database: any SQLConnection
    let revision: Int
    let time: WallTime
    /// How many posts an account may make in a minute. Nil is no limit.
    let postLimit: Int?
    /// Whether anyone has subscribed to Web Push. If not, a post skips the query for subscribers.
    let hasSubscriptions: Bool

    var rooms: [Int: OpenRoom] = [:]
    var accounts: [Int: OpenAccount] = [:]
    private(set) var lastEvent: Int

    private let firstEvent: Int
    private let stamp: Int = EventPosition.newStamp()
    private var lastSearchID: Int
    private var newEvents: [[any SQLiteBindable]] = []
    private var newEntries: [SearchEntry] = []
    private var tallyChanges: [Tally: Int] = [:]

    /// Runs `body` as one transaction, which is on disk when this returns.
    static func run<Value>(on database: any SQLConnection, postLimit: Int? = nil, _ body: (Transaction) throws -> Value)
        throws -> Value
    {
        try database.writing {
            let transaction = try Transaction(database, postLimit: postLimit)
            let value: Value = try body(transaction)
            try transaction.finish()
            return value
        }
    }

    private init(_ database: any SQLConnection, postLimit: Int?) throws {
        let sql: String = """
            UPDATE clock SET revision = revision + 1
            RETURNING revision, last_event, last_search_id, (SELECT 1 FROM subscriptions LIMIT 1)
            """
        guard let clock = try database.query(sql, row: { row in (0..<4).map(row.number) }).first else {
            throw FerryError.emptyClock
        }
        self.database = database
        self.postLimit = postLimit
        time = .now
        revision = clock[0]
        lastEvent = clock[1]
        firstEvent = clock[1] + 1
        lastSearchID = clock[2]
        hasSubscriptions = clock[3] != 0
    }

    /// Adds to the log that `GET /events` reads.
    func record(_ kind: EventRecord.Kind, in room: Int, message: Int = 0, for chatter: Int? = nil) {
        lastEvent += 1
        newEvents.append([lastEvent, stamp, kind.rawValue, room, message, chatter ?? 0])
    }

    /// Adds a chat message to the full-text index, and returns its search id.
    func index(_ message: MessageRecord) -> Int {
        lastSearchID += 1
        newEntries.append(
            SearchEntry(searchID: lastSearchID, text: message.text, room: message.room, message: message.id))
        return lastSearchID
    }

    /// Updates the tallies for a chat message that was added (`change` is 1) or deleted (`change` is -1).
    func tally(_ change: Int, for message: MessageRecord) {
        for author in [Tally.everyone, message.author.id] {
            let tally = Tally(room: message.room, author: author, block: message.id / Tally.blockSize)
            tallyChanges[tally, default: 0] += change
        }
    }

    /// Writes what has been gathered for `rooms`, `chatters`, `tallies`, `message_index` and `events`.
    func flush() throws {
        for (id, room) in exchange(&rooms, with: [:]) where room.isChanged {
            try database.execute(
                "UPDATE rooms SET last_message = $1, revision = $2 WHERE id = $3", room.header.lastMessage, revision, id
            )
        }
        for (id, account) in exchange(&accounts, with: [:]) where account.isChanged {
            try database.execute("UPDATE chatters SET posts_refilled = $1 WHERE id = $2", account.postsRefilled, id)
        }
        try database.insert(
            into: "tallies (room, author, block, total)",
            rows: exchange(&tallyChanges, with: [:]).map { [$0.room, $0.author, $0.block, $1] },
            onConflict: "ON CONFLICT (room, author, block) DO UPDATE SET total = tallies.total + excluded.total")
        try database.addToIndex(exchange(&newEntries, with: []))
        try database.insert(into: "events (\(EventRecord.columns))", rows: exchange(&newEvents, with: []))
    }

    private func finish() throws {
        try flush()
        guard lastEvent >= firstEvent else { return }
        try database.execute("UPDATE clock SET last_event = $1, last_search_id = $2", lastEvent, lastSearchID)
        guard lastEvent / Self.eventsPerPruning > (firstEvent - 1) / Self.eventsPerPruning else { return }
        try database.execute("DELETE FROM events WHERE id < $1", lastEvent - Limits.keptEvents)
    }
}
