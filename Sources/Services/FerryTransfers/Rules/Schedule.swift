import FoundationEssentials

/// The network and power conditions that a transfer can require.
struct Conditions: OptionSet, Hashable, Sendable, Codable {
    let rawValue: Int

    static let unmetered = Self(rawValue: 1)
    static let notCellular = Self(rawValue: 2)
    static let mainsPower = Self(rawValue: 4)
}

/// Decides which transfer starts next, and when to look again. It does no I/O and reads no clock.
struct Schedule {
    private struct Entry {
        let priority: Int
        let needs: Conditions
        /// Identifies the current heap entry. Stale entries are dropped when they reach the top.
        let ticket: Int
    }

    private struct Place<Key: Comparable>: Comparable {
        let key: Key
        let number: Int64
        let ticket: Int

        static func < (left: Self, right: Self) -> Bool { (left.key, left.number) < (right.key, right.number) }
    }

    /// Each idle transfer keeps its files open.
    private static let maximumIdleCount: Int = 64

    var limit: Int = 1
    /// The conditions that are currently met.
    var conditions: Conditions = []

    private var waiting: [Int64: Entry] = [:]
    private var running: [Int64: Conditions] = [:]
    /// Running transfers that have finished loading, and so do not count against the limit.
    private var idle: Set<Int64> = []
    private var early = Heap<Place<Date>>()
    /// One heap for each set of required conditions, so that transfers that cannot run are never scanned.
    private var due: [Conditions: Heap<Place<Int>>] = [:]
    private var tickets: Int = 0
    private var needyCount: Int = 0

    var isEmpty: Bool { waiting.isEmpty && running.isEmpty }

    /// Whether the conditions matter to any transfer.
    var hasNeeds: Bool { needyCount > 0 }

    /// The running transfers whose needs are no longer met.
    var ineligible: [Int64] { running.filter { !conditions.isSuperset(of: $0.value) }.map(\.key) }

    /// Queues a transfer, replacing any earlier entry for it.
    mutating func enter(_ number: Int64, priority: Int, needs: Conditions, start: Date?) {
        remove(number)
        tickets += 1
        let entry = Entry(priority: priority, needs: needs, ticket: tickets)
        waiting[number] = entry
        if !needs.isEmpty { needyCount += 1 }
        guard let start else { return makeDue(number, entry) }
        early.insert(Place(key: start, number: number, ticket: tickets))
    }

    /// Ends a transfer's wait for its start time.
    mutating func hasten(_ number: Int64) {
        if let entry = waiting[number] { enter(number, priority: entry.priority, needs: entry.needs, start: nil) }
    }

    mutating func noteIdle(_ number: Int64) { if running[number] != nil { idle.insert(number) } }

    mutating func remove(_ number: Int64) {
        idle.remove(number)
        let needs: Conditions? = waiting.removeValue(forKey: number)?.needs ?? running.removeValue(forKey: number)
        if needs?.isEmpty == false { needyCount -= 1 }
    }

    /// A transfer to start, which counts as running until it is entered again or removed.
    mutating func next(at now: Date) -> Int64? {
        while let first = early.first, first.key <= now || !isCurrent(first) {
            early.removeFirst()
            if isCurrent(first), let entry = waiting[first.number] { makeDue(first.number, entry) }
        }
        guard running.count - min(idle.count, Self.maximumIdleCount) < limit else { return nil }
        var best: (place: Place<Int>, needs: Conditions)?
        for needs in Array(due.keys) where conditions.isSuperset(of: needs) {
            while let first = due[needs]?.first, !isCurrent(first) { due[needs]?.removeFirst() }
            if let first = due[needs]?.first, best.map({ first < $0.place }) ?? true { best = (first, needs) }
        }
        guard let (place, needs) = best else { return nil }
        due[needs]?.removeFirst()
        (waiting[place.number], running[place.number]) = (nil, needs)
        return place.number
    }

    /// When the next delayed transfer is due. Valid after `next(at:)` has returned nil.
    var nextStart: Date? { early.first?.key }

    private func isCurrent<Key>(_ place: Place<Key>) -> Bool { waiting[place.number]?.ticket == place.ticket }

    private mutating func makeDue(_ number: Int64, _ entry: Entry) {
        // Bitwise NOT reverses the order and, unlike negation, cannot overflow.
        due[entry.needs, default: Heap()].insert(Place(key: ~entry.priority, number: number, ticket: entry.ticket))
    }
}
