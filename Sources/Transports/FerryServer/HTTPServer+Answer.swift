import FerryCore
import FerrySockets

extension HTTPServer {
    /// The handler's response, or the server's own if the handler throws.
    ///
    /// - Parameter bodyFailure: Returns the error that the client caused while the body was read, if any.
    func answer(_ request: ServerRequest, bodyFailure: @LoopActor () -> FerryError?) async -> ServerResponse {
        do {
            return try await handler(request).prepared()
        } catch {
            // The handler's own `collect(upTo:)` throws `bodyTooLarge` too.
            let fault: FerryError? =
                bodyFailure() ?? (FerryError.Code.bodyTooLarge ~= error ? error as? FerryError : nil)
            if fault == nil, !Task.isCancelled { configuration.onError(error, request) }
            let refusal: Refusal = fault.map(Refusal.init) ?? Refusal(500, "The server failed to answer the request")
            return configuration.errorResponse(refusal.status, refusal.message)
        }
    }
}
