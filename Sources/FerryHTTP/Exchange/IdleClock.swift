import FerryCore
import FerrySockets

/// Measures how long a server has been silent while we waited for it.
///
/// Activity only stores the time. The connection's timer asks at the moment that was last named, which is never later
/// than the true deadline.
struct IdleClock {
    let limit: Duration?
    private(set) var lastActivity: Uptime = .never
    private var unsentBytes: Int = 0

    init(limit: Duration?) { self.limit = limit }

    mutating func noteActivity(at now: Uptime) { lastActivity = now }

    var error: FerryError {
        FerryError(.idleTimedOut, "The server sent and took nothing for \((limit ?? .zero).spelledOut)")
    }

    /// When to ask again; nil if the time is up.
    /// - Parameter socket: The kernel may hold megabytes of an upload, and drain them over a slow link without a word.
    @LoopActor
    mutating func nextCheck(at now: Uptime, isServerAwaited: Bool, uploadingOver socket: SocketStream?) -> Uptime? {
        guard let limit else { return .never }
        if !isServerAwaited { return now.after(max(limit, .milliseconds(1))) }
        if let socket {
            let unsent: Int = socket.unsentByteCount
            if unsent < unsentBytes { lastActivity = now }
            unsentBytes = unsent
        }
        let deadline: Uptime = lastActivity.after(limit)
        guard now < deadline else { return nil }
        return socket == nil ? deadline : min(deadline, now.after(Self.drainCheckInterval(for: limit)))
    }

    func firstCheck(isUploading: Bool) -> Uptime {
        lastActivity.after(isUploading ? limit.map { min($0, Self.drainCheckInterval(for: $0)) } : limit)
    }

    private static func drainCheckInterval(for limit: Duration) -> Duration { max(limit / 16, .milliseconds(5)) }
}
