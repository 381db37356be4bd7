import FerryClient
import FerryCore

extension FerrySession {
    /// How many connections downloads use to one host, unless the caller asks for more.
    package static var downloadConnectionsPerHost: Int { ConnectionSlot.politeLimit }

    /// Does what ``streamTask(for:_:)`` does, within the limit that downloads have for a host.
    package func hostLimitedStreamTask<Value: Sendable>(
        for request: FerryRequest, _ body: @escaping @Sendable (FerryResponse<FerryBody>) async throws -> Value
    ) -> FerryTask<Value> {
        let slot = ConnectionSlot(for: request, in: self)
        var limited: FerryRequest = request
        limited.gate = slot
        return makeTask(for: limited) { entry in
            defer { slot.close() }
            return try await self.run(entry, body)
        }
    }
}
