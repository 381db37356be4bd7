import FerryClient
import FerryCore
import FerryPlatform

extension FerrySession {
    /// Reads the server-sent events at a URL, as ``events(for:)`` does.
    public func events(from url: URL) async throws -> FerryResponse<FerryBody.Events> {
        try await events(for: FerryRequest(url: url))
    }

    /// Sends a request and reads its response as server-sent events, without reconnecting.
    ///
    /// ```swift
    /// let request = FerryRequest(url: completions, method: .post, body: try .json(prompt))
    /// for try await event in try await session.events(for: request).body { print(event.data) }
    /// ```
    ///
    /// The request ends when its body is read or released. A 204 has no events. If the `Content-Type` is missing or is
    /// not `text/event-stream`, the call waits for the first line, and accepts the body if that is an event field or a
    /// comment.
    ///
    /// - Throws: `unacceptableStatus` unless the status is 2xx, and `decodingFailed` if the body is not an event
    ///   stream. Both carry the server's response in ``FerryError/response``. If such a body is labelled
    ///   `text/event-stream`, the loop over it throws the error at its end instead.
    public func events(for request: FerryRequest) async throws -> FerryResponse<FerryBody.Events> {
        let response: FerryResponse<FerryBody> = try await open(request.askingForEvents)
        try await response.validated()
        var events: FerryBody.Events =
            (response.isLabelledAsEvents ? response.body : try await response.sniffedEventStream()).events
        events.response = response.replacingBody(with: ())
        return response.replacingBody(with: events)
    }

    /// Follows the server-sent events at a URL, reconnecting as needed. See ``FerryEventSource``.
    public func eventSource(
        from url: URL, options: FerryEventSource.Options = FerryEventSource.Options()
    ) -> FerryEventSource {
        eventSource(for: FerryRequest(url: url), options: options)
    }

    /// Sends a request and follows its server-sent events, reconnecting as needed. See ``FerryEventSource``.
    ///
    /// To resume where an earlier run stopped, set the request's `Last-Event-ID` header.
    public func eventSource(
        for request: FerryRequest, options: FerryEventSource.Options = FerryEventSource.Options()
    ) -> FerryEventSource {
        FerryEventSource(session: self, request: request.askingForEvents, options: options)
    }
}

extension FerryRequest {

    fileprivate var askingForEvents: FerryRequest {
        var request: FerryRequest = bypassingCaches
        request.headers.addMissing(from: ["Accept": "text/event-stream"])
        return request
    }
}
