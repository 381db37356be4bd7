import FerryCore

/// A request, checked and ready for the wire in any version of HTTP.
struct RequestPlan: Sendable {
    let request: FerryRequest
    var route: Route
    /// For a proxy that forwards the request, the whole URL.
    private(set) var pathAndQuery: String
    /// Takes the 1xx responses, if the caller wants them.
    var informational: AsyncStream<FerryResponse<Void>>.Continuation?
    /// The caller's `Host`, if it set one.
    private(set) var statedHost: String?
    /// The fields to send, without those that give the host and the framing.
    private(set) var headers: FerryHeaders
    private(set) var body: FerryBody?
    /// Nil for no `Content-Length`: a request without a body, or with one of unknown length.
    private(set) var length: Int64?
    private(set) var expectsContinue: Bool = false
    private(set) var asksForUpgrade: Bool = false
    private(set) var asksToClose: Bool = false

    /// - Parameter body: The request's body, prepared.
    init(request: FerryRequest, body: FerryBody?, path: String, route: Route) throws(FerryError) {
        self.request = request
        self.route = route
        self.body = body
        pathAndQuery = path
        headers = request.headers
        length = body?.length
        let method: FerryMethod = request.method
        guard method.rawValue.withBytes({ $0.isToken }) else {
            throw FerryError(.invalidRequest, "The method \(method.rawValue.quoted) is not a valid token")
        }
        if let length, length < 0 {
            throw FerryError(.bodyLengthMismatch, "The body's length of \(length) is invalid; use nil if it is unknown")
        }
        if let hop = route.hop, hop.forwards {
            pathAndQuery = "\(route.origin)\(pathAndQuery)"
            hop.authorize?(&headers, method, pathAndQuery)
        }
        try headers.validate()
        guard headers.byteCount + pathAndQuery.utf8.count <= HTTPLimits.requestHeadBytes else {
            throw FerryError(
                .headersTooLarge, "The request's URL and header fields exceed \(HTTPLimits.requestHeadBytes) bytes")
        }
        if headers.byteCount + pathAndQuery.utf8.count > HTTPLimits.http2FieldBytes { rerouteIfFieldIsOversized() }
        var hasSpecialField: Bool = false
        headers.forEachField { name, _ in hasSpecialField = hasSpecialField || Self.isSpecial(name) }
        if hasSpecialField { try readSpecialFields() }
        if request.trailers != nil {
            guard !request.headers.contains("Content-Length") else {
                throw FerryError(.invalidHeader, "A request with trailers cannot state a Content-Length")
            }
            self.body = body ?? .empty
            length = nil
        }
        // Servers answer 411 to a method that usually has a body but states no length (RFC 9110 8.6).
        if self.body == nil, method == .post || method == .put || method == .patch { length = 0 }
        if length == 0, self.body?.isInMemory != false { self.body = nil }
        if self.body == nil, expectsContinue { dropExpectation() }
    }

    var authority: String { statedHost ?? route.origin.authority }

    /// Whether it could be sent twice with no harm.
    var isRepeatable: Bool { request.method.isIdempotent && body?.isReplayable != false }

    mutating func dropExpectation() {
        headers["Expect"] = nil
        expectsContinue = false
    }

    /// Moves a request with an oversized field to HTTP/1.1, or else to a separate connection. Servers built on nghttp2
    /// close the whole HTTP/2 connection when one field exceeds their limit.
    private mutating func rerouteIfFieldIsOversized() {
        var longest: Int = pathAndQuery.utf8.count
        headers.forEachField { name, value in longest = max(longest, name.count, value.count) }
        guard longest > HTTPLimits.http2FieldBytes, route.isMultiplexed != false else { return }
        if route.protocols == .either { route.requireHTTP1() } else { route.carriesOversizedFields = true }
    }

    private static func isSpecial(_ name: UnsafeRawBufferPointer) -> Bool {
        name.equalsIgnoringCase("host") || name.equalsIgnoringCase("content-length")
            || name.equalsIgnoringCase("transfer-encoding") || name.equalsIgnoringCase("expect")
            || name.equalsIgnoringCase("connection")
    }

    private mutating func readSpecialFields() throws(FerryError) {
        guard headers.values(for: "Host").count <= 1 else {
            throw FerryError(.invalidHeader, "The request has more than one Host header")
        }
        statedHost = headers["Host"]
        expectsContinue = headers.tokens(in: "Expect").contains("100-continue")
        asksToClose = headers.tokens(in: "Connection").contains("close")
        asksForUpgrade = headers.tokens(in: "Connection").contains("upgrade") && headers.contains("Upgrade")
        if asksForUpgrade { route.requireHTTP1() }

        if let stated = headers["Content-Length"] { try adopt(statedLength: stated) }
        if headers.contains("Transfer-Encoding") {
            guard headers.tokens(in: "Transfer-Encoding") == ["chunked"], !headers.contains("Content-Length") else {
                throw FerryError(.invalidHeader, "Transfer-Encoding must be chunked, without a Content-Length")
            }
            length = nil
        }
        for name in ["Host", "Content-Length", "Transfer-Encoding"] { headers[name] = nil }
    }

    private mutating func adopt(statedLength text: String) throws(FerryError) {
        guard let stated = text.withBytes({ $0.decimalValue }) else {
            throw FerryError(.invalidHeader, "The Content-Length \(text.quoted) is not a number of bytes")
        }
        if let source = body, source.length == nil {
            body = source.isReplayable ? .restartable(length: stated) { source } : .stream(source, length: stated)
        } else if stated != length ?? 0 {
            throw FerryError(
                .bodyLengthMismatch, "The Content-Length is \(stated), but the body has \(length ?? 0) bytes")
        }
        length = stated
    }
}
