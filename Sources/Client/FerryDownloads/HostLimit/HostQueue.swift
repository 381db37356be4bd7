import FerryClient
import FerryCore

/// The transfers that use one host's connections, and those that wait for one.
///
/// Waiting never fails. To keep it from lasting forever, a transfer does not count against the limit while it is
/// suspended. It stops counting permanently if the queue has stalled and no transfer is progressing towards its end.
struct HostQueue {
    /// What one transfer may use.
    struct Limits: Sendable {
        let connections: Int
        /// Whether the session's pool has extra connections to replace those that suspended transfers hold.
        let hasSpareConnections: Bool
        /// How long the queue may stall.
        let stallTimeout: Duration
    }

    struct Waiter {
        /// Increases in order of arrival.
        let id: Int
        let load: LoadControl
        let limits: Limits
        let admission: Promise<Void>
    }

    private struct Holder {
        let load: LoadControl
        var byteCount: Int64 = 0
    }

    /// The streams that an HTTP/2 server is expected to allow on one connection (RFC 9113 6.5.2).
    private static let multiplexedLimit: Int = 100

    /// Whether the host's last response came over HTTP/2, where transfers share a connection.
    var isMultiplexed: Bool = false
    /// Whether a task is calling ``review(at:)``.
    var isReviewed: Bool = false

    private var holders: [Int: Holder] = [:]
    /// Grouped by limit, so that a waiter with a high limit is not stuck behind one with a low limit.
    private var waiters: [Int: Queue<Waiter>] = [:]
    private var lastMovement: Uptime = .now

    var hasWaiters: Bool { !waiters.isEmpty }
    var isUnused: Bool { holders.isEmpty && waiters.isEmpty && !isReviewed }

    mutating func enqueue(_ waiter: Waiter, at now: Uptime) {
        if waiters.isEmpty { lastMovement = now }
        waiters[waiter.limits.connections, default: Queue()].append(waiter)
    }

    mutating func release(_ id: Int) { holders[id] = nil }

    /// Admits the waiters for which there is room, oldest first, and returns what they wait on.
    mutating func admit(at now: Uptime) -> [Promise<Void>] {
        var admitted: [Promise<Void>] = []
        while let waiter = firstWaiters().filter({ hasRoom(within: $0.limits) }).min(by: { $0.id < $1.id }) {
            _ = waiters[waiter.limits.connections]?.popFirst()
            holders[waiter.id] = Holder(load: waiter.load)
            lastMovement = now
            admitted.append(waiter.admission)
        }
        return admitted
    }

    /// Checks the progress of the permit holders, and stops counting the oldest if none appears likely to finish.
    mutating func review(at now: Uptime) {
        for (id, holder) in holders {
            let progress: FerryProgress = holder.load.progress
            let byteCount: Int64 = progress.bytesReceived &+ progress.bytesSent
            let hasEnd: Bool = progress.bytesExpectedToReceive != nil || progress.bytesExpectedToSend ?? 0 > 0
            if hasEnd, byteCount != holder.byteCount { lastMovement = now }
            holders[id]?.byteCount = byteCount
        }
        guard let stallTimeout = firstWaiters().map(\.limits.stallTimeout).min(), now - lastMovement >= stallTimeout
        else { return }
        if let oldest = holders.keys.min() { release(oldest) }
    }

    private func hasRoom(within limits: Limits) -> Bool {
        let limit: Int = isMultiplexed ? max(limits.connections, Self.multiplexedLimit) : limits.connections
        guard holders.count >= limit else { return true }
        return limits.hasSpareConnections && holders.values.count { $0.load.phase != .suspended } < limit
    }

    /// The first waiter of each limit. Those that were cancelled are dropped on the way.
    private mutating func firstWaiters() -> [Waiter] {
        for limit in Array(waiters.keys) {
            while waiters[limit]?.first?.admission.isSettled == true { _ = waiters[limit]?.popFirst() }
            if waiters[limit]?.isEmpty == true { waiters[limit] = nil }
        }
        return waiters.values.compactMap(\.first)
    }
}
