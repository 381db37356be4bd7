import FerryCore

/// Gathers the fields that delimit a message, and decides where it ends (RFC 9112 6.3).
struct FramingFields {
    private var length = StatedLength()
    private var chunkedCount: Int = 0
    private var namesIdentity: Bool = false
    private var unknownCoding: String?
    private var hasTransferEncoding: Bool = false
    private var saysClose: Bool = false
    private var proxySaysClose: Bool = false
    private var saysKeepAlive: Bool = false
    private var keepAliveSeconds: Int64?

    init(_ headers: FerryHeaders) {
        headers.forEachField { name, value in
            if name.equalsIgnoringCase("content-length") {
                length.add(value)
            } else if name.equalsIgnoringCase("connection") {
                value.forEachListItem {
                    saysClose = saysClose || $0.equalsIgnoringCase("close")
                    saysKeepAlive = saysKeepAlive || $0.equalsIgnoringCase("keep-alive")
                }
            } else if name.equalsIgnoringCase("transfer-encoding") {
                hasTransferEncoding = true
                value.forEachListItem { noteCoding($0) }
            } else if name.equalsIgnoringCase("keep-alive") {
                value.forEachListItem {
                    guard $0.count > 8, $0.head(8).equalsIgnoringCase("timeout=") else { return }
                    keepAliveSeconds = $0.skipping(8).decimalValue
                }
            } else if name.equalsIgnoringCase("proxy-connection") {
                proxySaysClose = proxySaysClose || value.equalsIgnoringCase("close")
            }
        }
    }

    func apply(to head: inout HTTP1Head, role: HTTP1Decoder.Role) throws(FerryError) {
        head.keepsAlive = head.keepsAlive && !saysClose && (head.version == .http11 || saysKeepAlive)
        head.keepAliveTimeout = keepAliveSeconds.map { .seconds($0) }
        switch role {
        case .request: try frameRequest(&head)
        case .response(let method): try frameResponse(&head, to: method)
        }
    }

    /// Whether two parties could disagree on where the message ends, which is how requests are smuggled.
    private func hasAmbiguousCoding(in version: FerryHTTPVersion) -> Bool {
        hasTransferEncoding && (length.isPresent || chunkedCount != 1 || namesIdentity || version == .http10)
    }

    private func frameRequest(_ head: inout HTTP1Head) throws(FerryError) {
        if let fault = length.fault { throw .malformed(fault) }
        if length.isSloppy { throw .malformed("The Content-Length is not a number of bytes") }
        try refuseUnknownCoding()
        guard !hasAmbiguousCoding(in: head.version) else {
            throw .malformed("The request's Transfer-Encoding makes its length ambiguous")
        }
        head.framing = chunkedCount > 0 ? .chunked : .length(length.value ?? 0)
    }

    private func frameResponse(_ head: inout HTTP1Head, to method: FerryMethod) throws(FerryError) {
        if proxySaysClose { head.keepsAlive = false }
        guard head.status.allowsBody(answering: method) else {
            // Some servers send the body that they must not; it would be read as the next response.
            if head.status.code == 204, chunkedCount > 0 || length.value ?? 0 > 0 { head.keepsAlive = false }
            head.framing = .length(0)
            return
        }
        try refuseUnknownCoding()
        if chunkedCount > 0 {
            head.framing = .chunked
            // The chunks decide. The length is removed so that no cache, download or proxy goes on to believe it.
            if length.isPresent { head.headers["Content-Length"] = nil }
        } else {
            if let fault = length.fault { throw .malformed(fault) }
            head.framing = length.value.map { .length($0) } ?? .untilClose
        }
        if hasAmbiguousCoding(in: head.version) || length.isSloppy || head.framing == .untilClose {
            head.keepsAlive = false
        }
    }

    private func refuseUnknownCoding() throws(FerryError) {
        if let unknownCoding { throw .malformed("The transfer coding \(unknownCoding.quoted) is not supported") }
    }

    private mutating func noteCoding(_ item: UnsafeRawBufferPointer) {
        if item.equalsIgnoringCase("chunked") {
            chunkedCount += 1
        } else if Self.isIdentity(item) {
            namesIdentity = true
        } else if !item.isEmpty {
            unknownCoding = String(fieldBytes: item)
        }
    }

    /// Some servers confuse the field with MIME's `Content-Transfer-Encoding`, where these names mean no encoding.
    private static func isIdentity(_ coding: UnsafeRawBufferPointer) -> Bool {
        coding.equalsIgnoringCase("identity") || coding.equalsIgnoringCase("binary")
            || coding.equalsIgnoringCase("8bit") || coding.equalsIgnoringCase("7bit")
    }
}
