internal import CFerryLibXML2
import FerryBytes
import FerryPlatform

/// Turns a document's bytes into UTF-8 with plain line feeds (XML 1.0 2.11), a chunk at a time.
///
/// libxml2 can do both, but its push parser leaves carriage returns in CDATA and knows nothing of HTTP.
struct InputDecoder {
    private var detector: EncodingDetector
    /// Nil until the encoding is known.
    private var transcoder: Transcoder?
    /// The start of the document, while the encoding is unknown.
    private var head: [UInt8] = []
    private var followsCarriageReturn: Bool = false

    init(charset: String?) { detector = EncodingDetector(charset: charset) }

    var encodingName: String { transcoder?.encodingName ?? "UTF-8" }

    /// What the encoding forbids comes out as invalid UTF-8, which libxml2 reports in its place.
    mutating func decode(_ bytes: Bytes, isFinal: Bool, into output: inout [UInt8]) throws(FerryXMLError) {
        let start: Int = output.count
        defer { normalizeLineEnds(in: &output, from: start) }
        if transcoder?.isPassingThrough == true { return output.append(contentsOf: bytes) }
        head.append(contentsOf: bytes)
        if transcoder == nil { transcoder = try detector.transcoder(for: &head, isFinal: isFinal, output: &output) }
        guard transcoder != nil else { return }
        transcoder?.convert(head, isLast: isFinal, into: &output)
        head = []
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
