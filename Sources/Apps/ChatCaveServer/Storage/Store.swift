import FerryCore
import Synchronization

/// The database, with a connection each for writing, for keeping the replica current, and for all other reading, so
/// that none of the three waits for another.
final class Store: Sendable {
    let replica: Replica
    let reader: DatabaseLane
    /// Whether other servers may use it too.
    let isShared: Bool

    private let writer: GroupCommit
    private let writerLane: DatabaseLane
    private let probe: WriteProbe
    private let lanes: [DatabaseLane]
    private let log: ServerLog
    private let claim: Mutex<OpenFile?>
    private let watcher: PostgresWatcher?

    /// - Parameter postLimit: How many posts an account may make in a minute. Nil is no limit.
    init(_ location: DatabaseLocation, postLimit: Int?, log: ServerLog) async throws {
        var claim: OpenFile?
        if case .sqlite(let path) = location {
            claim = try await BlockingPool.disk.run { try SQLiteFile.claim(path: path) }
        }
        let lanes: [DatabaseLane] = (0..<3).map { _ in DatabaseLane(location) }
        // Connect now, so that errors appear at startup, and one at a time, so that the tables are created once.
        for lane in lanes { try await lane.run { _ in } }
        let replica = try await Replica(lane: lanes[1], isShared: location.isShared, log: log)
        let probe = WriteProbe(lane: lanes[2])
        if case .postgres(let url) = location {
            watcher = try PostgresWatcher(url: url) { replica.noteChange() }
        } else {
            watcher = nil
        }
        writer = GroupCommit(lane: lanes[2], postLimit: postLimit) { hasFailed in
            if hasFailed { probe.noteFailedWrite() }
            replica.noteChange()
        }
        self.claim = Mutex(claim)
        self.lanes = lanes
        self.log = log
        self.probe = probe
        self.replica = replica
        isShared = location.isShared
        reader = lanes[0]
        writerLane = lanes[2]
        purgeDeletedRooms()
    }

    /// Runs several queries against one snapshot.
    func read<Value: Sendable>(_ queries: @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await reader.run { database in try database.reading { try queries(database) } }
    }

    /// Returns when the change is on disk.
    func write<Value: Sendable>(_ change: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value {
        try await writer.perform(change)
    }

    /// Makes the change only if the caller is still signed in, however long the request took to arrive.
    func write<Value: Sendable>(as caller: Caller, _ change: @escaping @Sendable (Transaction) throws -> Value)
        async throws -> Value
    {
        try await writer.perform { transaction in
            try transaction.confirm(caller)
            return try change(transaction)
        }
    }

    /// Throws unless the database takes both reads and writes.
    func checkHealth() async throws {
        replica.noteChange()
        try await replica.catchUp()
        try await probe.check()
    }

    /// Removes deleted text from SQLite's write-ahead log. If a reader prevents that, later writes overwrite the text.
    func eraseLog() async {
        guard !isShared else { return }
        try? await replica.catchUp()
        try? await writerLane.run { $0.eraseLog() }
    }

    /// Removes the messages of deleted rooms in batches. After a failure, it resumes at the next deletion or startup.
    func purgeDeletedRooms() {
        Task {
            do { while try await write({ try $0.purgeDeletedRoom() }) {} } catch {
                if !replica.isStopped { log.note("Cannot yet remove the messages of deleted rooms: \(error)") }
            }
        }
    }

    func close() async {
        watcher?.stop()
        replica.stop()
        for lane in lanes { await lane.close() }
        claim.withLock { $0 = nil }
    }
}
