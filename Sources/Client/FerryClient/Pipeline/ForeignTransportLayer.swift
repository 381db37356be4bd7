import FerryCore
import Synchronization

/// Wraps a custom transport, which is unaware of loads, so that the load can still be interrupted at any time.
package final class ForeignTransportLayer: FerryTransport {
    /// Failures that can occur after the request was sent, even if the transport does not set `mayHaveReachedServer`.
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
            // This can be checked only after sending, since a wrapper may leave the settings to its inner transport.
            if var error = ignoredSetting(in: prepared) {
                hasIgnoredSettings.store(true, ordering: .relaxed)
                response.body.abandon()
                error.mayHaveReachedServer = true
                throw error
            }
            response.body = response.body.observing(request)
            return response
        } catch {
            // Assume that the request was sent unless the transport's error says otherwise.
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
