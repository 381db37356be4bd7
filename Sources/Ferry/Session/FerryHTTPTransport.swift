import FerryCore
import FerryHTTP

/// Ferry's own HTTP engine as a transport, for another transport to wrap or to fall back on.
///
/// ```swift
/// var engine = FerrySession.Configuration()
/// engine.maximumConnectionsPerHost = 64
/// configuration.transport = Recorder(wrapping: FerryHTTPTransport(configuration: engine))
/// ```
///
/// It sends one hop as it is given: redirects, cookies, default headers and the total timeout are a session's work.
/// Sessions that share one share its connections, which close when it is released.
public final class FerryHTTPTransport: FerryTransport {
    private let engine: Result<any FerryTransport, FerryError>
    private let timeouts: FerryTimeouts

    /// Makes an engine with the connection settings of `configuration`. If one is invalid, every request throws.
    ///
    /// Its proxies are among them, and its challenge handler and credential store answer for those.
    public init(configuration: FerrySession.Configuration = FerrySession.Configuration()) {
        engine = Result { () throws(FerryError) in
            ProxyLayer.stack(
                for: configuration, authenticator: Authenticator(configuration: configuration),
                over: HTTPTransport(settings: try configuration.engineSettings()))
        }
        timeouts = configuration.timeouts
    }

    /// Sends `request`, and returns when the response's head has come.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        do {
            // A request taken from a response still names its load, which is over.
            let load: LoadControl? = request.load?.phase.isFinished == false ? request.load : nil
            try request.join(load, timeouts: timeouts)
            return try await engine.get().send(request)
        } catch {
            throw error.addingContext(request, mayHaveReachedServer: false)
        }
    }
}
