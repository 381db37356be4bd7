/// Sends one request and returns its response. It is the lowest layer of a session: Ferry's engine, a stub, or your
/// own.
///
/// The session handles redirects, decompression and the total timeout. A transport should:
///
/// - Return as soon as the response headers arrive, with a streamed body that throws if it is truncated.
/// - End promptly when its task is cancelled. The load ends even if the transport ignores cancellation.
/// - Enforce the connect and idle limits in ``FerryRequest/timeouts``.
/// - Honour or refuse the request's ``FerryRequest/connectionSettings``, ``FerryRequest/trailers`` and
///   ``FerryRequest/informationalHandler``.
/// - Set ``FerryError/mayHaveReachedServer`` on its errors. The session assumes it for a lost connection, an idle or
///   total timeout, and a malformed or truncated response.
public protocol FerryTransport: Sendable {
    /// Sends `request` and returns the response, whatever its status.
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody>
}

/// Intercepts requests on their way to the transport, and responses on their way back.
///
/// ```swift
/// struct RequestID: FerryMiddleware {
///     func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
///         var request = request
///         request.headers["X-Request-ID"] = UUID().uuidString
///         return try await next.send(request)
///     }
/// }
/// ```
///
/// Errors that a middleware throws reach the caller unwrapped. A middleware that records requests can also use the
/// request's `redactedURL`, `resendCount`, `isRedirectedToOtherOrigin` and `interruption`, and the response's
/// `connection` and `decodedHeaders`.
public protocol FerryMiddleware: Sendable {
    /// Answers `request`, by calling `next` once, several times or not at all.
    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody>
}
