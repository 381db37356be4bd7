typealias Bytes = UnsafeBufferPointer<UInt8>

extension UInt8 {
    static var lineFeed: UInt8 { 0x0A }
    static var carriageReturn: UInt8 { 0x0D }
    static var lessThan: UInt8 { 0x3C }
    static var greaterThan: UInt8 { 0x3E }

    var isXMLSpace: Bool { isBlank }
    var isQuote: Bool { self == 0x22 || self == 0x27 }
}

// The character classes of XML 1.0, sections 2.2 and 2.3, without the colon.
extension Unicode.Scalar {
    var isXMLSpace: Bool { isASCII && UInt8(value).isXMLSpace }
    var isDigit: Bool { isASCII && UInt8(value).isDigit }
    var digitValue: Int? { isDigit ? Int(value) - 0x30 : nil }
    var isXMLCharacter: Bool { value < 0x20 ? isXMLSpace : value != 0xFFFE && value != 0xFFFF }

    var isNameStart: Bool {
        switch value {
        case 0x61...0x7A, 0x41...0x5A, 0x5F, 0xC0...0xD6, 0xD8...0xF6, 0xF8...0x2FF, 0x370...0x37D, 0x37F...0x1FFF,
            0x200C...0x200D, 0x2070...0x218F, 0x2C00...0x2FEF, 0x3001...0xD7FF, 0xF900...0xFDCF, 0xFDF0...0xFFFD,
            0x10000...0xEFFFF:
            true
        default: false
        }
    }

    var isNamePart: Bool {
        switch value {
        case 0x2D, 0x2E, 0x30...0x39, 0xB7, 0x300...0x36F, 0x203F...0x2040: true
        default: isNameStart
        }
    }
}

extension String {
    init(utf8 bytes: some Collection<UInt8>) { self.init(decoding: bytes, as: UTF8.self) }

    init(scalars: some Sequence<Unicode.Scalar>) { self.init(UnicodeScalarView(scalars)) }

    /// Equality of code points. `==` also accepts canonical equivalents, which XML treats as different.
    func isSame(as other: String) -> Bool {
        utf8.count == other.utf8.count && withBytes { left in other.withBytes { left.elementsEqual($0) } }
    }

    func withBytes<Result>(_ body: (Bytes) throws -> Result) rethrows -> Result {
        var copy: String = self
        return try copy.withUTF8(body)
    }

    var isNCName: Bool { unicodeScalars.first?.isNameStart == true && unicodeScalars.allSatisfy(\.isNamePart) }

    var trimmingXMLSpace: String {
        guard utf8.first?.isXMLSpace == true || utf8.last?.isXMLSpace == true else { return self }
        return withBytes { bytes in
            guard let last = bytes.lastIndex(where: { !$0.isXMLSpace }) else { return "" }
            return String(utf8: bytes[...last].drop(while: \.isXMLSpace))
        }
    }

    var collapsingXMLSpace: String {
        withBytes { bytes in
            var result: [UInt8] = []
            for byte: UInt8 in bytes where !byte.isXMLSpace || result.last.map({ $0 != 0x20 }) == true {
                result.append(byte.isXMLSpace ? 0x20 : byte)
            }
            return String(utf8: result.last == 0x20 ? result.dropLast() : result[...])
        }
    }

    /// The start of a text from the input, on one line and without control characters, for an error message.
    func excerpt(_ length: Int = 40) -> String {
        let start: Substring.UnicodeScalarView = unicodeScalars.prefix(length)
        let shown = String(scalars: start.map { $0.properties.generalCategory == .control ? " " : $0 })
        return start.endIndex == endIndex ? shown : shown + "…"
    }
}
