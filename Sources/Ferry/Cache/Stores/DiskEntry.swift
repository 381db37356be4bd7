import FerryCore
import FoundationEssentials
import Glibc

/// A response's file, held open so that its body outlasts any replacement.
struct DiskEntry: CacheEntry {
    private let store: DiskStore
    private let file: OpenFile
    private let content: EntryFile

    /// Nil if it cannot be read. A damaged file is removed.
    init?(at path: String, named name: String, in store: DiskStore) {
        guard let file = OpenFile(inCache: path) else { return nil }
        // Another process may be rewriting the head, so only a second look, under the lock, shows damage.
        let content: EntryFile? =
            try? (try? EntryFile(reading: file, named: name))
            ?? Ledger.withLock(in: store.folder) { ledger in
                if let content = try? EntryFile(reading: file, named: name) { return content }
                if let item = file.itemInPlace { ledger.remove(item) }
                throw CacheDamage()
            }
        guard let content else { return nil }
        (self.store, self.file, self.content) = (store, file, content)
    }

    var head: StoredResponse { content.head }
    var length: Int64 { content.length }

    func body(in range: Range<Int64>) -> FerryBody? {
        guard let body = try? content.body(in: range, of: file) else {
            remove()
            return nil
        }
        file.noteUse()
        return body
    }

    func update(_ head: StoredResponse) {
        var renewed: EntryFile = content
        renewed.head = head
        let tail: Data = renewed.tail
        try? Ledger.withLock(in: store.folder) { ledger in
            guard let item = file.itemInPlace else { return }
            file.noteUse()
            let growth: Int64 = CacheFolder.cost(ofFile: renewed.tailOffset + Int64(tail.count)) - item.cost
            if growth > 0 { try ledger.reserve(growth, within: store.capacity) }
            try file.write(tail, at: renewed.tailOffset)
        }
    }

    func remove() { store.removeItems { file.itemInPlace.map { [$0] } ?? [] } }
}

extension OpenFile {
    /// The file as a listing would find it, unless it has been removed or replaced.
    fileprivate var itemInPlace: CacheFolder.Item? {
        isAt(path) ? CacheFolder.Item(path: path) : nil
    }

    /// Sets the time by which sweeps order files. The kernel's own stamps are too coarse for that.
    func noteUse() {
        var now: timespec = timespec()
        clock_gettime(CLOCK_REALTIME, &now)
        futimens(descriptor, [now, now])
    }
}
