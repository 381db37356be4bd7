import FerryCore
import FerryPlatform

/// A response's file, held open so that its body outlasts any replacement.
struct DiskEntry: CacheEntry {
    private let store: DiskStore
    private let file: OpenFile
    private let content: EntryFile

    /// Nil if it cannot be read. A damaged file is removed.
    init?(at path: String, named name: String, in store: DiskStore) {
        guard let file = OpenFile(inCache: path) else { return nil }
        // Another process may be rewriting the head, so only a second look, under the file's lock, shows damage.
        let content: EntryFile? =
            (try? EntryFile(reading: file, named: name))
            ?? file.ifUnlocked {
                if let content = try? EntryFile(reading: file, named: name) { return content }
                store.remove(file.itemInPlace.map { [$0] } ?? [])
                return nil
            }
        guard let content else { return nil }
        self.store = store
        self.file = file
        self.content = content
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

    /// The whole body, read at once. Nil if it cannot be read.
    func data() -> Data? {
        guard body(in: 0..<length) != nil, let data = try? file.read(upTo: Int(length), at: EntryFile.bodyOffset) else {
            return nil
        }
        return data.count == length ? data : nil
    }

    func update(_ head: StoredResponse) {
        var renewed: EntryFile = content
        renewed.head = head
        let tail: Data = renewed.tail
        // If the file is locked, somebody else is renewing it.
        let growth: Int64? = file.ifUnlocked {
            guard let item = file.itemInPlace, (try? file.write(tail, at: renewed.tailOffset)) != nil else {
                return nil
            }
            file.noteUse()
            return CacheFolder.cost(ofFile: renewed.tailOffset + Int64(tail.count)) - item.cost
        }
        if let growth, growth > 0 { store.upkeep.note(growth) }
    }

    func remove() { store.remove(file.itemInPlace.map { [$0] } ?? []) }
}

extension OpenFile {
    /// Runs `body` under the file's lock. Returns nil at once if somebody else holds that.
    fileprivate func ifUnlocked<Value>(_ body: () -> Value?) -> Value? {
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else { return nil }
        defer { flock(descriptor, LOCK_UN) }
        return body()
    }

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
