import FerryCore
import Glibc

/// The size of a disk cache, and the right to change it, which one thread of one process has at a time.
///
/// Growth is written down before it happens and shrinkage after, so a crash leaves the figure too high, never too low.
/// That brings on a sweep, which counts afresh. The kernel frees the lock of a process that dies.
struct Ledger {
    /// A process that was stopped while it held the lock must not hold up others' loads for long.
    private static let patience: Duration = .seconds(2)

    private let folder: CacheFolder
    private let file: OpenFile
    private(set) var size: Int64 = 0

    static func withLock<Value>(in folder: CacheFolder, _ body: (inout Ledger) throws -> Value) throws -> Value {
        guard let file = OpenFile(inCache: folder.ledger, flags: O_CREAT) else {
            throw FerryError.file(.cannotWriteFile, "open", folder.ledger)
        }
        try file.lock(within: patience)
        defer { flock(file.descriptor, LOCK_UN) }
        var ledger: Ledger = Ledger(folder: folder, file: file)
        var fields: RecordReader = RecordReader(try file.read(upTo: 16, at: 0))
        if let size: Int64 = try? fields.number(), (0...Int64.max / 2).contains(size), (try? fields.number()) == ~size {
            ledger.size = size
        } else {
            ledger.sweep(leaving: .max)
        }
        return try body(&ledger)
    }

    /// Books `cost` more bytes. Where they do not fit, it frees a fifth of the capacity, so that sweeps are rare.
    mutating func reserve(_ cost: Int64, within capacity: Int64) throws {
        guard cost <= capacity else { throw FerryError(.bodyTooLarge, "The response does not fit in the cache") }
        if size > capacity - cost { sweep(leaving: min(capacity - cost, capacity / 5 * 4)) }
        try record(size + cost)
    }

    mutating func release(_ cost: Int64) { try? record(max(0, size - cost)) }

    mutating func remove(_ item: CacheFolder.Item) { release(folder.remove(item)) }

    /// Counts what is there, and removes the least recently used until at most `limit` bytes are left.
    mutating func sweep(leaving limit: Int64) {
        var items: [CacheFolder.Item] = []
        for shelf in folder.contents(of: folder.entries) {
            let found: [CacheFolder.Item] = folder.items(in: shelf)
            if found.isEmpty, rmdir(shelf) != 0 { unlink(shelf) }
            items += found
        }
        var kept: Int64 = 0
        var isFull: Bool = false
        for item in items.sorted(by: { $0.lastUse > $1.lastUse }) {
            isFull = isFull || item.cost > min(limit, .max / 4) - kept
            if isFull { _ = folder.remove(item) } else { kept += item.cost }
        }
        folder.removeOrphans()
        try? record(kept)
    }

    private mutating func record(_ newSize: Int64) throws {
        var fields: RecordWriter = RecordWriter()
        fields.add(newSize)
        fields.add(~newSize)
        size = newSize
        try file.write(fields.data, at: 0)
    }
}
