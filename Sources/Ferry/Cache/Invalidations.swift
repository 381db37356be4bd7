import FerryCore
import Synchronization

/// Remembers when URLs were invalidated, so that a response that was on its way then is not stored after it.
///
/// URLs share a fixed number of slots. A clash only keeps one response out of the cache.
final class Invalidations: Sendable {
    private static let slotCount: Int = 4096

    private let counter: Atomic<Int> = Atomic(0)
    private let latest: Mutex<(ofAll: Int, bySlot: [Int: Int])> = Mutex((0, [:]))

    /// The present moment, to compare with later.
    var mark: Int { counter.load(ordering: .relaxed) }

    func note(_ key: RequestTarget) {
        latest.withLock { $0.bySlot[key.hashValue % Self.slotCount] = counter.add(1, ordering: .relaxed).newValue }
    }

    func noteAll() { latest.withLock { $0 = (counter.add(1, ordering: .relaxed).newValue, [:]) } }

    func include(_ key: RequestTarget, since mark: Int) -> Bool {
        mark != self.mark && latest.withLock { max($0.ofAll, $0.bySlot[key.hashValue % Self.slotCount] ?? 0) > mark }
    }
}
