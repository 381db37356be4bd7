import FerryCore
import FerrySockets

/// Counts the connections and dials of all sessions, so that a burst of requests queues before it uses up the
/// process's file descriptors.
@LoopActor
enum DescriptorBudget {
    /// How many connections an origin may always have, whatever other origins use.
    private static let guaranteedPerHost: Int = 6
    private static let retryInterval: Duration = .milliseconds(50)

    static var used: Int = 0
    /// The pools that have open connections.
    static var holders: [ObjectIdentifier: ConnectionPool] = [:]

    private static var waiting: [ObjectIdentifier: HostPool] = [:]
    private static let timer = LoopTimer { reclaim() }

    /// Whether an origin with `count` connections may open another. All origins share half of the file descriptors.
    static func allowsDial(beside count: Int) -> Bool { count < guaranteedPerHost || used < openFileLimit() / 2 }

    /// Has `pool` try again shortly, after the idle connections of all sessions have been closed.
    static func retry(_ pool: HostPool) {
        if waiting.isEmpty { timer.schedule(at: Uptime.now.after(retryInterval)) }
        waiting[ObjectIdentifier(pool)] = pool
    }

    private static func reclaim() {
        for pool in holders.values { pool.closeIdleConnections() }
        for pool in exchange(&waiting, with: [:]).values { pool.act() }
    }
}
