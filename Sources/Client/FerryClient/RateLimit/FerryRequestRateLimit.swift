import FerryCore
import Synchronization

/// Limits how many requests to each origin can start in any period. Excess requests wait in order.
///
/// ```swift
/// configuration.requestRateLimit = FerryRequestRateLimit(10, per: .seconds(1))
/// ```
///
/// Redirects, retries and authentication challenges count, but cache hits do not. Nor does a request that ends while it
/// waits. Sessions can share one limit.
///
/// Only the total timeout applies during the wait, which the metrics show as `queue`. The wait comes before
/// `hopMiddleware`, so a signature cannot expire in it. It uses the configuration's `clock`, so a test can skip it.
public final class FerryRequestRateLimit: Sendable {
    /// One origin's permits. Each comes back one period after it was taken, which makes a sliding window.
    private struct Window {
        var taken: Int = 0
        var waiters = Queue<Promise<Void>>()
    }

    /// How many requests may start in a period.
    public let count: Int

    /// The length of the period.
    public let period: Duration

    private let windows = Mutex<[Origin: Window]>([:])

    /// Makes a limit. If `count` or `period` is not positive, every request fails with `invalidConfiguration`.
    public init(_ count: Int, per period: Duration) {
        self.count = count
        self.period = period
    }

    /// Returns when a request to `origin` may start.
    func acquire(for origin: Origin, load: LoadControl?, clock: any Clock<Duration>) async throws {
        let waiter = Promise<Void>()
        try load?.watch(waiter)
        defer { load?.unwatch(waiter) }
        let isFree: Bool = windows.withLock { windows in
            guard windows[origin, default: Window()].taken < count else {
                // Requests that gave up would otherwise pile up for the length of a period.
                while windows[origin]?.waiters.first?.isSettled == true { _ = windows[origin]?.waiters.popFirst() }
                windows[origin]?.waiters.append(waiter)
                return false
            }
            windows[origin, default: Window()].taken += 1
            return true
        }
        guard isFree else { return try await waiter.value() }
        // Cap the sleep to avoid overflow in the clock's arithmetic.
        let period: Duration = min(period, .seconds(100 * 365 * 86_400))
        Task.detached { [self] in
            repeat { try? await clock.sleep(for: period) } while passPermitOn(at: origin)
        }
    }

    /// Gives a permit to the first request that still waits. Returns false if there is none, and the permit is free.
    private func passPermitOn(at origin: Origin) -> Bool {
        let next: Promise<Void>? = windows.withLock { windows in
            while let waiter = windows[origin]?.waiters.popFirst() {
                if !waiter.isSettled { return waiter }
            }
            windows[origin]?.taken -= 1
            if windows[origin]?.taken == 0 { windows[origin] = nil }
            return nil
        }
        next?.settle(.success(()))
        return next != nil
    }
}
