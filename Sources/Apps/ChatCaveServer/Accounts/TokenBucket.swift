import FerryCore

/// A rate limiter that allows each key a burst of attempts, and refills one attempt per interval.
struct TokenBucket<Key: Hashable> {
    private let burst: Int
    private let interval: Duration
    /// When each key's bucket will be full again. A key with a full bucket needs no entry.
    private var restoredAt: [Key: Uptime] = [:]
    private var countAtNextSweep: Int = 1024

    init(burst: Int, interval: Duration) {
        self.burst = burst
        self.interval = interval
    }

    /// Throws a 429 that says how long to wait, if no try is left.
    func check(_ key: Key, at now: Uptime = .now) throws(Problem) {
        guard let restored = restoredAt[key] else { return }
        let wait: Duration = (restored - now) - interval * (burst - 1)
        guard wait > .zero else { return }
        let seconds = Int((wait / .seconds(1)).rounded(.up))
        throw Problem(429, "There were too many tries; wait \(seconds) s", headers: ["Retry-After": String(seconds)])
    }

    mutating func spend(_ key: Key, at now: Uptime = .now) {
        restoredAt[key] = max(now, restoredAt[key] ?? now).after(interval)
        guard restoredAt.count >= countAtNextSweep else { return }
        restoredAt = restoredAt.filter { $0.value > now }
        countAtNextSweep = max(1024, 2 * restoredAt.count)
    }

    mutating func refund(_ key: Key, at now: Uptime = .now) {
        guard let restored = restoredAt[key] else { return }
        restoredAt[key] = restored - now > interval ? now.after(restored - now - interval) : nil
    }
}
