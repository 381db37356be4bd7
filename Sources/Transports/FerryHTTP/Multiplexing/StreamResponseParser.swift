internal import CFerryNghttp2
import FerryCore

/// Checks that the fields and data of one stream make a response (RFC 9113 8.1, RFC 9114 4.1). It does no I/O.
///
/// nghttp2's own check refuses responses that browsers load and that are whole, such as one with a `keep-alive` field
/// that a gateway has passed on. It also does not say which field it refused.
struct StreamResponseParser {
    enum Section {
        case interim(FerryStatus, FerryHeaders)
        case head(FerryStatus, FerryHeaders)
        case trailers(FerryHeaders)
    }

    private enum Phase { case head, body, afterTrailers }

    let version: FerryHTTPVersion
    /// The body's length, if the final head has stated it or allows no body.
    private(set) var length: Int64?
    private(set) var received: Int64 = 0
    /// Whether the final head has come, and is one that no body may follow.
    private(set) var forbidsBody: Bool = false
    private var phase: Phase = .head
    private var fields = FerryHeaders()
    private var fieldCount: Int = 0
    /// The status in the fields that are being read.
    private(set) var status: Int?
    private var statedLength = StatedLength()
    private var interimCount: Int = 0

    init(version: FerryHTTPVersion) { self.version = version }

    /// Whether the stated length proves that all of the body has come.
    var hasWholeBody: Bool { length == received }

    mutating func add(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, limit: Int) throws(FerryError) {
        guard name.first != UInt8(ascii: ":") else { return try addPseudoField(name: name, value: value) }
        guard nghttp2_check_header_name(name.baseAddress, name.count) == 1 else {
            throw fault(in: name, "has a name that is not a lower-case token")
        }
        guard nghttp2_check_header_value(value.baseAddress, value.count) == 1 else {
            throw fault(in: name, "holds a control character")
        }
        if fieldCount == 0 { fields.reserveBytes(960) }
        fieldCount += 1
        fields.appendChecked(name: name, value: value.trimmingSpaces)
        guard fields.byteCount <= limit, fieldCount <= HTTPLimits.fields else { throw .headersTooLarge(limit: limit) }
        if name.equalsIgnoringCase("content-length") {
            statedLength.add(value)
        } else if name.equalsIgnoringCase("transfer-encoding") {
            // Other HTTP/1.1 connection headers are harmless, but this one means that the data may be chunk-encoded.
            throw fault(in: name, "is not allowed")
        }
    }

    mutating func endSection(answering method: FerryMethod) throws(FerryError) -> Section {
        let section: FerryHeaders = exchange(&fields, with: FerryHeaders())
        let stated: StatedLength = exchange(&statedLength, with: StatedLength())
        fieldCount = 0
        guard phase == .head else {
            guard phase == .body else { throw violation("more fields follow the trailers") }
            phase = .afterTrailers
            return .trailers(section)
        }
        guard let code = status.take() else { throw violation("the response has no status") }
        let status = FerryStatus(code: code)
        guard code >= 200 else {
            interimCount += 1
            guard interimCount <= HTTPLimits.interimResponses else { throw .tooManyInterimResponses }
            return .interim(status, section)
        }
        forbidsBody = !status.allowsBody(answering: method)
        if !forbidsBody, let fault = stated.fault { throw .malformed(fault) }
        length = forbidsBody ? 0 : stated.value
        phase = .body
        return .head(status, section)
    }

    mutating func addData(count: Int) throws(FerryError) {
        guard phase == .body else {
            throw violation(phase == .head ? "data came before the response" : "data follows the trailers")
        }
        received += Int64(count)
        if let length, received > length { throw violation("the body is longer than the stated \(length) bytes") }
    }

    /// Checks that the stream may end here.
    func finish() throws(FerryError) {
        guard phase != .head else { throw violation("the stream ended before the response") }
        if let length, received != length {
            throw violation("the body ended after \(received) bytes of the stated \(length)")
        }
    }

    private mutating func addPseudoField(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) throws(FerryError)
    {
        guard phase == .head, status == nil, fieldCount == 0, name.equalsIgnoringCase(":status") else {
            throw fault(in: name, "is out of place")
        }
        // Only HTTP/1.1 can switch protocols (RFC 9113 8.6).
        guard value.count == 3, let code = value.decimalValue, code >= 100, code != 101 else {
            throw violation("the status \(String(fieldBytes: value).quoted) is not valid")
        }
        status = Int(code)
    }

    /// The value stays out of the message, as it may be a secret.
    private func fault(in name: UnsafeRawBufferPointer, _ predicate: String) -> FerryError {
        violation("the field \(String(fieldBytes: name).quoted) \(predicate)")
    }

    private func violation(_ reason: String) -> FerryError { .malformed(reason, in: version) }
}
