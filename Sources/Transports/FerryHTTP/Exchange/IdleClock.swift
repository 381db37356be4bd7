import FerryCore

/// Measures how long a server has been silent while we waited for it.
///
/// Activity only stores the time. The connection's timer asks at the moment that was last named, which is never later
/// than the true deadline.
struct IdleClock {
    let limit: Duration?
    private(set) var lastActivity: Uptime = .never
    private var excusedUntil = Uptime(nanoseconds: 0)
    private var unsentBytes: Int = 0
    /// How much of what the kernel holds can be this request's. The rest is its neighbours', and no sign of life.
    private var backlog: Int?

    init(limit: Duration?) { self.limit = limit }

    mutating func noteActivity(at now: Uptime) { (lastActivity, backlog) = (now, nil) }

    /// Does not count the silence up to `time`, which was not the server's fault.
    mutating func excuse(until time: Uptime) { excusedUntil = max(excusedUntil, time) }

    var error: FerryError {
        FerryError(.idleTimedOut, "The server sent and took nothing for \((limit ?? .zero).spelledOut)")
    }

    /// When to ask again; nil if the time is up.
    /// - Parameter unsent: For an upload, what the kernel holds: it may drain megabytes over a slow link in silence.
    mutating func nextCheck(at now: Uptime, isServerAwaited: Bool, unsent: Int?) -> Uptime? {
        guard let limit else { return .never }
        if !isServerAwaited { return now.after(max(limit, .milliseconds(1))) }
        if let unsent {
            let drained: Int = max(0, unsentBytes - unsent)
            if drained > 0, backlog != 0 { lastActivity = now }
            (unsentBytes, backlog) = (unsent, backlog.map { max(0, $0 - drained) } ?? unsent)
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
