import FerryCore
import FerryPlatform

/// Decides whether one request is sent again, and after how long. It does no I/O and reads no clock.
package struct RetrySchedule: Sendable {
    /// The outcome of an attempt, and the state of the load when it ended.
    package struct Attempt {
        package var outcome: Result<FerryResponse<Void>, FerryError>
        /// Whether any hop so far may have been acted on: the failure of a redirect's target does not undo a POST.
        package var hasReachedServer: Bool
        /// What is left of the total timeout.
        package var timeLeft: Duration?
        package var now: Date
        /// The time since the first attempt began.
        package var elapsed: Duration = .zero

        package init(
            outcome: Result<FerryResponse<Void>, FerryError>, hasReachedServer: Bool, timeLeft: Duration?, now: Date
        ) {
            self.outcome = outcome
            self.hasReachedServer = hasReachedServer
            self.timeLeft = timeLeft
            self.now = now
        }
    }

    /// Caps every delay to avoid arithmetic overflow.
    private static let longestDelay: Duration = .seconds(365 * 86_400)

    private let policy: FerryRetryPolicy
    private let request: FerryRequest
    private var count: Int = 0
    /// The time left minus the delays so far. It is tracked here because a test clock's delays take no real time.
    private var allowance: Duration = FerryTimeouts.never

    package init(policy: FerryRetryPolicy, request: FerryRequest) {
        self.policy = policy
        self.request = request
    }

    /// The retry to make, or nil if the attempt's outcome stands.
    /// - Parameter chance: A random number from 0 to 1.
    package mutating func retry(after attempt: Attempt, chance: Double) -> FerryRetry? {
        guard count < policy.limit, isTransient(attempt.outcome), isSafeToRepeat(after: attempt) else { return nil }
        let timeLimit: Duration = policy.timeLimit ?? FerryTimeouts.never
        guard attempt.elapsed < timeLimit else { return nil }
        let jitter: Double = policy.jitter > 0 ? min(policy.jitter, 1) : 0
        var delay: Duration = backoff * (1 - jitter + jitter * chance)
        if case .success(let response) = attempt.outcome, let asked = Self.retryAfter(response.headers, attempt.now) {
            guard asked <= min(policy.maximumRetryAfter, Self.longestDelay, timeLimit - attempt.elapsed) else {
                return nil
            }
            // Add jitter, since every rejected client may have received the same `Retry-After`.
            delay = max(delay, asked + min(asked / 10, backoff) * (jitter * chance))
        }
        allowance = min(allowance, attempt.timeLeft ?? allowance)
        guard delay < allowance else { return nil }
        allowance -= delay
        count += 1
        return FerryRetry(request: request, number: count, delay: delay, outcome: attempt.outcome)
    }

    private var backoff: Duration {
        let first: Duration = min(max(policy.initialDelay, .zero), Self.longestDelay)
        return max(.zero, min(first * (1 << min(count, 30)), policy.maximumDelay, Self.longestDelay))
    }

    private func isTransient(_ outcome: Result<FerryResponse<Void>, FerryError>) -> Bool {
        switch outcome {
        case .success(let response): policy.statusCodes.contains(response.status.code)
        case .failure(let error):
            policy.retriesAllErrors || !policy.errorCodes.isDisjoint(with: [error.code, error.directCode])
        }
    }

    /// RFC 9110 9.2.2.
    private func isSafeToRepeat(after attempt: Attempt) -> Bool {
        guard request.isReplayable else { return false }
        if policy.retriesAllErrors { return true }
        if request.method.isIdempotent || request.headers["idempotency-key"]?.isEmpty == false { return true }
        guard case .failure(let error) = attempt.outcome else { return false }
        return !error.mayHaveReachedServer && !attempt.hasReachedServer
    }

    /// RFC 9110 10.2.3. A date is compared with the server's own `Date`, since the two clocks may differ.
    private static func retryAfter(_ headers: FerryHeaders, _ now: Date) -> Duration? {
        let waits: [Double] = headers.values(for: "retry-after").compactMap { text in
            if text.utf8.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }) { return Double(text) }
            let sent: Date = headers["date"].flatMap { HTTPDate.parse($0, now: now) } ?? now
            return HTTPDate.parse(text, now: now)?.timeIntervalSince(sent)
        }
        return waits.max().map { .seconds(min(max(0, $0), 1e12)) }
    }
}

extension FerryError {
    /// The error as a retry policy sees it: `unacceptableStatus` becomes its response, including any `Retry-After`.
    package var retryOutcome: Result<FerryResponse<Void>, FerryError> {
        guard code == .unacceptableStatus, let response else { return .failure(self) }
        return .success(response.replacingBody(with: ()))
    }
}
