import FerryCore
import FerryHTTP
import FerryTestSupport
import Testing

private typealias Pool = PoolState<String, Int>

extension Pool {
    fileprivate init(limit: Int, isMultiplexed: Bool?) {
        self.init(limit: limit, isMultiplexed: isMultiplexed, now: Uptime(nanoseconds: 0))
    }

    /// Queues the waiters, whose tickets count from 1, and returns what follows.
    fileprivate mutating func add(_ waiters: String...) -> [String] {
        for waiter in waiters { _ = enqueue(waiter) }
        return actions()
    }

    fileprivate mutating func actions() -> [String] {
        var actions: [String] = []
        while let action = nextAction() {
            switch action {
            case .run(let waiter, let connection): actions.append("run \(waiter) on \(connection)")
            case .dial(_, let waiter): actions.append("dial \(waiter)")
            case .cancelDial(let id): actions.append("cancel \(id)")
            }
        }
        return actions
    }
}

@Suite struct PoolStateTests {
    @Test func dialsUpToTheLimitAndThenServesInOrder() {
        var pool = Pool(limit: 2, isMultiplexed: false)
        #expect(pool.add("a", "b", "c", "d") == ["dial a", "dial b"])
        #expect(pool.dialSucceeded(id: 1, with: 10, isMultiplexed: false) == "a")
        #expect(pool.dialSucceeded(id: 2, with: 20, isMultiplexed: false) == "b")
        _ = pool.enqueue("resent", place: .first)
        pool.offer(20)
        #expect(pool.takeAvailable() == nil)
        #expect(pool.actions() == ["run resent on 20"])
        pool.offer(10)
        pool.retire(20, now: .now)
        #expect(pool.actions() == ["run c on 10", "dial d"])
    }

    @Test func aDialThatIsLeftBehindServesTheNextRequestUntilItIsSlow() {
        var pool = Pool(limit: 256, isMultiplexed: false)
        #expect(pool.add("a", "b") == ["dial a", "dial b"])
        #expect(pool.dialSucceeded(id: 1, with: 10, isMultiplexed: false) == "a")
        pool.offer(10)
        #expect(pool.actions() == ["run b on 10"])
        #expect(pool.add("c") == [])
        pool.dialIsSlow(id: 2)
        #expect(pool.actions() == ["dial c"])
    }

    @Test func aConnectionMadeBesideTheDialsTakesTheirWaiters() {
        var pool = Pool(limit: 6, isMultiplexed: false)
        #expect(pool.add("a", "b") == ["dial a", "dial b"])
        pool.adoptMultiplexed()
        pool.offer(30)
        #expect(pool.actions() == ["cancel 1", "cancel 2", "run a on 30", "dial b"])
    }

    @Test func dialsOnceWhileAConnectionMayBeShared() {
        var pool = Pool(limit: 6, isMultiplexed: nil)
        #expect(pool.add("a", "b", "c") == ["dial a"])
        var plain = pool
        _ = plain.dialSucceeded(id: 1, with: 10, isMultiplexed: false)
        #expect(plain.actions() == ["dial b", "dial c"])

        _ = pool.dialSucceeded(id: 1, with: 10, isMultiplexed: true)
        #expect(pool.actions().isEmpty)
        #expect(pool.unconnectedSince != nil)
        pool.offer(10)
        #expect(pool.unconnectedSince == nil)
        #expect(pool.actions() == ["run b on 10", "dial c"])
    }

    @Test func aFailedDialFailsThoseWhoWouldHaveSharedItButATimeoutOnlyItsOwn() {
        var pool = Pool(limit: 6, isMultiplexed: true)
        _ = pool.add("a", "b", "c")
        #expect(pool.dialFailed(id: 1, timedOut: true) == ["a"])
        #expect(pool.actions() == ["dial b"])
        #expect(pool.dialFailed(id: 2, timedOut: false) == ["b", "c"])
        #expect(pool.isEmpty)
    }

    @Test func aDialOutlivesItsWaiterOnlyForAnother() {
        var pool = Pool(limit: 6, isMultiplexed: true)
        _ = pool.add("a", "b")
        pool.withdraw(ticket: 1)
        #expect(pool.actions().isEmpty)
        pool.withdraw(ticket: 2)
        #expect(pool.actions() == ["cancel 1"])
        #expect(pool.isEmpty)
    }

    @Test func aWaiterThatNeedsANewConnectionTakesNoUsedOne() {
        var pool = Pool(limit: 2, isMultiplexed: false)
        _ = pool.add("a")
        _ = pool.dialSucceeded(id: 1, with: 10, isMultiplexed: false)
        pool.offer(10)
        _ = pool.enqueue("b", place: .newConnection)
        #expect(pool.actions() == ["dial b"])
    }

    @Test(arguments: [false, true, nil] as [Bool?])
    func noWaiterIsStrandedOrServedTwiceWhateverHappens(isMultiplexed: Bool?) {
        for seed: UInt64 in 0..<100 {
            var model = Model(isMultiplexed: isMultiplexed, seed: seed)
            for _ in 0..<100 { model.step(mayAdd: true) }
            for _ in 0..<2000 where !model.isAtRest { model.step(mayAdd: false) }
            #expect(model.waiting.isEmpty && model.pool.isEmpty && model.faults == 0, "seed \(seed)")
        }
    }
}

/// Plays random events on a pool. Once it adds no more waiters it withdraws none, so only the pool can end their wait.
private struct Model {
    static let limit = 3

    var pool: PoolState<Int, Int>
    var waiting: [Int] = []
    var faults = 0
    private let sharesConnections: Bool
    private var random: SeededGenerator
    private var (dials, open, busy): ([Int], [Int], [Int]) = ([], [], [])
    private var count = 0

    init(isMultiplexed: Bool?, seed: UInt64) {
        pool = PoolState(limit: Self.limit, isMultiplexed: isMultiplexed, now: .now)
        (sharesConnections, random) = (isMultiplexed ?? seed.isMultiple(of: 2), SeededGenerator(seed: seed))
    }

    var isAtRest: Bool { dials.isEmpty && open.isEmpty }

    mutating func step(mayAdd: Bool) {
        switch Int.random(in: (mayAdd ? 0 : 4)..<9, using: &random) {
        case 0...2:
            count += 1
            waiting.append(
                pool.enqueue(count, place: count % 7 == 0 ? .newConnection : count % 5 == 0 ? .first : .last))
        case 3:
            if let ticket = waiting.takeAny(using: &random) { pool.withdraw(ticket: ticket) }
        case 4, 5:
            guard let id = dials.takeAny(using: &random) else { break }
            if let waiter = pool.dialSucceeded(id: id, with: id, isMultiplexed: sharesConnections) { end(waiter) }
            (open, busy) = (open + [id], busy + [id])
        case 6:
            guard let id = dials.takeAny(using: &random) else { break }
            for waiter in pool.dialFailed(id: id, timedOut: .random(using: &random)) { end(waiter) }
        case 7:
            if let connection = busy.takeAny(using: &random) { pool.offer(connection) }
        default:
            guard let connection = open.takeAny(using: &random) else { break }
            busy.removeAll { $0 == connection }
            pool.retire(connection, now: .now)
        }
        act()
    }

    private mutating func act() {
        while let action = pool.nextAction() {
            switch action {
            case .run(let waiter, let connection):
                if busy.contains(connection) || !open.contains(connection) { faults += 1 }
                busy.append(connection)
                end(waiter)
            case .dial(let id, _): dials.append(id)
            case .cancelDial(let id): dials.removeAll { $0 == id }
            }
        }
        if open.count + dials.count > Self.limit { faults += 1 }
    }

    private mutating func end(_ waiter: Int) {
        if let index = waiting.firstIndex(of: waiter) { waiting.remove(at: index) } else { faults += 1 }
    }
}

extension [Int] {
    fileprivate mutating func takeAny(using random: inout SeededGenerator) -> Int? {
        indices.randomElement(using: &random).map { remove(at: $0) }
    }
}
