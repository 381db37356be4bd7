import FerryClient
import FerryCore
import Synchronization

/// Limits how many connections the downloads of each session use to each host.
final class HostLimiter: Sendable {
    struct Host: Hashable, Sendable {
        let session: ObjectIdentifier
        let origin: Origin
    }

    /// The right to use one connection, until it is released.
    struct Permit: Sendable {
        let host: Host
        fileprivate let id: Int
    }

    static let shared = HostLimiter()

    private static let reviewInterval: Duration = .milliseconds(100)

    /// Only the hosts that are in use.
    private let queues = Mutex<[Host: HostQueue]>([:])
    private let lastID = Atomic<Int>(0)

    /// Waits for a permit. Cancelling the task or interrupting `load` ends the wait.
    func acquire(_ host: Host, within limits: HostQueue.Limits, for load: LoadControl) async throws -> Permit {
        let permit = Permit(host: host, id: lastID.add(1, ordering: .relaxed).newValue)
        let admission = Promise<Void>()
        try load.watch(admission)
        defer { load.unwatch(admission) }
        let waiter = HostQueue.Waiter(id: permit.id, load: load, limits: limits, admission: admission)
        update(host) { $0.enqueue(waiter, at: .now) }
        do {
            try await admission.value()
            return permit
        } catch {
            // It may have been admitted just as it was cancelled.
            release(permit)
            throw error
        }
    }

    func release(_ permit: Permit) { update(permit.host) { $0.release(permit.id) } }

    func note(_ version: FerryHTTPVersion?, of host: Host) {
        update(host) { $0.isMultiplexed = version == .http2 || version == .http3 }
    }

    private func update(_ host: Host, _ change: (inout HostQueue) -> Void) {
        var startsReviews: Bool = false
        let admitted: [Promise<Void>] = queues.withLock { queues in
            var queue: HostQueue = queues.removeValue(forKey: host) ?? HostQueue()
            change(&queue)
            let admitted: [Promise<Void>] = queue.admit(at: .now)
            startsReviews = queue.hasWaiters && !queue.isReviewed
            if startsReviews { queue.isReviewed = true }
            if !queue.isUnused { queues[host] = queue }
            return admitted
        }
        for admission in admitted { admission.settle(.success(())) }
        if startsReviews { Task.detached { await self.review(host) } }
    }

    /// Runs for as long as the host has waiters.
    private func review(_ host: Host) async {
        var hasWaiters: Bool = true
        while hasWaiters {
            try? await Task.sleep(for: Self.reviewInterval)
            update(host) { queue in
                queue.review(at: .now)
                hasWaiters = queue.hasWaiters
                queue.isReviewed = hasWaiters
            }
        }
    }
}
