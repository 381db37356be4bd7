import FerryCore

/// Makes each hop wait for the request's `HopGate`, if it has one.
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
