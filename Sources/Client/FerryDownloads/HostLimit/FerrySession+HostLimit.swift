import FerryClient
import FerryCore

extension FerrySession {
    /// How many connections downloads use to one host, unless the caller asks for more.
    package static var downloadConnectionsPerHost: Int { ConnectionSlot.politeLimit }

    /// Does what `makeTask` does, within the limit that downloads have for a host.
    package func hostLimitedTask<Value: Sendable>(
        for request: FerryRequest, work: @escaping @Sendable (LoadRegistry.Entry) async throws -> Value
    ) -> FerryTask<Value> {
        let slot = ConnectionSlot(for: request, in: self)
        var limited: FerryRequest = request
        limited.gate = slot
        return makeTask(for: limited) { entry in
            defer { slot.close() }
            return try await work(entry)
        }
    }
}
