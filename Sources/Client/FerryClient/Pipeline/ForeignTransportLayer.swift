import FerryCore
import Synchronization

/// Runs a caller's transport, which knows nothing of loads, so that the load can still be ended at any moment.
package final class ForeignTransportLayer: FerryTransport {
    /// Failures that can come after the request has gone out, whatever a transport forgot to say.
    private static let lateFailures: Set<FerryError.Code> = [
        .connectionLost, .idleTimedOut, .totalTimedOut, .malformedMessage, .headersTooLarge, .truncatedBody,
    ]

    private let transport: any FerryTransport

    private let context: ConnectionContext
    private let mustReadSettings: Bool
    /// Set once the transport has been seen to send a request without reading the settings.
    private let hasIgnoredSettings = Atomic<Bool>(false)

    /// - Parameter mustReadSettings: False for another scheme's transport, which may make no connection at all.
    package init(_ transport: any FerryTransport, settings: FerryConnectionSettings, mustReadSettings: Bool = true) {
        self.transport = transport
        self.mustReadSettings = mustReadSettings
        context = ConnectionContext(settings)
    }

    package func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try request.headers.validate()
        var prepared: FerryRequest = request
        prepared.connectionContext = context
        if hasIgnoredSettings.load(ordering: .relaxed), let error = ignoredSetting(in: prepared) { throw error }
        if let body = request.body, case .provider = body.storage {
            prepared.body = try await request.load.interruptibly { try await body.prepared() }
        }
        do {
            var response: FerryResponse<FerryBody> = try await request.load.interruptibly {
                [transport, context, prepared] in
                try await ConnectionContext.$current.withValue(context) { try await transport.send(prepared) }
            }
            // Only now is it known, since a wrapper may leave the reading to the transport inside it.
            if var error = ignoredSetting(in: prepared) {
                hasIgnoredSettings.store(true, ordering: .relaxed)
                response.body.abandon()
                error.mayHaveReachedServer = true
                throw error
            }
            response.body = response.body.observing(request)
            return response
        } catch {
            // Only what the transport reports can show that nothing was sent.
            let mayHaveArrived: Bool? = (error as? FerryError).map {
                $0.mayHaveReachedServer || Self.lateFailures.contains($0.code)
            }
            if mayHaveArrived == true, ignoredSetting(in: prepared) != nil {
                hasIgnoredSettings.store(true, ordering: .relaxed)
            }
            if mayHaveArrived != false { request.load?.noteReachedServer() }
            throw error
        }
    }

    private func ignoredSetting(in request: FerryRequest) -> FerryError? {
        guard mustReadSettings, !context.hasBeenRead,
            let name = request.changedConnectionSettings.map(\.description).min()
        else { return nil }
        return FerryError(
            .unsupportedSetting,
            "\(type(of: transport)) has ignored the setting \(name): it never read request.connectionSettings")
    }
}
