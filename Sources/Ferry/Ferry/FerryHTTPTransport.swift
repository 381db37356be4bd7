import FerryClient
import FerryCore

/// A session's usual HTTP transport, for another to wrap or to fall back on: Ferry's engine on Linux, else URLSession.
///
/// ```swift
/// configuration.tls.roots = .file(companyRoot)
/// configuration.transport = Recorder(wrapping: FerryHTTPTransport())
/// ```
///
/// It sends one hop as it is given: redirects, cookies, default headers and the total timeout are a session's work. It
/// honours the connection settings that a session does. Sessions that have changed none share its connections.
public final class FerryHTTPTransport: FerryTransport {
    private let settings: FerryConnectionSettings
    private let engine: Result<DefaultTransport, FerryError>
    private let timeouts: FerryTimeouts

    /// Makes a transport. If a setting is invalid, every request throws.
    ///
    /// - Parameter configuration: Its connection settings and timeouts apply where a request has changed none. Its
    ///   challenge handler and credential store answer for its own proxies.
    public init(configuration: FerrySession.Configuration = FerrySession.Configuration()) {
        let settings: FerryConnectionSettings = configuration.connectionSettings
        self.settings = settings
        engine = Result { () throws(FerryError) in try CurrentPlatform().makeTransport(for: settings) }
        timeouts = configuration.timeouts
    }

    /// Sends `request`, and returns when the response's head has come.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        do {
            // A request taken from a response still names its load, which is over.
            let load: LoadControl? = request.load?.phase.isFinished == false ? request.load : nil
            try request.join(load, timeouts: timeouts)
            return try await engine(for: request.connectionSettings).transport.send(request)
        } catch {
            throw error.addingContext(request, mayHaveReachedServer: false)
        }
    }

    private func engine(for wanted: FerryConnectionSettings?) throws -> DefaultTransport {
        guard let wanted, let scope = wanted.scope, !wanted.changed.isEmpty || wanted.pathMonitor != nil else {
            return try engine.get()
        }
        return try scope.resource(of: self) {
            // Whoever has named the proxies has their credentials.
            let owner: ConnectionScope =
                settings.changed.contains(.proxies) && !wanted.changed.contains(.proxies)
                ? settings.scope ?? scope : scope
            return try CurrentPlatform().makeTransport(
                for: wanted.filled(from: settings).scoped(authenticator: owner.authenticator))
        }
    }
}
