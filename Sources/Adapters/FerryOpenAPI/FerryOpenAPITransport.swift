#if OpenAPI
    import Ferry
    import FerryHTTPTypes
    import FerryPlatform
    import HTTPTypes
    import OpenAPIRuntime

    /// A transport that runs swift-openapi-generator's clients on a Ferry session.
    ///
    /// Bodies stream in both directions with backpressure. The session's redirects, retries, credentials, cache and
    /// middleware apply. Cancelling the task that calls or reads throws `CancellationError`, and stops both directions.
    ///
    /// - The URL is built by `FerryRequest(_:baseURL:body:)`, so a path parameter of `..` throws `invalidURL`.
    /// - A request body's known length is sent as `Content-Length`. A wrong length throws `bodyLengthMismatch`.
    /// - A request body is resent only if its `iterationBehavior` is `.multiple`.
    /// - A response body can be read once. It holds its connection until it is fully read, fails or is released.
    /// - A decompressed body has an unknown length, and its response has no `Content-Length` or `Content-Encoding`.
    public struct FerryOpenAPITransport: ClientTransport {
        /// The session that sends the requests.
        public let session: FerrySession

        /// Makes a transport.
        public init(session: FerrySession = FerrySession()) { self.session = session }

        /// Sends one operation's request, and returns as soon as the response headers arrive.
        ///
        /// The body is nil for HEAD, and empty for a 204 or 304.
        public func send(_ request: HTTPRequest, body: HTTPBody?, baseURL: URL, operationID: String) async throws
            -> (HTTPResponse, HTTPBody?)
        {
            var outgoing = try FerryRequest(request, baseURL: baseURL, body: body.map(Self.convert))
            outgoing.values[OperationID.self] = OperationID(name: operationID)
            let response: FerryResponse<FerryBody> = try await session.open(outgoing)
            let head = try HTTPResponse(response)
            guard response.body.length != 0 else {
                // Generated code does not read the body of a 204, and dropping it would count as a cancellation.
                for try await _ in response.body {}
                return (head, request.method == .head ? nil : HTTPBody())
            }
            return (head, request.method == .head ? nil : Self.convert(response.body))
        }

        private static func convert(_ body: HTTPBody) -> FerryBody {
            let length: Int64? = if case .known(let count) = body.length { count } else { nil }
            let chunks: AsyncMapSequence<HTTPBody, Data> = body.map { Data($0) }
            return body.iterationBehavior == .multiple
                ? .restartable(length: length) { chunks } : .stream(chunks, length: length)
        }

        private static func convert(_ body: FerryBody) -> HTTPBody {
            // Always single-pass. A body that has fully arrived could be read twice, but code that relied on that would
            // fail on the first slow response.
            HTTPBody(
                body.map { HTTPBody.ByteChunk($0) }, length: body.length.map { .known($0) } ?? .unknown,
                iterationBehavior: .single)
        }
    }

    private struct OperationID {
        let name: String
    }

    extension FerryRequest {
        /// The ID of the OpenAPI operation, if ``FerryOpenAPITransport`` made this request. Middleware can read it.
        public var openAPIOperationID: String? { values[OperationID.self]?.name }
    }
#endif
