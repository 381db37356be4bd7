import FerryPlatform

/// A response. An error status such as 404 throws only when you validate or decode the response.
///
/// `Body` is `Data` for a buffered response, ``FerryBody`` for a stream, and a file `URL` for a download.
public struct FerryResponse<Body> {
    @usableFromInline var head: ResponseHead

    /// The content.
    public var body: Body

    /// Makes a response, as a transport or middleware does.
    public init(status: FerryStatus, headers: FerryHeaders = FerryHeaders(), body: Body, request: FerryRequest) {
        self.init(head: ResponseHead(status: status, headers: headers, request: request), body: body)
    }

    @inlinable
    init(head: ResponseHead, body: Body) {
        self.head = head
        self.body = body
    }

    /// The status.
    public var status: FerryStatus {
        get { head.fields.status }
        set { head.fields.status = newValue }
    }

    /// The header fields as the server sent them. After decompression they still describe the encoded content.
    public var headers: FerryHeaders {
        get { head.fields.headers }
        _modify { yield &head.fields.headers }
    }

    /// The request that this answers: the last one, if there were redirects.
    public var request: FerryRequest {
        get { head.fields.request }
        set { head.fields.request = newValue }
    }

    /// The request as the caller made it.
    public package(set) var originalRequest: FerryRequest {
        get { head.fields.originalRequest }
        set { head.fields.originalRequest = newValue }
    }

    /// The version of HTTP that carried it, where the transport knows.
    public var version: FerryHTTPVersion? {
        get { head.fields.version }
        set { head.fields.version = newValue }
    }

    package var exchange: (any ExchangeRecord)? {
        get { head.fields.exchange }
        set { head.fields.exchange = newValue }
    }

    /// Who to tell how decoding the body ends.
    package var contentObserver: (any ContentObserver)? {
        get { head.fields.contentObserver }
        set { head.fields.contentObserver = newValue }
    }

    /// The connection that a `101 Switching Protocols` has opened.
    package var upgradedChannel: (any WebSocketChannel)? {
        get { head.fields.upgradedChannel }
        set { head.fields.upgradedChannel = newValue }
    }

    package var attachments: Attachments {
        get { head.fields.attachments }
        _modify { yield &head.fields.attachments }
    }

    /// The URL that answered: the last one, if there were redirects.
    public var url: URL { request.url }

    /// The fields that followed the body. Empty until the body has been read to its end.
    public var trailers: FerryHeaders { exchange?.trailers ?? FerryHeaders() }

    /// The same response with a different body.
    @inlinable @inline(__always)
    public func replacingBody<NewBody>(with body: NewBody) -> FerryResponse<NewBody> {
        FerryResponse<NewBody>(head: head, body: body)
    }
}

extension FerryResponse: Sendable where Body: Sendable {}

extension FerryResponse: CustomStringConvertible, CustomReflectable {
    /// The status and the request that it answers.
    public var description: String { "\(status) for \(request)" }

    /// Shows the public properties, which hide their own secrets.
    public var customMirror: Mirror {
        Mirror(self, children: ["status": status, "headers": headers, "body": body, "request": request])
    }
}

extension FerryResponse<Void> {
    /// The head that an exchange has received.
    package init(
        status: FerryStatus, headers: FerryHeaders, version: FerryHTTPVersion, to request: FerryRequest,
        by exchange: any ExchangeRecord
    ) {
        var head = ResponseHead(status: status, headers: headers, request: request)
        head.fields.version = version
        head.fields.exchange = exchange
        self.init(head: head, body: ())
    }
}
