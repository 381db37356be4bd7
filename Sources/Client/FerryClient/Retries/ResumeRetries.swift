import FerryCore
import FerryPlatform

/// Applies a retry policy to a download or upload, resetting the count whenever it makes progress. It does no I/O.
package struct ResumeRetries {
    /// After this many new bytes the server is plainly alive, and the next request need not wait.
    private static let healthyGain: Int64 = 64 << 10

    private let policy: FerryRetryPolicy
    private let request: FerryRequest
    /// Nil until the first failure.
    private var schedule: RetrySchedule?
    /// Only bytes beyond this are progress, so a server that always breaks off at the same place is given up on.
    package var mostBytes: Int64

    package init(policy: FerryRetryPolicy, request: FerryRequest, bytes: Int64) {
        self.policy = policy
        self.request = request
        mostBytes = bytes
    }

    /// The retry to make; nil to give up.
    ///
    /// - Parameters:
    ///   - attempt: How the last try ended.
    ///   - bytes: How many bytes the next one can build on.
    ///   - chance: A random number from 0 to 1.
    package mutating func retry(after attempt: RetrySchedule.Attempt, bytes: Int64, chance: Double) -> FerryRetry? {
        let gain: Int64 = bytes - mostBytes
        mostBytes = max(mostBytes, bytes)
        // A timed-out attempt counts even if it made progress, so that the limits bound the whole transfer.
        var hasTimedOut: Bool = false
        if case .failure(let error) = attempt.outcome { hasTimedOut = error.code == .totalTimedOut }
        if (gain > 0 && !hasTimedOut) || schedule == nil {
            var policy: FerryRetryPolicy = policy
            policy.errorCodes.insert(.truncatedBody)
            schedule = RetrySchedule(policy: policy, request: request)
        }
        guard let retry = schedule?.retry(after: attempt, chance: chance) else { return nil }
        guard gain >= Self.healthyGain, case .failure = retry.outcome else { return retry }
        return retry.immediate
    }
}

extension RetrySchedule.Attempt {
    package init(endingIn error: FerryError, of load: LoadControl, since start: Uptime) {
        self.init(
            outcome: error.retryOutcome, hasReachedServer: load.hasReachedServer, timeLeft: load.timeLeft, now: Date())
        elapsed = .now - start
    }
}
