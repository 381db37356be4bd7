/// Queues the tasks that need CPU-heavy work on the loop, such as a step of a TLS handshake. It does no I/O.
///
/// One runs per loop iteration, so that open connections are served in between. Handshakes in progress go before
/// new connections, or in a large burst none would finish until all had started, and all might time out.
package struct CostlySteps<Waiter> {
    /// One extra task runs each time this many nanoseconds pass, so long iterations or a busy thread pool cannot starve
    /// them.
    private static var longestGap: Int64 { 8_000_000 }
    private static var largestRelease: Int { 8 }

    private var handshakes = Queue<Waiter>()
    private var connects = Queue<Waiter>()
    /// A resumed task reaches the loop through another thread. Do not release the next one until it arrives.
    private var isOneOnItsWay: Bool = false
    private var lastRelease = Uptime(nanoseconds: 0)

    package init() {}

    /// When `release` next has something to give.
    package var deadline: Uptime {
        isEmpty ? .never : Uptime(nanoseconds: isOneOnItsWay ? lastRelease.nanoseconds + Self.longestGap : 0)
    }

    private var isEmpty: Bool { handshakes.isEmpty && connects.isEmpty }

    package mutating func add(_ waiter: Waiter, startsConnection: Bool, at now: Uptime) {
        if isEmpty { lastRelease = now }
        if startsConnection { connects.append(waiter) } else { handshakes.append(waiter) }
    }

    package mutating func noteArrival() { isOneOnItsWay = false }

    /// The waiters to resume in this iteration.
    package mutating func release(at now: @autoclosure () -> Uptime) -> [Waiter] {
        guard !isEmpty else { return [] }
        let now: Uptime = now()
        let due: Int = (isOneOnItsWay ? 0 : 1) + Int((now.nanoseconds - lastRelease.nanoseconds) / Self.longestGap)
        guard due > 0 else { return [] }
        isOneOnItsWay = true
        lastRelease = now
        return (0..<min(due, Self.largestRelease)).compactMap { _ in handshakes.popFirst() ?? connects.popFirst() }
    }
}
