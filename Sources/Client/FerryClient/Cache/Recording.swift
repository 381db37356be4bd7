import FerryCore
import FerryPlatform
import Synchronization

/// Copies a body into the cache as its consumer reads it. Nothing is stored until the body is known to be complete.
///
/// A storage failure ends the recording but never the load.
final class Recording: ContentObserver {
    private struct State {
        /// Nil once the recording is over.
        var draft: (any CacheDraft)?
        var unwritten = Data()
        var length: Int64 = 0
        var hasReader: Bool = false
    }

    /// Small chunks are gathered, as each write is a trip to another thread.
    private static let batchSize: Int = 256 << 10

    private let cache: FerryCache
    private let hop: CacheHop
    private let head: StoredResponse
    private let expectedLength: Int64?
    /// Whether the body is compressed, in which case its decoder decides whether it is complete.
    private let awaitsDecoding: Bool
    private let state: Mutex<State>

    init(_ head: StoredResponse, of hop: CacheHop, length: Int64?, awaitsDecoding: Bool, in cache: FerryCache) {
        self.head = head
        self.hop = hop
        self.cache = cache
        expectedLength = length
        self.awaitsDecoding = awaitsDecoding
        state = Mutex(State(draft: cache.store.makeDraft(for: hop.key, answering: hop.request)))
    }

    deinit { close() }

    var isOpen: Bool { state.withLock { $0.draft != nil } }

    /// Returns the body to hand on in place of `body`.
    func tap(_ body: FerryBody) async -> FerryBody {
        guard case .data(let data) = body.storage else {
            return body.replacingProvider(with: DerivedBody(of: body) { Reader($0, recording: self) })
        }
        await add(data)
        await noteEnd()
        return body
    }

    func contentDidEnd(error: (any Error)?) async {
        if error == nil { await commit() } else { close() }
    }

    /// Stores what was recorded, if it has the length that was promised.
    func commit() async {
        guard let (draft, rest, length) = close(), length == expectedLength ?? length else { return }
        // A decoder accepts an empty body, which could also be a response truncated right after its headers.
        guard length > 0 || !awaitsDecoding else { return }
        try? await cache.perform(for: hop.request.load) { [cache, hop, head] in
            guard !cache.invalidations.include(hop.key, since: hop.mark) else { return }
            try draft.append(rest)
            try draft.commit(head)
            if cache.invalidations.include(hop.key, since: hop.mark) { cache.store.remove(hop.key) }
        }
    }

    @discardableResult
    func close() -> (draft: any CacheDraft, unwritten: Data, length: Int64)? {
        state.withLock { state in
            guard let draft = state.draft else { return nil }
            defer { state = State() }
            cache.draftBytes.subtract(state.length, ordering: .relaxed)
            return (draft, state.unwritten, state.length)
        }
    }

    /// A second reading of a restartable body would repeat what the first has recorded.
    private func noteReader() {
        if state.withLock({ exchange(&$0.hasReader, with: true) }) { close() }
    }

    private func noteEnd() async {
        if !awaitsDecoding { await commit() }
    }

    private func add(_ chunk: Data) async {
        do {
            guard let (draft, batch) = try gather(chunk) else { return }
            try await cache.perform(for: hop.request.load) { try draft.append(batch) }
        } catch {
            close()
        }
    }

    /// Returns a batch when one is due.
    private func gather(_ chunk: Data) throws -> (any CacheDraft, Data)? {
        try state.withLock { state in
            guard let draft = state.draft else { return nil }
            state.length += Int64(chunk.count)
            let total: Int64 = cache.draftBytes.add(Int64(chunk.count), ordering: .relaxed).newValue
            guard state.length <= cache.store.maximumBodyBytes, total <= cache.store.capacity else {
                throw FerryError(.bodyTooLarge, "The body does not fit in the cache")
            }
            state.unwritten.append(chunk)
            guard state.unwritten.count >= Self.batchSize else { return nil }
            defer { state.unwritten = Data() }
            return (draft, state.unwritten)
        }
    }

    private final class Reader: BodyReader {
        private let recording: Recording
        private var chunks: FerryBody.AsyncIterator

        init(_ chunks: FerryBody.AsyncIterator, recording: Recording) {
            self.chunks = chunks
            self.recording = recording
            recording.noteReader()
        }

        func read() async throws -> Data? {
            do {
                let chunk: Data? = try await chunks.next()
                if let chunk { await recording.add(chunk) } else { await recording.noteEnd() }
                return chunk
            } catch {
                recording.close()
                throw error
            }
        }
    }
}
