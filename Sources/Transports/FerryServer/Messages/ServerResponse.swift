import FerryCore
import FerrySockets
import FoundationEssentials

/// What a handler answers. The server adds `Date` and the fields that delimit the message, and leaves out a body that
/// the status or method forbids.
package struct ServerResponse: Sendable {
    /// What becomes of a connection that was taken over.
    package enum AfterTakeOver: Sendable {
        case close
        /// Reads the next request, if this one's body has been read to its end.
        case keepServing
    }

    enum Content: Sendable {
        case body(FerryBody)
        case stream(@LoopActor @Sendable (any ResponseWriter) async throws -> Void)
        case takeOver(@LoopActor @Sendable (AsyncSocket) async throws -> AfterTakeOver)
    }

    package var status: FerryStatus
    package var headers: FerryHeaders
    let content: Content

    /// A response whose body is data, a file or a stream that the server pulls.
    package init(status: FerryStatus = 200, headers: FerryHeaders = [:], body: FerryBody = .empty) {
        self.init(status: status, headers: headers, content: .body(body))
    }

    /// A response whose body `write` produces incrementally, after the head has been sent.
    ///
    /// Its task is cancelled when the client disconnects or resets the HTTP/2 stream. If it throws, the client sees a
    /// truncated body.
    package static func stream(
        status: FerryStatus = 200, headers: FerryHeaders = [:],
        _ write: @escaping @LoopActor @Sendable (any ResponseWriter) async throws -> Void
    ) -> ServerResponse {
        ServerResponse(status: status, headers: headers, content: .stream(write))
    }

    /// Lends an HTTP/1 connection to `use`, with whatever the client has sent ahead. The server writes nothing, not
    /// even `100 Continue`, and sets no time limit. The request's body can still be read.
    package static func takeOver(
        _ use: @escaping @LoopActor @Sendable (AsyncSocket) async throws -> AfterTakeOver
    ) -> ServerResponse {
        ServerResponse(status: 101, headers: [:], content: .takeOver(use))
    }

    /// Validates the response and opens its file, while an error can still become a 500.
    @LoopActor func prepared() async throws -> ServerResponse {
        if case .takeOver = content { return self }
        try headers.validate()
        guard (200...999).contains(status.code) else {
            throw FerryError(.malformedMessage, "\(status.code) is not the status of a final response")
        }
        guard case .body(let body) = content else { return self }
        if body.mediaType?.utf8.contains(where: { $0 < 0x20 }) == true {
            throw FerryError(.invalidHeader, "The body's media type holds a control character")
        }
        guard case .provider = body.storage else { return self }
        return ServerResponse(status: status, headers: headers, body: try await body.prepared())
    }

    private init(status: FerryStatus, headers: FerryHeaders, content: Content) {
        self.status = status
        self.headers = headers
        self.content = content
    }
}

/// Where a streamed response's body goes.
@LoopActor
package protocol ResponseWriter: AnyObject, Sendable {
    /// The fields to send after the body, where the client's version of HTTP has them.
    var trailers: FerryHeaders { get set }

    /// Sends `data`, and waits if the client is reading slowly (backpressure).
    func write(_ data: Data) async throws

    /// Sends `data` without waiting, so that one caller can feed thousands of streams.
    ///
    /// Returns false if the response is over. A client that is more than `maximumBacklogBytes` behind is dropped.
    @discardableResult func push(_ data: Data) -> Bool

    /// Keeps the response open for `push` after the closure that was given this writer has returned. It then costs
    /// no task, so this is how to keep many quiet streams.
    ///
    /// `onEnd` is called once, in a later loop iteration: after `release()`, when the client disconnects or resets the
    /// HTTP/2 stream, or when the server shuts down.
    func hold(onEnd: @escaping @LoopActor @Sendable () -> Void)

    /// Ends a response that is held, once what was pushed has been sent.
    func release()
}
