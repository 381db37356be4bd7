import Ferry
import FoundationEssentials

/// Waits between attempts at one push. Use it only after an attempt that was certainly not accepted.
struct Backoff {
    private let hook: FerryRetryPolicy.Hook?
    private let clock: any Clock<Duration>
    private let limit: Duration?
    private var schedule: RetrySchedule

    /// - Parameters:
    ///   - request: What the policy's hook is shown.
    ///   - limit: The most that the waits may add up to.
    init(policy: FerryRetryPolicy, request: FerryRequest, clock: any Clock<Duration>, limit: Duration? = nil) {
        hook = policy.hook
        self.clock = clock
        self.limit = limit
        schedule = RetrySchedule(policy: policy, request: request)
    }

    /// Returns false if there will be no retry, because the policy or its hook refuses one or the task is cancelled.
    mutating func wait(after outcome: Result<FerryResponse<Void>, FerryError>, at now: Date) async -> Bool {
        let attempt = RetrySchedule.Attempt(outcome: outcome, hasReachedServer: false, timeLeft: limit, now: now)
        guard let retry = schedule.retry(after: attempt, chance: .random(in: 0...1)) else { return false }
        do {
            guard try await hook?(retry) != false else { return false }
            try await clock.sleep(for: retry.delay)
            return true
        } catch {
            return false
        }
    }
}
