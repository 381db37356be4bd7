import FerryCore
import FerrySockets

/// The database, with a connection each for writing, for keeping the replica current, and for all other reading, so
/// that none of the three waits for another.
@LoopActor
final class Store {
    let replica: Replica
    let reader: DatabaseLane
    /// Whether other servers may use it too.
    let isShared: Bool

    private let writer: GroupCommit
    private let lanes: [DatabaseLane]
    private let log: ServerLog
    private var claim: OpenFile?
    private var watcher: PostgresWatcher?

    init(_ location: DatabaseLocation, log: ServerLog) async throws {
        (self.log, isShared) = (log, location.isShared)
        if case .sqlite(let path) = location {
            claim = try await BlockingPool.disk.run { try SQLiteFile.claim(path: path) }
        }
        lanes = (0..<3).map { _ in DatabaseLane(location) }
        // Now and one by one, so that a fault shows at the start and the tables are made once.
        for lane in lanes { try await lane.run { _ in } }
        reader = lanes[0]
        replica = Replica(lane: lanes[1], isShared: location.isShared, log: log)
        writer = GroupCommit(lane: lanes[2]) { [replica] in replica.noteChange() }
        try await replica.catchUp()
        if case .postgres(let url) = location {
            watcher = try PostgresWatcher(url: url) { [replica] in EventLoop.shared.enqueue { replica.noteChange() } }
        }
        purgeDeletedRooms()
    }

    /// Returns when the change is on disk.
    func write<Value: Sendable>(_ change: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value {
        try await writer.perform(change)
    }

    /// Removes their messages bit by bit. What is left after a failure goes at the next deletion or start.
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
        claim = nil
    }
}
