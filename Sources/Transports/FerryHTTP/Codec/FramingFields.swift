import FerryCore

/// Gathers the fields that delimit a message, and decides where it ends (RFC 9112 6.3).
struct FramingFields {
    private(set) var length: Int64?
    private var lengthFault: String?
    private var chunkedCount: Int = 0
    private var namesIdentity: Bool = false
    private var unknownCoding: String?
    private var hasTransferEncoding: Bool = false
    private var saysClose: Bool = false
    private var saysKeepAlive: Bool = false
    private var keepAliveSeconds: Int64?

    init(_ headers: FerryHeaders) {
        headers.forEachField { name, value in
            if name.equalsIgnoringCase("content-length") {
                Self.forEachItem(in: value) { noteLength($0) }
            } else if name.equalsIgnoringCase("connection") {
                Self.forEachItem(in: value) {
                    saysClose = saysClose || $0.equalsIgnoringCase("close")
                    saysKeepAlive = saysKeepAlive || $0.equalsIgnoringCase("keep-alive")
                }
            } else if name.equalsIgnoringCase("transfer-encoding") {
                hasTransferEncoding = true
                Self.forEachItem(in: value) { noteCoding($0) }
            } else if name.equalsIgnoringCase("keep-alive") {
                Self.forEachItem(in: value) {
                    guard $0.count > 8, $0.head(8).equalsIgnoringCase("timeout=") else { return }
                    keepAliveSeconds = $0.skipping(8).decimalValue
                }
            }
        }
    }

    func apply(to head: inout HTTP1Head, role: HTTP1Decoder.Role) throws(FerryError) {
        head.keepsAlive = !saysClose && (head.version == .http11 || saysKeepAlive)
        head.keepAliveTimeout = keepAliveSeconds.map { .seconds($0) }
        if case .response(let method) = role, !head.status.allowsBody(answering: method) {
            // Some servers send the body that they must not; it would be read as the next response.
            if head.status.code == 204, chunkedCount > 0 || length ?? 0 > 0 { head.keepsAlive = false }
            head.framing = .length(0)
            return
        }
        if let lengthFault { throw .malformed(lengthFault) }
        if let unknownCoding { throw .malformed("The transfer coding \(unknownCoding.quoted) is not supported") }
        // Two parties could read such a message differently, which is how requests are smuggled.
        let isAmbiguous: Bool =
            hasTransferEncoding && (length != nil || chunkedCount != 1 || namesIdentity || head.version == .http10)
        if isAmbiguous, role == .request {
            throw .malformed("The request's Transfer-Encoding makes its length unclear")
        }
        head.framing =
            chunkedCount > 0 ? .chunked : length.map { .length($0) } ?? (role == .request ? .length(0) : .untilClose)
        if isAmbiguous || head.framing == .untilClose { head.keepsAlive = false }
    }

    private mutating func noteLength(_ item: UnsafeRawBufferPointer) {
        guard let value = item.decimalValue else {
            lengthFault = "The Content-Length \(String(fieldBytes: item).quoted) is not a number of bytes"
            return
        }
        if let length, length != value { lengthFault = "The message states two lengths: \(length) and \(value)" }
        length = value
    }

    private mutating func noteCoding(_ item: UnsafeRawBufferPointer) {
        if item.equalsIgnoringCase("chunked") {
            chunkedCount += 1
        } else if item.equalsIgnoringCase("identity") {
            namesIdentity = true
        } else if !item.isEmpty {
            unknownCoding = String(fieldBytes: item)
        }
    }

    private static func forEachItem(in list: UnsafeRawBufferPointer, _ body: (UnsafeRawBufferPointer) -> Void) {
        var rest: UnsafeRawBufferPointer = list
        while let comma = rest.find(UInt8(ascii: ",")) {
            body(rest.head(comma).trimmingSpaces)
            rest = rest.skipping(comma + 1)
        }
        body(rest.trimmingSpaces)
    }
}
