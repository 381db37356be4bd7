import FerryCore

/// Holds back each hop of a request that has a gate. Other requests pass at once.
final class GateLayer: FerryTransport {
    private let next: any FerryTransport

    init(next: any FerryTransport) { self.next = next }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard let gate = request.gate else { return try await next.send(request) }
        try await gate.acquire(for: request)
        let response: FerryResponse<FerryBody> = try await next.send(request)
        gate.note(response.version)
        return response
    }
}
