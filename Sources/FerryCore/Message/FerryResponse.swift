import FoundationEssentials

/// A server's answer. Any status is a response: a 404 is not an error until it is validated or decoded.
///
/// `Body` is `Data` when it was read whole, ``FerryBody`` when it is a stream, and a file's `URL` after a download.
public struct FerryResponse<Body> {
    /// The status.
    public var status: FerryStatus

    /// The header fields as the server sent them. After decompression they still describe the encoded content.
    public var headers: FerryHeaders

    /// The content.
    public var body: Body

    /// The request that this answers: the last one, if there were redirects.
    public var request: FerryRequest

    /// The request as the caller made it.
    public package(set) var originalRequest: FerryRequest

    /// The version of HTTP that carried it, where the transport knows.
    public var version: FerryHTTPVersion?

    package var exchange: (any ExchangeRecord)?
    package var attachments: Attachments = Attachments()

    /// Makes a response, as a transport or middleware does.
    public init(status: FerryStatus, headers: FerryHeaders = FerryHeaders(), body: Body, request: FerryRequest) {
        self.status = status
        self.headers = headers
        self.body = body
        self.request = request
        self.originalRequest = request
    }

    /// The URL that answered: the last one, if there were redirects.
    public var url: URL { request.url }

    /// The fields that followed the body. Empty until the body has been read to its end.
    public var trailers: FerryHeaders { exchange?.trailers ?? FerryHeaders() }

    /// The same response with other content.
    @inline(__always)
    public func replacingBody<NewBody>(with body: NewBody) -> FerryResponse<NewBody> {
        var response: FerryResponse<NewBody> = .init(status: status, headers: headers, body: body, request: request)
        response.originalRequest = originalRequest
        response.version = version
        response.exchange = exchange
        response.attachments = attachments
        return response
    }
}

extension FerryResponse: Sendable where Body: Sendable {}

extension FerryResponse: CustomStringConvertible {
    /// The status and the request that it answers.
    public var description: String { "\(status) for \(request)" }
}
