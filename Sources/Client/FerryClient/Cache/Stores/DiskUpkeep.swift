import FerryCore
import Synchronization

/// Keeps a disk cache's size up to date and within its capacity, in the background, so that no request waits for that.
final class DiskUpkeep: Sendable {
    private struct State {
        /// What the ledger said last.
        var size: Int64 = 0
        /// Changes to the files that are not in the ledger yet.
        var unrecorded: Int64 = 0
        var isSizeUnknown: Bool = false
        /// Whether the ledger cannot be written, as when a stopped process holds its lock.
        var isLedgerStuck: Bool = false
        var isRunning: Bool = false
        var hasWork: Bool = false
        var observers = Observers()
    }

    /// Apart from the pool that requests use.
    private static let threads = BlockingPool(maximumThreads: 4)
    private static let lockTimeout: Duration = .milliseconds(100)
    /// Eviction looks at this many URLs at a time, so that a process that ends soon has still freed some room.
    private static let sampleSize: Int = 256

    private let folder: CacheFolder
    private let capacity: Int64
    private let state = Mutex(State())

    init(of folder: CacheFolder, capacity: Int64) {
        self.folder = folder
        self.capacity = capacity
    }

    /// False while eviction cannot keep up, or the size cannot be recorded. Nothing is stored then.
    var hasRoom: Bool {
        let isFine: @Sendable (inout State) -> Bool = { [capacity] in
            !$0.isLedgerStuck && ($0.size + $0.unrecorded) / 2 <= capacity
        }
        if state.withLock({ isFine(&$0) }) { return true }
        note(0)
        return state.withLock { isFine(&$0) }
    }

    /// Records that the files have grown or shrunk. It waits for no lock.
    func note(_ change: Int64) {
        state.withLock { $0.unrecorded += change }
        if (try? record(within: .zero)) == nil || needsEviction { start() }
    }

    /// Brings the ledger up to date, and returns the size.
    @discardableResult
    func record(within timeout: Duration, correcting correct: @Sendable (Int64) -> Int64 = { $0 }) throws -> Int64 {
        let ledger = try Ledger(locking: folder.ledger, within: timeout)
        let size: Int64 = state.withLock { state in
            state.size = max(0, correct((ledger.size ?? 0) + exchange(&state.unrecorded, with: 0)))
            state.isSizeUnknown = state.isSizeUnknown || ledger.size == nil
            state.isLedgerStuck = false
            return state.size
        }
        try ledger.close(recording: size)
        return size
    }

    /// Has the files counted afresh.
    func recount() {
        state.withLock { $0.isSizeUnknown = true }
        start()
    }

    /// Has the background work done, unless it is being done.
    func start() {
        let wasRunning: Bool = state.withLock { state in
            state.hasWork = true
            return exchange(&state.isRunning, with: true)
        }
        guard !wasRunning, (try? Self.threads.submit { self.run() }) == nil else { return }
        change { $0.isRunning = false }
    }

    /// - Parameter toFinish: If false, the wait ends as soon as the size is recorded and within the capacity.
    func wait(toFinish: Bool) async {
        while true {
            let progress: Promise<Void>? = state.withLock { state in
                let isUrgent: Bool = state.unrecorded > 0 || state.isSizeUnknown || state.size > capacity
                return state.isRunning && (toFinish || isUrgent) ? state.observers.add() : nil
            }
            guard (try? await progress?.value()) != nil else { return }
        }
    }

    private var needsEviction: Bool { state.withLock { $0.isSizeUnknown || $0.size > capacity } }

    private func run() {
        while takeWork() {
            do {
                // A folder that is not the user's own must not be written to.
                guard try folder.prepare() else { continue }
                folder.removeOrphans()
                try record(within: Self.lockTimeout)
                while needsEviction, try evict() {}
            } catch {
                change { $0.isLedgerStuck = true }
            }
        }
    }

    private func takeWork() -> Bool {
        var hasWork: Bool = false
        change { state in
            hasWork = exchange(&state.hasWork, with: false)
            state.isRunning = hasWork
        }
        return hasWork
    }

    /// Counts the files, which corrects the ledger, and removes the least recently used of each random sample until a
    /// fifth of the capacity is free. Returns whether it removed any.
    private func evict() throws -> Bool {
        // What the ledger says if nobody else changes it. It is read before the listing, so that an entry that is added
        // meanwhile is counted twice rather than never.
        var expected: Int64 = try record(within: Self.lockTimeout)
        func correct(to actual: Int64) throws {
            try record(within: Self.lockTimeout) { [expected] in actual + max(0, $0 - expected) }
            expected = actual
        }
        let shelves: [String] = folder.contents(of: folder.entries).shuffled()
        let isOneSample: Bool = shelves.count <= Self.sampleSize
        var kept: Int64 = 0
        var hasRemoved: Bool = false
        var isOverCapacity: Bool = false
        for start in stride(from: 0, to: max(1, shelves.count), by: Self.sampleSize) {
            let sample: ArraySlice<String> = shelves.dropFirst(start).prefix(Self.sampleSize)
            let items: [CacheFolder.Item] = sample.flatMap(folder.tidiedItems).sorted { $0.lastUse < $1.lastUse }
            kept += items.reduce(0) { $0 + $1.cost }
            if start == 0, isOneSample || state.withLock({ $0.isSizeUnknown }) {
                try correct(to: isOneSample ? kept : kept / Int64(sample.count) * Int64(shelves.count))
            }
            var size: Int64 = try record(within: Self.lockTimeout)
            isOverCapacity = isOverCapacity || size > capacity
            for item in items.prefix(isOneSample ? .max : items.count / 4 + 1)
            where isOverCapacity && size > capacity / 5 * 4 {
                let freed: Int64 = folder.remove(item)
                // At once, or another process's count would miss the file and then have it subtracted again.
                state.withLock { $0.unrecorded -= freed }
                size = try record(within: Self.lockTimeout)
                kept -= item.cost
                expected -= freed
                hasRemoved = hasRemoved || freed > 0
            }
            change { $0.isSizeUnknown = false }
        }
        if !isOneSample { try correct(to: kept) }
        return hasRemoved
    }

    private func change(_ edit: (inout State) -> Void) {
        let observers: Observers = state.withLock { state in
            edit(&state)
            return state.observers.take()
        }
        observers.notify()
    }
}
