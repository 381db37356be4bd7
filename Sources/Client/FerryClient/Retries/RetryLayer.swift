import FerryCore
import FerryPlatform

/// Sends a request again by its retry policy, or else the session's. Each attempt starts from the first URL.
final class RetryLayer: FerryTransport {
    private let policy: FerryRetryPolicy
    private let isOn: Bool
    private let clock: any Clock<Duration>
    private let next: any FerryTransport

    init(policy: FerryRetryPolicy, clock: any Clock<Duration>, next: any FerryTransport) {
        self.policy = policy
        isOn = policy.limit > 0
        self.clock = clock
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard isOn || request.attachments.contains(FerryRetryPolicy.self) else { return try await next.send(request) }
        return try await sendAndRetry(request)
    }

    @inline(never)
    private func sendAndRetry(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let policy: FerryRetryPolicy = request.retryPolicy ?? policy
        var schedule = RetrySchedule(policy: policy, request: request)
        if let delay = request.retryDelay { request.load?.noteRetry(of: request, after: delay) }
        while true {
            let result: Result<FerryResponse<FerryBody>, FerryError>
            do {
                let response: FerryResponse<FerryBody> = try await next.send(request)
                guard policy.statusCodes.contains(response.status.code) else { return response }
                result = .success(response)
            } catch let error as FerryError {
                result = .failure(error)
            }
            let attempt = RetrySchedule.Attempt(
                outcome: result.map { $0.replacingBody(with: ()) },
                hasReachedServer: request.load?.hasReachedServer ?? true, timeLeft: request.load?.timeLeft, now: Date())
            guard let retry = schedule.retry(after: attempt, chance: .random(in: 0...1)),
                try await policy.approves(retry)
            else { return try result.get() }

            try? result.get().body.abandon()
            try await request.load.interruptibly { [clock] in try await clock.sleep(for: retry.delay) }
            request.load?.noteRetry(of: request, after: retry.delay)
            try await request.load?.checkpoint()
        }
    }
}
