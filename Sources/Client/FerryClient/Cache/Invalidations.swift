import FerryCore
import Synchronization

/// Records when URLs were invalidated, so that a response already in flight is not stored afterwards.
///
/// Only the last few thousand are kept. A load older than all of them is treated as invalidated.
final class Invalidations: Sendable {
    /// Marks by the hashes of their URLs, in two generations so that forgetting takes no search.
    private struct Log {
        var recent: [Int: Int] = [:]
        var earlier: [Int: Int] = [:]
        var floor: Int = 0
    }

    private static let generationSize: Int = 4096

    private let counter = Atomic<Int>(0)
    private let log = Mutex<Log>(Log())

    /// The present moment, to compare with later.
    var mark: Int { counter.load(ordering: .sequentiallyConsistent) }

    func note(_ key: RequestTarget) {
        log.withLock { log in
            if log.recent.count == Self.generationSize {
                log = Log(earlier: log.recent, floor: log.earlier.values.max() ?? log.floor)
            }
            log.recent[key.hashValue] = advance()
        }
    }

    func noteAll() { log.withLock { $0 = Log(floor: advance()) } }

    func include(_ key: RequestTarget, since mark: Int) -> Bool {
        mark != self.mark && log.withLock { $0.recent[key.hashValue] ?? $0.earlier[key.hashValue] ?? $0.floor > mark }
    }

    private func advance() -> Int { counter.add(1, ordering: .sequentiallyConsistent).newValue }
}
