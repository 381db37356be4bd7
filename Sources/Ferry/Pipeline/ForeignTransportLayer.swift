import FerryCore

/// A transport that reads a session's settings itself.
package protocol ConfigurableTransport: FerryTransport {
    /// The transport to use for a session. Throws `unsupportedSetting` for what it cannot honour.
    func configured(by configuration: FerrySession.Configuration) throws(FerryError) -> any FerryTransport
}

/// Runs a caller's transport, which knows nothing of loads, so that the load can still be ended at any moment.
final class ForeignTransportLayer: FerryTransport {
    /// Failures that can come after the request has gone out, whatever a transport forgot to say.
    private static let lateFailures: Set<FerryError.Code> = [
        .connectionLost, .idleTimedOut, .totalTimedOut, .malformedMessage, .headersTooLarge, .truncatedBody,
    ]

    private let transport: any FerryTransport

    init(_ transport: any FerryTransport) { self.transport = transport }

    convenience init(_ transport: any FerryTransport, configuration: FerrySession.Configuration) throws(FerryError) {
        if let transport = transport as? any ConfigurableTransport {
            self.init(try transport.configured(by: configuration))
            return
        }
        if let name = configuration.changedEngineSettings.first {
            throw FerryError(.unsupportedSetting, "The setting \(name) has no effect on \(type(of: transport))")
        }
        self.init(transport)
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try request.headers.validate()
        if let policy = request.networkPolicy, !policy.isDefault, !(transport is FerryHTTPTransport) {
            // What a transport refuses of a session, it refuses of one request.
            var configuration: FerrySession.Configuration = FerrySession.Configuration()
            configuration.networkPolicy = policy
            _ = try ForeignTransportLayer(transport, configuration: configuration)
        }
        var prepared: FerryRequest = request
        if let body = request.body, case .provider = body.storage {
            prepared.body = try await request.load.interruptibly { try await body.prepared() }
        }
        do {
            var response: FerryResponse<FerryBody> = try await request.load.interruptibly { [transport, prepared] in
                try await transport.send(prepared)
            }
            response.body = response.body.observing(request)
            return response
        } catch {
            // Only the transport's own word can show that nothing was sent.
            let mayHaveArrived: Bool? = (error as? FerryError).map {
                $0.mayHaveReachedServer || Self.lateFailures.contains($0.code)
            }
            if mayHaveArrived != false { request.load?.noteReachedServer() }
            throw error
        }
    }
}
