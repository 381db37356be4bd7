import FerryCore

/// Tracks the idle timeout: how long the server has been silent while we waited for it.
///
/// Activity only stores a timestamp. The connection's timer fires at the time that `nextCheck` last returned, which is
/// never later than the real deadline.
struct IdleClock {
    let limit: Duration?
    private(set) var lastActivity: Uptime = .never
    private var excusedUntil = Uptime(nanoseconds: 0)
    private var unsentBytes: Int = 0
    /// How many of the kernel's unsent bytes can belong to this request. Sending other requests' bytes is not progress.
    private var backlog: Int?

    init(limit: Duration?) { self.limit = limit }

    mutating func noteActivity(at now: Uptime) {
        lastActivity = now
        backlog = nil
    }

    /// Excludes the silence up to `time`, which was not the server's fault.
    mutating func excuse(until time: Uptime) { excusedUntil = max(excusedUntil, time) }

    var error: FerryError {
        FerryError(.idleTimedOut, "The server neither sent nor accepted any data for \((limit ?? .zero).spelledOut)")
    }

    /// When to check next; nil if the timeout has expired.
    /// - Parameter unsent: For an upload, the bytes in the kernel's send buffer. Draining megabytes over a slow link is
    ///   progress, although it causes no event.
    mutating func nextCheck(at now: Uptime, isServerAwaited: Bool, unsent: Int?) -> Uptime? {
        guard let limit else { return .never }
        if !isServerAwaited { return now.after(max(limit, .milliseconds(1))) }
        if let unsent {
            let drained: Int = max(0, unsentBytes - unsent)
            if drained > 0, backlog != 0 { lastActivity = now }
            unsentBytes = unsent
            backlog = backlog.map { max(0, $0 - drained) } ?? unsent
        }
        let deadline: Uptime = max(lastActivity, excusedUntil).after(limit)
        guard now < deadline else { return nil }
        return unsent == nil ? deadline : min(deadline, now.after(Self.drainCheckInterval(for: limit)))
    }

    func firstCheck(isUploading: Bool) -> Uptime {
        lastActivity.after(isUploading ? limit.map { min($0, Self.drainCheckInterval(for: $0)) } : limit)
    }

    private static func drainCheckInterval(for limit: Duration) -> Duration { max(limit / 16, .milliseconds(5)) }
}
