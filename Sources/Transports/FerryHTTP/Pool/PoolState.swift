import FerryCore

/// Decides which request goes on which connection of one route, and when to dial. It does no I/O.
///
/// Tell it what happened, then take `nextAction()` until there is none.
package struct PoolState<Waiter, Connection: Equatable> {
    package enum Action {
        case run(Waiter, on: Connection)
        case dial(id: Int, for: Waiter)
        case cancelDial(id: Int)
    }

    package enum Place {
        case last
        case first
        /// It needs a new connection, because a reused one has just failed it.
        case newConnection
    }

    private let limit: Int
    /// Nil until a handshake shows it. While connections are or may be multiplexed, one dial at a time is enough.
    private var isMultiplexed: Bool?

    /// Waiters by ticket. `order` may still hold the tickets of those that have left.
    private var waiters: [Int: Waiter] = [:]
    private var order = Queue<Int>()
    /// The tickets of waiters for whom nothing has been dialled yet, likewise.
    private var undialled = Queue<Int>()
    private var needNewConnection: [Int] = []
    private var nextTicket: Int = 0

    /// Each dial is identified by the ticket of the waiter that it was started for.
    private var dials: Set<Int> = []
    private var unwantedDials: [Int] = []
    /// The dials that may be hanging. Other waiters do not rely on these.
    private var slowDials: Set<Int> = []
    private var openCount: Int = 0
    /// Used last in, first out: the newest is the least likely to be stale, and the older ones can then expire.
    private var available: [Connection] = []
    /// A new multiplexed connection that has yet to say how many streams it takes.
    private var settling: Connection?

    /// Since when the route has had no established connection. Its waiters then wait for a connect, not for a free
    /// connection slot.
    package private(set) var unconnectedSince: Uptime?

    package init(limit: Int, isMultiplexed: Bool?, now: Uptime) {
        self.limit = limit
        self.isMultiplexed = isMultiplexed
        unconnectedSince = now
    }

    package var isEmpty: Bool { openCount == 0 && waiters.isEmpty && dials.isEmpty }

    /// A connection for a request that need not wait.
    package mutating func takeAvailable() -> Connection? { waiters.isEmpty ? available.popLast() : nil }

    package mutating func enqueue(_ waiter: Waiter, place: Place = .last) -> Int {
        nextTicket += 1
        waiters[nextTicket] = waiter
        switch place {
        case .last:
            order.append(nextTicket)
            undialled.append(nextTicket)
        case .first:
            order.prepend(nextTicket)
            undialled.prepend(nextTicket)
        case .newConnection:
            needNewConnection.append(nextTicket)
        }
        dropDepartedTickets()
        return nextTicket
    }

    /// Takes the waiter at the head of the queue, unless a connection is being made for it.
    package mutating func takeFirst(where isWanted: (Waiter) -> Bool) -> Waiter? {
        while let ticket = order.first, waiters[ticket] == nil { _ = order.popFirst() }
        guard let ticket = order.first, !dials.contains(ticket), waiters[ticket].map(isWanted) == true else {
            return nil
        }
        return waiters.removeValue(forKey: ticket)
    }

    /// A waiter gave up. Its dial goes on only if another waiter could use it.
    package mutating func withdraw(ticket: Int) {
        guard waiters.removeValue(forKey: ticket) != nil else { return }
        needNewConnection.removeAll { $0 == ticket }
        dropSpareDials()
    }

    /// A connection has room for one more request.
    package mutating func offer(_ connection: Connection) {
        didSettle(connection)
        available.append(connection)
    }

    package mutating func didSettle(_ connection: Connection) {
        if settling == connection {
            settling = nil
            unconnectedSince = nil
        }
    }

    /// A connection takes no more requests, and no longer counts against the limit.
    package mutating func retire(_ connection: Connection, now: Uptime) {
        if settling == connection { settling = nil }
        available.removeAll { $0 == connection }
        openCount -= 1
        if openCount == (settling == nil ? 0 : 1) { unconnectedSince = unconnectedSince ?? now }
        // A dial that hangs must not outlive its session.
        if openCount == 0 { dropSpareDials() }
    }

    package mutating func dialIsSlow(id: Int) { slowDials.insert(id) }

    /// Counts a multiplexed connection that was opened separately, and cancels the dials that it makes unnecessary.
    package mutating func adoptMultiplexed() {
        openCount += 1
        isMultiplexed = true
        unconnectedSince = nil
        for id in dials.sorted(by: >) {
            unwantedDials.append(id)
            order.prepend(id)
            undialled.prepend(id)
        }
        dials = []
    }

    /// Returns the waiter that the connection was dialled for, if it still waits.
    package mutating func dialSucceeded(id: Int, with connection: Connection, isMultiplexed: Bool) -> Waiter? {
        dials.remove(id)
        openCount += 1
        self.isMultiplexed = isMultiplexed
        if isMultiplexed { settling = connection } else { unconnectedSince = nil }
        return waiters.removeValue(forKey: id)
    }

    /// Returns the waiters that fail with the dial. A timeout fails only its own waiter, as each has its own deadline.
    package mutating func dialFailed(id: Int, timedOut: Bool) -> [Waiter] {
        guard dials.remove(id) != nil else { return [] }
        guard openCount == 0, isMultiplexed != false, !timedOut else {
            return waiters.removeValue(forKey: id).map { [$0] } ?? []
        }
        // They would all have shared this connection.
        defer {
            waiters = [:]
            order = Queue()
            undialled = Queue()
            needNewConnection = []
        }
        return waiters.sorted { $0.key < $1.key }.map(\.value)
    }

    /// Whether the waiter with this ticket is held up by the other requests, and not by a dial of its own.
    package func isQueued(ticket: Int) -> Bool { unconnectedSince == nil && !dials.contains(ticket) }

    /// The open connections, and those that are being made.
    package var connectionCount: Int { openCount + dials.count }

    /// - Parameter isAffordable: Given the route's connection count, whether there are file descriptors for one more.
    package mutating func nextAction(isAffordable: (Int) -> Bool = { _ in true }) -> Action? {
        if let id = unwantedDials.popLast() { return .cancelDial(id: id) }
        guard !waiters.isEmpty else { return nil }
        while let connection = available.last, let ticket = order.popFirst() {
            guard let waiter = waiters.removeValue(forKey: ticket) else { continue }
            available.removeLast()
            return .run(waiter, on: connection)
        }
        guard connectionCount < limit, !needNewConnection.isEmpty || !undialled.isEmpty, isAffordable(connectionCount)
        else { return nil }
        if let ticket = needNewConnection.popLast() { return dial(for: ticket) }
        guard isMultiplexed == false || (dials.isEmpty && settling == nil) else { return nil }
        // A dial whose waiter has left serves the next one, unless it is slow.
        if !slowDials.isEmpty { slowDials.formIntersection(dials) }
        guard waiters.count > dials.count - slowDials.count(where: { waiters[$0] == nil }) else { return nil }
        while let ticket = undialled.popFirst() {
            if let action = dial(for: ticket) { return action }
        }
        return nil
    }

    private mutating func dial(for ticket: Int) -> Action? {
        guard let waiter = waiters[ticket] else { return nil }
        dials.insert(ticket)
        return .dial(id: ticket, for: waiter)
    }

    private mutating func dropSpareDials() {
        while dials.count > waiters.count, let id = dials.first(where: { waiters[$0] == nil }) {
            dials.remove(id)
            unwantedDials.append(id)
        }
    }

    /// Keeps the queues in proportion to the waiters, at an amortised constant cost.
    private mutating func dropDepartedTickets() {
        guard max(order.count, undialled.count) > 2 * waiters.count + 64 else { return }
        order = order.filter { waiters[$0] != nil }
        undialled = undialled.filter { waiters[$0] != nil }
    }
}

extension Queue {
    fileprivate func filter(_ isIncluded: (Element) -> Bool) -> Queue {
        var (rest, kept): (Queue, Queue) = (self, Queue())
        while let element = rest.popFirst() {
            if isIncluded(element) { kept.append(element) }
        }
        return kept
    }
}
