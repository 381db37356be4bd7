import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Keeps a partial file's journal consistent with its contents. Its calls block.
///
/// Syncing is too slow to do several times a second. So new bytes are journaled at once with a checksum, which is
/// enough to survive a process crash. They are synced periodically, and then need no checksum.
final class JournalKeeper: Sendable {
    private static let syncInterval: Duration = .seconds(5)

    private struct State {
        var journal: Journal?
        /// Nil while there is nothing that could be resumed.
        var record: JournalRecord?
        /// Counts the times that the partial file was emptied.
        var epoch: Int = 0
        /// When the next sync is due; never, while one is running.
        var nextSync: Uptime = Uptime.now.after(JournalKeeper.syncInterval)
    }

    private let file: OpenFile
    private let path: String
    private let state: Mutex<State>
    /// The kernel reports a failed write to one sync only, so it must be remembered.
    private let syncFailure = Mutex<FerryError?>(nil)

    /// Loads the journal at `path`, and drops any bytes of `file` that do not match it.
    init(for file: OpenFile, at path: String, isNew: Bool) throws {
        self.file = file
        self.path = path
        let journal: Journal? = try Journal(existingAt: path)
        var record: JournalRecord? = isNew ? nil : try journal?.read()
        if let found = record {
            let size = Int64(file.status?.st_size ?? 0)
            record?.unsynced = found.unsynced.filter { (try? Self.crc(of: $0.bytes, in: file)) == $0.crc }
            if found.synced.contains(where: { $0.upperBound > size }) { record = nil }
        }
        if record == nil { try journal?.erase() }
        state = Mutex(State(journal: journal, record: record))
    }

    var record: JournalRecord? { state.withLock { $0.record } }

    /// Forgets all bytes. `record` describes those that will come.
    func restart(as record: JournalRecord?) throws {
        try state.withLock { state in
            if state.record != nil { try state.journal?.erase() }
            state.record = record
            state.epoch += 1
        }
    }

    func amend(_ change: (inout JournalRecord) -> Void) {
        state.withLock { state in
            guard var record = state.record else { return }
            change(&record)
            state.record = record
        }
    }

    /// Journals the bytes written since the last checkpoint.
    ///
    /// - Parameter held: Called under the lock, so that its result cannot predate a restart.
    func checkpoint(held: () -> RangeSet<Int64>) throws {
        try state.withLock { state in
            guard var record = state.record else { return }
            let held: RangeSet<Int64> = held()
            if FileSystem.isInMemory(file.descriptor) {
                // On tmpfs there is no disk to sync to, so all bytes count as synced.
                record.synced = Array(held.ranges)
                record.unsynced = []
            } else {
                for bytes in held.subtracting(record.claimed).ranges {
                    try enter(bytes, in: &record, mayExtend: state.nextSync != .never)
                }
            }
            state.record = record
            if state.journal == nil { state.journal = try Journal(creatingAt: path, for: file.path) }
            try state.journal?.write(record)
            guard state.nextSync < .now, !record.unsynced.isEmpty else { return }
            try BlockingPool.disk.submit { [record, epoch = state.epoch] in self.settle(record.claimed, epoch: epoch) }
            state.nextSync = .never
        }
    }

    /// Waits until all that was written is on the disk.
    func sync() throws(FerryError) {
        try syncFailure.withLock { failure throws(FerryError) in
            do throws(FerryError) { if failure == nil { try file.sync() } } catch { failure = error }
            if let failure { throw failure }
        }
    }

    /// Stops writing, and leaves the journal or removes it.
    func close(keepingJournal: Bool) {
        state.withLock { state in
            if !keepingJournal { state.journal?.remove(from: path) }
            state = State(epoch: state.epoch + 1)
        }
    }

    private func enter(_ bytes: Range<Int64>, in record: inout JournalRecord, mayExtend: Bool) throws {
        let index: Int? = record.unsynced.firstIndex { $0.bytes.upperBound == bytes.lowerBound }
        // A piece that is being synced must keep its bounds, to be dropped afterwards.
        guard let index, mayExtend || record.unsynced.count > 64 else {
            return record.unsynced.append(.init(bytes: bytes, crc: try Self.crc(of: bytes, in: file)))
        }
        let piece: JournalRecord.Piece = record.unsynced[index]
        record.unsynced[index] = .init(
            bytes: piece.bytes.lowerBound..<bytes.upperBound, crc: try Self.crc(of: bytes, in: file, after: piece.crc))
    }

    private func settle(_ bytes: RangeSet<Int64>, epoch: Int) {
        guard (try? sync()) != nil else { return }
        let journal: Journal? = state.withLock { state in
            state.nextSync = Uptime.now.after(Self.syncInterval)
            guard state.epoch == epoch, var record = state.record else { return nil }
            record.synced = Array(bytes.ranges)
            record.unsynced.removeAll { RangeSet($0.bytes).isSubset(of: bytes) }
            state.record = record
            try? state.journal?.write(record)
            return state.journal
        }
        try? journal?.sync()
    }

    private static func crc(of bytes: Range<Int64>, in file: OpenFile, after earlier: UInt32 = 0) throws -> UInt32 {
        var crc: UInt32 = earlier
        let isWhole: Bool = try file.scan(bytes) { data, _ in
            crc = data.withUnsafeBytes { checksum(of: $0, after: crc) }
            return true
        }
        guard isWhole else { throw FerryError.partialFileShrank(file) }
        return crc
    }
}

extension FerryError {
    static func partialFileShrank(_ file: OpenFile) -> FerryError {
        FerryError(.cannotReadFile, "Another program has truncated the partial file of \(file.path.quoted)")
    }
}
