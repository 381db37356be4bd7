import Dispatch
import FerryClient
import FerryCore
import FerryPlatform
import Synchronization

/// Thrown when a server's bytes contradict its headers, or bytes that it sent earlier.
struct Contradiction: Error {}

/// The bytes downloaded so far, stored beside the destination and locked against other downloads. Its I/O blocks.
final class PartialFile: Sendable {
    private static let checkpointInterval: DispatchTimeInterval = .milliseconds(200)

    let site: DownloadSite
    let file: OpenFile
    /// Nil for a device.
    let keeper: JournalKeeper?
    private let keepsProgress: Bool
    private let ranges: Mutex<RangeSet<Int64>>
    /// Its lock also serializes writes.
    private let digests = Mutex<[FileDigest.Algorithm: RunningDigest]>([:])
    private let isDigested = Atomic<Bool>(false)
    private let isCheckpointDue = Atomic<Bool>(false)
    /// Whether the file or its journal may hold anything.
    private let isTouched: Atomic<Bool>
    private let isClosed = Atomic<Bool>(false)

    /// - Parameter keepsProgress: Whether the journal is written as bytes come, not only at the end.
    /// - Parameter umask: The permissions that a new file must not have, beside those in the process's own mask.
    init(at site: DownloadSite, keepsProgress: Bool, umask: UInt32 = 0) throws {
        self.site = site
        self.keepsProgress = keepsProgress
        if site.isDevice {
            let descriptor: Int32 = retryingInterrupts { open(site.place.path, O_WRONLY | O_CLOEXEC | O_NOCTTY) }
            guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "write", site.place.path) }
            file = OpenFile(descriptor: descriptor, path: site.place.path)
            keeper = nil
            isTouched = Atomic(false)
        } else {
            let (file, isNew): (OpenFile, Bool) = try Self.claim(site, umask: umask)
            isTouched = Atomic(!isNew)
            do {
                (self.file, keeper) = (file, try JournalKeeper(for: file, at: site.journalPath, isNew: isNew))
            } catch {
                if isNew { unlink(site.partPath) }
                throw error
            }
        }
        ranges = Mutex(keeper?.record?.claimed ?? RangeSet())
    }

    /// The file is still open here only if the caller stopped waiting for it to open.
    deinit { close(keeping: true) }

    var held: RangeSet<Int64> { ranges.withLock { $0 } }

    /// Removes the files of the download with this `id`.
    static func discard(at site: DownloadSite, id: String) throws {
        guard try Journal(existingAt: site.journalPath)?.read()?.ticket.id == id else { return }
        let part = try PartialFile(at: site, keepsProgress: false)
        part.close(keeping: part.keeper?.record?.ticket.id != id)
    }

    /// Whether ``restart(as:digests:)`` has work on the disk. It has none for a small file that is new.
    func blocksToRestart(as record: JournalRecord?) -> Bool {
        isTouched.load(ordering: .relaxed) || reservesJournal(for: record)
    }

    /// Empties it for the file that `record` describes; nil if that could not be resumed.
    func restart(as record: JournalRecord?, digests algorithms: [FileDigest.Algorithm]) throws {
        if site.isDevice, !held.isEmpty {
            throw FerryError(.cannotWriteFile, "Cannot restart the download: \(file.path.quoted) is not a regular file")
        }
        // Clear the journal's record, then the bytes, and set the new record last, so that no checkpoint lists the old
        // bytes under it.
        try keeper?.restart(as: nil)
        ranges.withLock { $0 = RangeSet() }
        if !site.isDevice, isTouched.load(ordering: .relaxed), file.status?.st_size != 0,
            ftruncate(file.descriptor, 0) != 0
        {
            throw FerryError.file(.cannotWriteFile, "write", file.path)
        }
        try keeper?.restart(as: record)
        digests.withLock { digests in
            digests = [:]
            for algorithm in algorithms { digests[algorithm] = RunningDigest(algorithm) }
        }
        isDigested.store(!algorithms.isEmpty, ordering: .relaxed)
        guard reservesJournal(for: record) else { return }
        isTouched.store(true, ordering: .relaxed)
        try keeper?.checkpoint { held }
    }

    /// Whether bytes can be spliced in from a pipe, which is not the case if they must be hashed. It does not block.
    var takesPipes: Bool { !site.isDevice && !isDigested.load(ordering: .relaxed) }

    /// Writes the bytes that are missing, and compares those that are already saved.
    func store(_ piece: BodyPiece, at offset: Int64) throws {
        isTouched.store(true, ordering: .relaxed)
        switch piece {
        case .data(let data):
            try store(data, at: offset)
        case .piped(let bytes):
            let moved: Int64 = digests.withLock { digests in
                let range: Range<Int64> = offset..<offset + Int64(bytes.count)
                guard digests.isEmpty, held.isDisjoint(RangeSet(range)) else { return 0 }
                let moved = Int64(bytes.move(to: file, at: offset))
                ranges.withLock { $0.insert(contentsOf: offset..<offset + moved) }
                return moved
            }
            if bytes.count > 0 { try store(try bytes.take(), at: offset + moved) }
        }
        scheduleCheckpoint()
    }

    private func store(_ data: Data, at offset: Int64) throws {
        let slice: (Range<Int64>) -> Data = { data.dropFirst(Int($0.lowerBound - offset)).prefix(Int($0.size)) }
        try digests.withLock { digests in
            let (bytes, held): (RangeSet<Int64>, RangeSet<Int64>) = (.init(offset..<offset + Int64(data.count)), held)
            for known in bytes.intersection(held).ranges where !site.isDevice {
                guard try file.scan(known, { $0 == slice($1..<$1 + Int64($0.count)) }) else { throw Contradiction() }
            }
            for missing in bytes.subtracting(held).ranges {
                try file.write(slice(missing), at: site.isDevice ? nil : missing.lowerBound)
                ranges.withLock { $0.insert(contentsOf: missing) }
                for digest in digests.values where digest.count == missing.lowerBound { digest.add(slice(missing)) }
            }
        }
    }

    /// Writes a whole file, just after a restart and just before its commit, which leaves no time for a checkpoint.
    func storeWhole(_ data: Data) throws {
        isTouched.store(true, ordering: .relaxed)
        try file.write(data, at: 0)
        ranges.withLock { $0 = RangeSet(0..<Int64(data.count)) }
        digests.withLock { for digest in $0.values { digest.add(data) } }
    }

    /// Digests some more of the whole file, and returns the result once it has all been read.
    func advanceDigest(_ algorithm: FileDigest.Algorithm) throws -> Data? {
        try digests.withLock { digests in
            let (digest, length): (RunningDigest, Int64) = (digests[algorithm] ?? RunningDigest(algorithm), held.size)
            let isWhole: Bool = try file.scan(digest.count..<min(length, digest.count + (16 << 20))) { data, _ in
                digest.add(data)
                return true
            }
            guard isWhole else { throw FerryError.partialFileShrank(file) }
            digests[algorithm] = digest.count < length ? digest : nil
            return digest.count < length ? nil : digest.finish()
        }
    }

    /// Closes the file. It is removed unless `keeping` is set and it can be resumed.
    ///
    /// - Parameter isRenamed: Whether the partial file's name is known to be gone.
    @discardableResult
    func close(keeping: Bool, isRenamed: Bool = false) -> FerryResumeData? {
        guard let keeper, !isClosed.exchange(true, ordering: .relaxed) else { return nil }
        var resumeData: FerryResumeData?
        if keeping, !held.isEmpty {
            // If this fails, an earlier record may still be valid.
            try? keeper.checkpoint { held }
            let record: JournalRecord? = try? Journal(existingAt: site.journalPath)?.read()
            resumeData = record.flatMap { FerryResumeData(place: site.place, record: $0) }
        }
        keeper.close(keepingJournal: resumeData != nil)
        if resumeData == nil, !isRenamed, file.isAt(site.partPath) { unlink(site.partPath) }
        flock(file.descriptor, LOCK_UN)
        return resumeData
    }

    /// Whether to allocate the journal's space before the file can fill the disk. A small file rarely needs a journal.
    private func reservesJournal(for record: JournalRecord?) -> Bool {
        keepsProgress && record?.file.length ?? .max > 256 << 10
    }

    private func scheduleCheckpoint() {
        guard keepsProgress, !isCheckpointDue.exchange(true, ordering: .relaxed) else { return }
        DispatchQueue.global().asyncAfter(deadline: .now() + Self.checkpointInterval) { [weak self] in
            guard let self else { return }
            try? BlockingPool.disk.submit {
                self.isCheckpointDue.store(false, ordering: .relaxed)
                // A disk that fails here fails the next write too, which reports it.
                try? self.keeper?.checkpoint { self.held }
            }
        }
    }

    private static func claim(_ site: DownloadSite, umask: UInt32) throws -> (file: OpenFile, isNew: Bool) {
        let (path, name): (String, String) = (site.partPath, site.place.path)
        // A process that was just killed may hold its lock for a moment longer.
        for _ in 0..<50 {
            let new: OpenFile? = try .create(
                at: path, mode: (site.mode ?? 0o666 & ~mode_t(umask)) | 0o600, reportedAs: name)
            if let file = try new ?? OpenFile.leftover(at: path, reportedAs: name) {
                // If the file system has no locks, only a file that this call has just created is safe to use.
                let isLocked: Bool =
                    flock(file.descriptor, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && new != nil)
                // Its last holder may have renamed it into place meanwhile.
                if isLocked, file.isAt(path) { return (file, new != nil) }
            }
            usleep(10_000)
        }
        throw FerryError(.destinationBusy, "Another download is writing to \(name.quoted)")
    }
}
