internal import CFerryLibXML2
import FerryBytes
import FerryPlatform

/// Turns a document's bytes into UTF-8 with plain line feeds (XML 1.0 2.11), a chunk at a time.
///
/// libxml2 could convert, but markup is framed before libxml2 sees it, and it does not read labels as the web does.
/// Its push parser also leaves carriage returns in CDATA.
struct InputDecoder {
    private let replacesInvalidBytes: Bool
    private var skipsPreamble: Bool
    /// Nil while the encoding still depends on the XML declaration.
    private var label: String?
    private var hasCheckedStart: Bool = false
    /// Nil until the encoding is known.
    private var decoder: TextDecoder?
    /// The start of the document, while the encoding is unknown.
    private var head: [UInt8] = []
    private var followsCarriageReturn: Bool = false

    init(options: FerryXMLReadingOptions) {
        replacesInvalidBytes = options.replacesInvalidBytes
        skipsPreamble = options.isLenient
        label = options.charset?.utf8.contains { !$0.isQuote && !$0.isXMLSpace } == true ? options.charset : nil
    }

    var encodingName: String { decoder?.encodingName ?? "UTF-8" }

    /// Bytes that the encoding forbids become invalid UTF-8, so that libxml2 reports them at the right position.
    mutating func decode(_ bytes: Bytes, isFinal: Bool, into output: inout [UInt8]) throws(FerryXMLError) {
        let start: Int = output.count
        defer { normalizeLineEnds(in: &output, from: start) }
        if decoder?.isPassingThrough == true { return output.append(contentsOf: bytes) }
        head.append(contentsOf: bytes)
        if decoder == nil {
            guard let label = try findLabel(isFinal: isFinal, output: &output) else { return }
            decoder = TextDecoder(label: label, replacesInvalidBytes: replacesInvalidBytes)
        }
        do { try decoder?.convert(head, isLast: isFinal, into: &output) } catch {
            throw FerryXMLError(.unsupportedEncoding, error.message(about: "The input"))
        }
        head = []
    }

    /// Nil if more bytes are needed. It moves white space that precedes a declaration from `head` to `output`.
    private mutating func findLabel(isFinal: Bool, output: inout [UInt8]) throws(FerryXMLError) -> String? {
        if !hasCheckedStart {
            guard head.count >= 4 || isFinal else { return nil }
            hasCheckedStart = true
            label = EncodingDetector.unicodeEncoding(of: head) ?? label
            if TextDecoder.isWide(label: label ?? "") { skipsPreamble = false }
        }
        if skipsPreamble {
            guard Preamble.blankOut(in: &head, isFinal: isFinal) else { return nil }
            skipsPreamble = false
        }
        if let label { return label }
        let blanks: Int = head.prefix(while: \.isXMLSpace).count
        output += head[..<blanks]
        head.removeFirst(blanks)
        return try EncodingDetector.declaredEncoding(in: head, isFinal: isFinal)
    }

    private mutating func normalizeLineEnds(in output: inout [UInt8], from start: Int) {
        let hasReturn: Bool = output.withUnsafeBufferPointer { $0.find(.carriageReturn, from: start) != nil }
        guard hasReturn || followsCarriageReturn else { return }
        var end: Int = start
        output.withUnsafeMutableBufferPointer { bytes in
            for index: Int in start..<bytes.count {
                let byte: UInt8 = bytes[index]
                if byte != .lineFeed || !followsCarriageReturn {
                    bytes[end] = byte == .carriageReturn ? .lineFeed : byte
                    end += 1
                }
                followsCarriageReturn = byte == .carriageReturn
            }
        }
        output.removeLast(output.count - end)
    }
}

extension Bytes {
    func find(_ byte: UInt8, from start: Int) -> Int? {
        guard start < count, let base = baseAddress, let hit = memchr(base + start, Int32(byte), count - start) else {
            return nil
        }
        return UnsafeRawPointer(hit) - UnsafeRawPointer(base)
    }

    /// Where `marker` starts. The C library's search takes linear time whatever the input.
    func find(_ marker: String, from start: Int = 0) -> Int? {
        guard !marker.isEmpty else { return start }
        guard start < count, let base = baseAddress else { return nil }
        return marker.withBytes { marker in
            ferry_memmem(base + start, count - start, marker.baseAddress, marker.count)
                .map { UnsafeRawPointer($0) - UnsafeRawPointer(base) }
        }
    }
}
