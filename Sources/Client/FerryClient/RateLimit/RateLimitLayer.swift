import FerryCore

/// Delays each hop that the cache has not answered until the session's rate limit allows it.
final class RateLimitLayer: FerryTransport {
    private let limit: FerryRequestRateLimit
    private let clock: any Clock<Duration>
    private let next: any FerryTransport

    init(limit: FerryRequestRateLimit, clock: any Clock<Duration>, next: any FerryTransport) throws(FerryError) {
        guard limit.count > 0, limit.period > .zero else {
            throw FerryError(.invalidConfiguration, "The count and period of requestRateLimit must be above zero")
        }
        self.limit = limit
        self.clock = clock
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        if let origin = request.target?.origin, !origin.host.isEmpty {
            try await limit.acquire(for: origin, load: request.load, clock: clock)
        }
        return try await next.send(request)
    }
}
