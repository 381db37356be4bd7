import FerryCore

/// Holds back each hop of a download until its host has a connection to spare. Other requests pass at once.
final class HostLimitLayer: FerryTransport {
    private let next: any FerryTransport

    init(next: any FerryTransport) { self.next = next }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard let slot = request.attachments[ConnectionSlot.self] else { return try await next.send(request) }
        try await slot.acquire(for: request)
        let response: FerryResponse<FerryBody> = try await next.send(request)
        slot.note(response.version)
        return response
    }
}

extension FerrySession {
    /// How many connections downloads use to one host, unless the caller asks for more.
    package static var downloadConnectionsPerHost: Int { ConnectionSlot.politeLimit }

    /// Does what ``streamTask(for:_:)`` does, within the limit that downloads have for a host.
    package func hostLimitedStreamTask<Value: Sendable>(
        for request: FerryRequest, _ body: @escaping @Sendable (FerryResponse<FerryBody>) async throws -> Value
    ) -> FerryTask<Value> {
        let slot = ConnectionSlot(for: request, in: self)
        var limited: FerryRequest = request
        limited.attachments[ConnectionSlot.self] = slot
        return makeTask(for: limited) { entry in
            defer { slot.close() }
            return try await self.run(entry, body)
        }
    }
}
