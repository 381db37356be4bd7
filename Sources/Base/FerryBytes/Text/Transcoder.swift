/// Turns text that arrives in pieces into UTF-8, for formats whose first character is ASCII.
///
/// A byte order mark decides the encoding, then the zero bytes of UTF-16 or UTF-32, then the label. UTF-8 passes
/// unchecked, and what is invalid in another encoding becomes the byte 0xFF, which UTF-8 never has. Either way the
/// parser meets the fault in its place, and can give its line and column.
package struct Transcoder {
    private enum Encoding {
        case utf8
        case wide(width: Int, FerryByteOrder)
        case legacy(LegacyDecoder)
    }

    static let invalidByte: UInt8 = 0xFF

    private let labelled: Encoding
    private var encoding: Encoding?
    private var pending: [UInt8] = []

    /// Fails if the label names no known encoding.
    package init?(label: String?) {
        let label: String = (label ?? "").lowercased().filter { !$0.isWhitespace && $0 != "\"" }
        let plain: String = label.filter { $0 != "-" && $0 != "_" }
        // Text that is really UTF-16 or UTF-32 shows it, so such a label on any other is left from an earlier life.
        if ["", "utf8", "utf8sig", "unicode11utf8", "unicode", "ucs2", "ucs4"].contains(plain)
            || ["utf16", "utf32"].contains(where: plain.hasPrefix)
        {
            labelled = .utf8
        } else if let decoder = LegacyDecoder(label: label) {
            labelled = .legacy(decoder)
        } else {
            return nil
        }
    }

    /// The encoding's name, for messages.
    package var encodingName: String {
        switch encoding ?? labelled {
        case .utf8: "UTF-8"
        case .wide(let width, _): "UTF-\(width * 8)"
        case .legacy(let decoder): decoder.label
        }
    }

    /// Whether all further input is UTF-8 already, and so need not come through here.
    package var isPassingThrough: Bool {
        if case .utf8 = encoding { true } else { false }
    }

    /// Appends the UTF-8 for `bytes` to `output`, keeping back an unfinished character unless this is the end.
    package mutating func convert(_ bytes: [UInt8], isLast: Bool, into output: inout [UInt8]) {
        pending += bytes
        if encoding == nil, let (found, mark) = detect(in: Array(pending.prefix(4)), isLast: isLast) {
            encoding = found
            pending.removeFirst(mark)
        }
        guard let encoding else { return }
        pending.removeFirst(pending.withUnsafeBytes { Self.convert($0, from: encoding, isLast: isLast, into: &output) })
        if isLast, !pending.isEmpty { output.append(Self.invalidByte) }
    }

    /// Lends `body` a whole text as UTF-8, and its encoding's name. Text that is UTF-8 already is not copied.
    package func withUTF8<Result>(
        of bytes: UnsafeRawBufferPointer, _ body: (UnsafeRawBufferPointer, _ encoding: String) throws -> Result
    ) rethrows -> Result {
        var settled: Transcoder = self
        let (encoding, mark): (Encoding, Int) = detect(in: Array(bytes.prefix(4)), isLast: true) ?? (labelled, 0)
        settled.encoding = encoding
        let text: UnsafeRawBufferPointer = UnsafeRawBufferPointer(rebasing: bytes[mark...])
        if settled.isPassingThrough { return try body(text, settled.encodingName) }
        var output: [UInt8] = []
        if Self.convert(text, from: encoding, isLast: true, into: &output) < text.count {
            output.append(Self.invalidByte)
        }
        return try output.withUnsafeBytes { try body($0, settled.encodingName) }
    }

    /// The encoding and the length of its mark, or nil while more bytes could change the answer.
    private func detect(in head: [UInt8], isLast: Bool) -> (Encoding, Int)? {
        // Nil stands for any byte.
        let signatures: [(bytes: [UInt8?], encoding: Encoding, isMark: Bool)] = [
            ([0xEF, 0xBB, 0xBF], .utf8, true),
            ([0, 0, 0xFE, 0xFF], .wide(width: 4, .bigEndian), true),
            ([0xFF, 0xFE, 0, 0], .wide(width: 4, .littleEndian), true),
            ([0xFE, 0xFF], .wide(width: 2, .bigEndian), true),
            ([0xFF, 0xFE], .wide(width: 2, .littleEndian), true),
            ([0, 0, 0, nil], .wide(width: 4, .bigEndian), false),
            ([nil, 0, 0, 0], .wide(width: 4, .littleEndian), false),
            ([0, nil], .wide(width: 2, .bigEndian), false),
            ([nil, 0], .wide(width: 2, .littleEndian), false),
        ]
        for (bytes, encoding, isMark) in signatures where zip(bytes, head).allSatisfy({ $0 == nil || $0 == $1 }) {
            if head.count >= bytes.count { return (encoding, isMark ? bytes.count : 0) }
            if !isLast { return nil }
        }
        return (labelled, 0)
    }

    /// Returns how many bytes it used.
    private static func convert(
        _ bytes: UnsafeRawBufferPointer, from encoding: Encoding, isLast: Bool, into output: inout [UInt8]
    ) -> Int {
        switch encoding {
        case .utf8:
            output.append(contentsOf: bytes)
            return bytes.count
        case .legacy(let decoder):
            return decoder.convert(bytes, isLast: isLast, into: &output)
        case .wide(let width, let order):
            func unit(at index: Int) -> UInt32 { order.number(from: bytes[index..<index + width]) }
            var index: Int = 0
            while index + width <= bytes.count {
                var scalar: Unicode.Scalar? = Unicode.Scalar(unit(at: index))
                if scalar == nil, width == 2 {
                    guard index + 4 <= bytes.count else { break }
                    scalar = Unicode.Scalar(high: unit(at: index), low: unit(at: index + 2))
                    if scalar != nil { index += 2 }
                }
                if let scalar { output.append(scalar) } else { output.append(invalidByte) }
                index += width
            }
            return index
        }
    }
}
