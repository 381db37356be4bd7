import FerryCore
import FerryPlatform
import Synchronization

/// A response's file while its body comes, out of sight of lookups until it is renamed into place.
final class DiskDraft: CacheDraft {
    private struct State {
        var file: OpenFile?
        var length: Int64 = 0
        var checksums: [UInt32] = []
    }

    private let store: DiskStore
    private let key: RequestTarget
    private let state = Mutex<State>(State())

    init(for key: RequestTarget, in store: DiskStore) {
        self.key = key
        self.store = store
    }

    deinit {
        guard let file = state.withLock({ $0.file }) else { return }
        try? BlockingPool.disk.submit { unlink(file.path) }
    }

    func append(_ data: Data) throws {
        try state.withLock { state in
            let file: OpenFile = try state.file ?? makeFile()
            state.file = file
            try file.write(data, at: EntryFile.bodyOffset + state.length)
            data.withUnsafeBytes { bytes in
                var rest: UnsafeRawBufferPointer = bytes
                while !rest.isEmpty {
                    let filled: Int64 = state.length % EntryFile.blockSize
                    let part: UnsafeRawBufferPointer = rest.head(min(rest.count, Int(EntryFile.blockSize - filled)))
                    let earlier: UInt32 = filled == 0 ? 0 : state.checksums.removeLast()
                    state.checksums.append(checksum(of: part, after: earlier))
                    state.length += Int64(part.count)
                    rest = rest.skipping(part.count)
                }
            }
        }
    }

    func commit(_ head: StoredResponse) throws {
        try state.withLock { state in
            guard let file = state.file, let name = store.name(of: key),
                let variant = DiskStore.name(for: head.variant.digest)
            else { return }
            let content = EntryFile(name: name, length: state.length, checksums: state.checksums, head: head)
            let tail: Data = content.tail
            try file.write(tail, at: content.tailOffset)
            try file.write(content.preamble, at: 0)
            file.noteUse()
            let cost: Int64 = CacheFolder.cost(ofFile: content.tailOffset + Int64(tail.count))
            try install(file, costing: cost, as: variant, on: store.shelf(named: name))
            state.file = nil
        }
    }

    private func install(_ file: OpenFile, costing cost: Int64, as variant: String, on shelf: String) throws {
        let (folder, path): (CacheFolder, String) = (store.folder, "\(shelf)/\(variant)")
        guard cost <= store.capacity, store.upkeep.hasRoom else {
            throw FerryError(.bodyTooLarge, "The response does not fit in the cache")
        }
        let others: [CacheFolder.Item] = folder.items(in: shelf).filter { $0.path != path }
        store.remove(Array(others.sorted { $0.lastUse > $1.lastUse }.dropFirst(DiskStore.maximumVariants - 1)))
        // Whoever finds the folder empty removes it, which can happen between these steps.
        for _ in 0..<3 {
            let replaced: CacheFolder.Item? = CacheFolder.Item(path: path)
            folder.make(folder.entries)
            folder.make(shelf)
            guard rename(file.path, path) == 0 else { continue }
            flock(file.descriptor, LOCK_UN)
            return store.upkeep.note(cost - (replaced?.cost ?? 0))
        }
        throw FerryError.file(.cannotWriteFile, "replace", path)
    }

    private func makeFile() throws -> OpenFile {
        let path: String = "\(store.folder.drafts)/\(String(UInt64.random(in: .min ... .max), radix: 36))"
        if try store.folder.prepare() { store.folder.make(store.folder.drafts) }
        // Between its making and its lock, a draft can be taken for an orphan.
        for _ in 0..<3 {
            guard let file = OpenFile(inCache: path, flags: O_CREAT | O_EXCL) else { break }
            try? file.lock(within: .milliseconds(100))
            if access(path, F_OK) == 0 { return file }
        }
        throw FerryError.file(.cannotWriteFile, "write", path)
    }
}
