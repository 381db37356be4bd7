/// Decides how the loop shares the machine with callers that it serves in batches. It does no I/O.
///
/// With many requests at once, most of their cost is in passing them between cores and in waking threads.
package struct BatchPolicy {
    private static let loadLifetime: Duration = .milliseconds(2)
    /// Running a batch of callers takes less time than this. A longer yield means that an unrelated thread got the
    /// core.
    private static let longestYield: Duration = .milliseconds(2)
    /// Slow yields are limited to one part in this many of the total time.
    private static let backoffFactor: Int = 100
    private static let longestBackoff: Duration = .seconds(1)

    private var loadedUntil = Uptime(nanoseconds: 0)
    private var nextYield = Uptime(nanoseconds: 0)

    package init() {}

    package mutating func noteBatch(at now: Uptime) { loadedUntil = now.after(Self.loadLifetime) }

    /// Whether callers should leave their requests to the loop's thread. It then sends them back to back, and the
    /// connections' state stays in one core's cache.
    package func isLoaded(at now: Uptime) -> Bool { now < loadedUntil }

    /// Whether the loop should yield its core to the callers that it has just resumed. If it slept instead, the first
    /// caller's next request would wake it, causing a context switch for every request.
    package func shouldYield(at now: Uptime) -> Bool { nextYield <= now }

    package mutating func noteYield(from start: Uptime, to end: Uptime) {
        guard start.after(Self.longestYield) < end else { return }
        nextYield = end.after(min((end - start) * Self.backoffFactor, Self.longestBackoff))
    }
}
