import Ferry
import FoundationEssentials
import Synchronization

/// Retries a request according to the session's retry policy. Each attempt is a separate load, so that, as in curl,
/// `--max-time` applies to each attempt, and an attempt that times out is retried.
final class Retrier: Sendable {
    /// Ends an attempt whose response is to be retried.
    private struct RetryIsDue: Error {
        let retry: FerryRetry
    }

    private struct State {
        var schedule: RetrySchedule
        var hasResponse: Bool = false
    }

    private let request: FerryRequest
    private let policy: FerryRetryPolicy
    private let start: Uptime = .now
    private let state: Mutex<State>

    init(for request: FerryRequest, in session: FerrySession) {
        self.request = request
        policy = session.configuration.retryPolicy
        state = Mutex(State(schedule: RetrySchedule(policy: policy, request: request)))
    }

    /// Calls `attempt` with the request to load, until it succeeds or its failure is not retried.
    ///
    /// - Parameter canRepeat: Whether the output of the failed attempt can be discarded.
    func run<Value>(
        canRepeat: () -> Bool = { true }, _ attempt: (FerryRequest) async throws -> Value
    ) async throws -> Value {
        var request: FerryRequest = request
        request.retryPolicy = .never
        while true {
            let retry: FerryRetry
            do {
                return try await attempt(request)
            } catch let due as RetryIsDue {
                retry = due.retry
            } catch let error as FerryError {
                guard !Task.isCancelled, canRepeat(), let next = plan(after: error) else { throw error }
                retry = next
            }
            _ = try await policy.hook?(retry)
            try await Task.sleep(for: retry.delay)
            request.retryDelay = retry.delay
        }
    }

    /// Ends the attempt if the response's status is to be retried. Call it before anything is written.
    func check(_ response: FerryResponse<some Any>) throws {
        state.withLock { $0.hasResponse = true }
        if let retry = plan(after: .success(response.replacingBody(with: ()))) { throw RetryIsDue(retry: retry) }
    }

    private func plan(after failure: FerryError) -> FerryRetry? {
        guard failure.isOfResumableUpload else { return plan(after: failure.retryOutcome) }
        // A resumable upload has already used its retries, unless the attempt timed out. Retrying is then safe, since
        // the next attempt resumes instead of repeating.
        guard failure.code == .totalTimedOut else { return nil }
        var error: FerryError = failure
        error.mayHaveReachedServer = false
        return plan(after: .failure(error))
    }

    private func plan(after outcome: Result<FerryResponse<Void>, FerryError>) -> FerryRetry? {
        state.withLock { state in
            var attempt = RetrySchedule.Attempt(
                outcome: outcome, hasReachedServer: state.hasResponse, timeLeft: nil, now: Date())
            attempt.elapsed = .now - start
            return state.schedule.retry(after: attempt, chance: .random(in: 0...1))
        }
    }
}
