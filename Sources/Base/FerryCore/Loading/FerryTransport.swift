/// Sends one request and returns its response. The bottom of a session: Ferry's own HTTP engine, a stub, or yours.
///
/// A transport follows no redirect and decodes no content; the session does. It returns as soon as the head has come,
/// with a body that streams, and throws from that body if it is cut short. It ends promptly when its task is cancelled.
public protocol FerryTransport: Sendable {
    /// Sends `request` and returns the response, whatever its status.
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody>
}

/// A step that requests pass on their way to the transport, and responses on their way back.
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
public protocol FerryMiddleware: Sendable {
    /// Answers `request`, by calling `next` once, several times or not at all.
    func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody>
}
