import FerryCore

/// Decides which failed requests are retried, and the exponential backoff between attempts.
///
/// ```swift
/// configuration.retryPolicy = .transient(limit: 3)
/// ```
///
/// A request is retried only if its body is replayable and a retry is safe: its method is idempotent, it has an
/// `Idempotency-Key`, or no server can have received it. A failure in the middle of a response body is not retried, and
/// is thrown when you read the body. A download can resume instead; see ``FerryDownloadOptions``.
///
/// Each attempt starts from the first URL, selects cookies and credentials again, and counts against the rate limit.
/// `middleware` sees the request once, and `hopMiddleware` sees every attempt. No delay runs past the total timeout,
/// and cancellation ends a delay.
public struct FerryRetryPolicy: Sendable {
    /// Returns whether to go ahead with a retry.
    public typealias Hook = @Sendable (FerryRetry) async throws -> Bool

    /// The maximum number of retries after the first attempt.
    public var limit: Int

    /// The first delay, before jitter shortens it. It doubles with each retry.
    public var initialDelay: Duration = .milliseconds(500)

    /// The cap on the backoff delay.
    public var maximumDelay: Duration = .seconds(30)

    /// The random fraction of each delay, from 0 to 1. It keeps clients that failed together from retrying together.
    public var jitter: Double = 0.5

    /// The longest `Retry-After` to wait for. A response that asks for more is returned at once.
    ///
    /// `Retry-After` is a minimum, which jitter only lengthens. A date is compared with the response's own `Date`, so
    /// clock skew does not matter. An invalid value is ignored.
    public var maximumRetryAfter: Duration = .seconds(120)

    /// The statuses that are retried.
    public var statusCodes: Set<Int> = [408, 429, 502, 503, 504]

    /// The failures that are retried.
    public var errorCodes: Set<FerryError.Code> = [
        .hostNotFound, .cannotConnect, .connectTimedOut, .connectionLost, .requestRefused, .idleTimedOut,
    ]

    /// Called before each retry's delay, to log or veto the retry.
    public var hook: Hook?

    /// No retry is planned once this long has passed since the first attempt began, as with curl's `--retry-max-time`.
    /// It holds for downloads, queued transfers and the command, which keep that time.
    package var timeLimit: Duration?

    /// Whether every failure is retried, even where repeating is not safe, as with curl's `--retry-all-errors`.
    package var retriesAllErrors: Bool = false

    /// Never retries.
    public static var never: Self { Self(limit: 0) }

    /// Retries up to `limit` times after a transient failure.
    public static func transient(limit: Int = 3, hook: Hook? = nil) -> Self { Self(limit: limit, hook: hook) }

    /// Whether the hook approves, and enough of the total timeout remains for the delay.
    package func approves(_ retry: FerryRetry) async throws -> Bool {
        guard let hook else { return true }
        guard try await retry.request.load.interruptibly({ try await hook(retry) }) else { return false }
        return retry.request.load?.timeLeft.map { retry.delay < $0 } ?? true
    }
}

/// A planned retry, before its delay.
public struct FerryRetry: Sendable {
    /// The request that would be sent again.
    public let request: FerryRequest

    /// The number of this retry, starting at 1.
    public let number: Int

    /// How long the wait will be.
    public let delay: Duration

    /// The response or the failure of the last attempt.
    public let outcome: Result<FerryResponse<Void>, FerryError>

    /// The same retry without the wait.
    package var immediate: FerryRetry { FerryRetry(request: request, number: number, delay: .zero, outcome: outcome) }
}

extension FerryRequest {
    /// Replaces the session's retry policy for this request.
    public var retryPolicy: FerryRetryPolicy? {
        get { attachments[FerryRetryPolicy.self] }
        set { attachments[FerryRetryPolicy.self] = newValue }
    }
}
