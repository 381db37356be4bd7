import FerryClient
import FerryCore

/// The default HTTP transport, for your own to wrap or fall back on. It is Ferry's engine on Linux, and URLSession
/// elsewhere.
///
/// ```swift
/// configuration.tls.roots = .file(companyRoot)
/// configuration.transport = Recorder(wrapping: FerryHTTPTransport())
/// ```
///
/// It sends one hop unchanged. The session handles redirects, cookies, default headers and the total timeout. It
/// honours the same connection settings as a session, and sessions with default settings share its connections.
public final class FerryHTTPTransport: FerryTransport {
    private let settings: FerryConnectionSettings
    private let engine: Result<DefaultTransport, FerryError>
    private let timeouts: FerryTimeouts

    /// Makes a transport. If a setting is invalid, every request throws.
    ///
    /// - Parameter configuration: Supplies the connection settings and timeouts that the session and request leave at
    ///   their defaults. Its challenge handler and credential store are used for its own proxies. Those proxies apply
    ///   only to HTTP: `ftp:` and `sftp:` use the session's, and `curlCommand(for:)` shows the session's.
    public init(configuration: FerrySession.Configuration = FerrySession.Configuration()) {
        let settings: FerryConnectionSettings = configuration.connectionSettings
        self.settings = settings
        engine = Result { () throws(FerryError) in try CurrentPlatform().makeTransport(for: settings) }
        timeouts = configuration.timeouts
    }

    /// Sends `request`, and returns when the response headers arrive.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        do {
            // A request reused from a response still refers to its finished load.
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
            // Proxy credentials come from whichever configuration set the proxies.
            let owner: ConnectionScope =
                settings.changed.contains(.proxies) && !wanted.changed.contains(.proxies)
                ? settings.scope ?? scope : scope
            return try CurrentPlatform().makeTransport(
                for: wanted.filled(from: settings).scoped(authenticator: owner.authenticator))
        }
    }
}
