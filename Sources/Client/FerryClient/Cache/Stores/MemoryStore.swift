import FerryCore
import FerryPlatform
import Synchronization

/// Keeps responses in memory, and drops those of the least recently used URL when it is full.
final class MemoryStore: CacheStore {
    private final class Body: Sendable {
        let data: Data

        init(_ data: Data) { self.data = data }
    }

    private struct Entry: CacheEntry {
        let store: MemoryStore
        let key: RequestTarget
        let head: StoredResponse
        /// Also the entry's identity.
        let content: Body

        var length: Int64 { Int64(content.data.count) }

        func body(in range: Range<Int64>) -> FerryBody? {
            let part: Range<Int> = Int(range.lowerBound)..<Int(range.upperBound)
            return .data(part.count == content.data.count ? content.data : content.data.subdata(in: part))
        }

        func update(_ head: StoredResponse) {
            store.change(key) { variants in
                if let index = variants.firstIndex(where: { $0.content === content }) { variants[index].head = head }
            }
        }

        func remove() { store.change(key) { $0.removeAll { $0.content === content } } }
    }

    private final class Draft: CacheDraft {
        private let store: MemoryStore
        private let key: RequestTarget
        private let parts = Mutex<[Data]>([])

        init(store: MemoryStore, key: RequestTarget) {
            self.store = store
            self.key = key
        }

        func append(_ data: Data) { parts.withLock { $0.append(data) } }

        func commit(_ head: StoredResponse) {
            // Made at its exact size, so that what is counted is what is held.
            let data: Data = parts.withLock { parts in
                parts.reduce(into: Data(capacity: parts.reduce(0) { $0 + $1.count })) { $0.append($1) }
            }
            store.change(key) { variants in
                variants.removeAll { $0.head.variant == head.variant }
                if variants.count == MemoryStore.maximumVariants { variants.removeFirst() }
                variants.append((head, Body(data)))
            }
        }
    }

    /// A URL's responses, the newest last.
    private typealias Variants = [(head: StoredResponse, content: Body)]

    private struct State {
        var shelves = LRUDictionary<RequestTarget, Variants>()
        var size: Int64 = 0
    }

    /// What an entry takes beyond its URL, fields and body.
    private static let overhead: Int = 1024

    let capacity: Int64
    private let state = Mutex<State>(State())

    init(capacity: Int64) { self.capacity = capacity }

    var isBlocking: Bool { false }

    func mayHold(_ key: RequestTarget) -> Bool { state.withLock { $0.shelves.contains(key) } }

    func entry(for key: RequestTarget, where isSuitable: (StoredResponse) -> Bool) -> (any CacheEntry)? {
        let variants: Variants? = state.withLock { $0.shelves.use(key) }
        return variants?.last { isSuitable($0.head) }.map {
            Entry(store: self, key: key, head: $0.head, content: $0.content)
        }
    }

    func makeDraft(for key: RequestTarget, answering request: FerryRequest) -> any CacheDraft {
        Draft(store: self, key: key)
    }

    func remove(_ key: RequestTarget) { change(key) { $0 = [] } }

    func removeAll() { state.withLock { $0 = State() } }

    func size() -> Int64 { state.withLock { $0.size } }
    func waitForUpkeep(toFinish: Bool) {}

    private func change(_ key: RequestTarget, _ edit: (inout Variants) -> Void) {
        state.withLock { state in
            var variants: Variants = state.shelves.remove(key) ?? []
            state.size -= Self.cost(of: variants, at: key)
            edit(&variants)
            while Self.cost(of: variants, at: key) > capacity { variants.removeFirst() }
            guard !variants.isEmpty else { return }
            state.size += Self.cost(of: variants, at: key)
            while state.size > capacity, let (key, variants) = state.shelves.removeOldest() {
                state.size -= Self.cost(of: variants, at: key)
            }
            state.shelves.add(variants, for: key)
        }
    }

    private static func cost(of variants: Variants, at key: RequestTarget) -> Int64 {
        variants.reduce(0) {
            $0 + Int64(overhead + key.pathAndQuery.utf8.count + $1.head.headers.byteCount + $1.content.data.count)
        }
    }
}
