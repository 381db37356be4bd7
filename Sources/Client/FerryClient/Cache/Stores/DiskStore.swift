import FerryCore
import FerryCrypto
import FerryPlatform
import Synchronization

/// Keeps each response in a file, which appears whole or not at all. No request waits for a lock.
///
/// No response is remembered in memory, so that processes that share the folder always agree. The kernel's page cache
/// serves what is hot.
final class DiskStore: CacheStore {
    let folder: CacheFolder
    let capacity: Int64
    let upkeep: DiskUpkeep
    private let partition: [UInt8]?
    private let hasTidied = Atomic<Bool>(false)

    init(in folder: CacheFolder, capacity: Int64, partition: String) {
        self.folder = folder
        self.capacity = capacity
        self.partition = Hash.sha256.digest(of: Array(partition.utf8))
        upkeep = DiskUpkeep(of: folder, capacity: capacity)
    }

    var isBlocking: Bool { true }

    func mayHold(_ key: RequestTarget) -> Bool { true }

    func entry(for key: RequestTarget, where isSuitable: (StoredResponse) -> Bool) throws -> (any CacheEntry)? {
        try newestEntry(for: key, where: isSuitable)
    }

    func newestEntry(for key: RequestTarget, where isSuitable: (StoredResponse) -> Bool) throws -> DiskEntry? {
        guard try folder.prepare(), let name = name(of: key) else { return nil }
        if !hasTidied.exchange(true, ordering: .relaxed) { upkeep.start() }
        var newest: DiskEntry?
        for path in folder.contents(of: shelf(named: name)) {
            guard let entry = DiskEntry(at: path, named: name, in: self), isSuitable(entry.head) else { continue }
            if entry.head.received >= newest?.head.received ?? .distantPast { newest = entry }
        }
        return newest
    }

    func makeDraft(for key: RequestTarget, answering request: FerryRequest) -> any CacheDraft {
        DiskDraft(for: key, in: self)
    }

    func remove(_ key: RequestTarget) {
        guard (try? folder.prepare()) == true, let name = name(of: key) else { return }
        remove(folder.items(in: shelf(named: name)))
    }

    func removeAll() throws {
        guard try folder.prepare() else { throw FerryError(.cannotWriteFile, "Cannot clear \(folder.root.quoted)") }
        let items: [CacheFolder.Item] = folder.contents(of: folder.entries).flatMap(folder.tidiedItems)
        remove(items)
        folder.removeOrphans()
        guard !items.contains(where: { CacheFolder.Item(path: $0.path)?.lastUse == $0.lastUse }) else {
            throw FerryError(.cannotWriteFile, "Cannot remove all cache entries in \(folder.entries.quoted)")
        }
        upkeep.recount()
    }

    func size() throws -> Int64 { try folder.prepare() ? try upkeep.record(within: .seconds(2)) : 0 }

    func waitForUpkeep(toFinish: Bool) async {
        // A ledger that is missing or damaged is noticed only by reading it.
        if toFinish { upkeep.start() }
        await upkeep.wait(toFinish: toFinish)
    }

    /// The folder of one URL's entries.
    func shelf(named name: String) -> String { "\(folder.entries)/\(name)" }

    /// A digest, since a URL may hold a secret or be too long for a name.
    func name(of key: RequestTarget) -> String? {
        partition.flatMap { Self.name(for: $0 + "\(key.origin)\(key.pathAndQuery)".utf8) }
    }

    static func name(for bytes: [UInt8]) -> String? {
        Hash.sha256.digest(of: bytes)?.prefix(20).hexDigits
    }

    func remove(_ items: [CacheFolder.Item]) {
        if !items.isEmpty { upkeep.note(-items.reduce(0) { $0 + folder.remove($1) }) }
    }
}
