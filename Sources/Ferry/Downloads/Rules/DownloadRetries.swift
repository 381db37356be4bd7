import FerryCore
import FoundationEssentials

/// Applies a retry policy to a whole download, whose count starts afresh whenever it has gained bytes. It does no I/O.
struct DownloadRetries {
    /// After this many new bytes the server is plainly alive, and the next request need not wait.
    private static let healthyGain: Int64 = 64 << 10

    private let policy: FerryRetryPolicy
    private let request: FerryRequest
    /// Nil until the first failure.
    private var schedule: RetrySchedule?
    /// Only bytes beyond this are progress, so a server that always breaks off at the same place is given up on.
    var mostBytes: Int64

    init(policy: FerryRetryPolicy, request: FerryRequest, bytes: Int64) {
        (self.policy, self.request, mostBytes) = (policy, request, bytes)
    }

    /// The retry to make; nil to give up.
    ///
    /// - Parameters:
    ///   - attempt: How the last try ended.
    ///   - bytes: How many bytes the next one can build on.
    ///   - chance: A random number from 0 to 1.
    mutating func retry(after attempt: RetrySchedule.Attempt, bytes: Int64, chance: Double) -> FerryRetry? {
        let gain: Int64 = bytes - mostBytes
        mostBytes = max(mostBytes, bytes)
        if gain > 0 || schedule == nil {
            var policy: FerryRetryPolicy = policy
            policy.errorCodes.insert(.truncatedBody)
            schedule = RetrySchedule(policy: policy, request: request)
        }
        guard let retry = schedule?.retry(after: attempt, chance: chance) else { return nil }
        guard gain >= Self.healthyGain, case .failure = retry.outcome else { return retry }
        return FerryRetry(request: retry.request, number: retry.number, delay: .zero, outcome: retry.outcome)
    }
}

extension RetrySchedule.Attempt {
    /// A status is judged as the response that it came in, with its `Retry-After`.
    init(endingIn error: FerryError, of load: LoadControl) {
        let refusal: FerryResponse<Data>? = error.code == .unacceptableStatus ? error.response : nil
        self.init(
            outcome: refusal.map { .success($0.replacingBody(with: ())) } ?? .failure(error),
            hasReachedServer: load.hasReachedServer, timeLeft: load.timeLeft, now: Date())
    }
}
