extension UInt8 {
    /// The value of a hexadecimal digit of either case.
    @inlinable package var hexValue: UInt8? {
        if isDigit { return self - 0x30 }
        return (self | 0x20) &- 0x61 < 6 ? (self | 0x20) - 0x57 : nil
    }
}

extension Sequence<UInt8> {
    /// Two lowercase hexadecimal digits for each byte.
    @inlinable package var hexDigits: String {
        var text: [UInt8] = []
        text.reserveCapacity(2 * underestimatedCount)
        for byte in self { text.appendHexDigits(of: byte, uppercase: false) }
        return String(decoding: text, as: UTF8.self)
    }
}

package enum Hex {
    /// Reads pairs of hexadecimal digits of either case. Returns nil for an odd count or any other byte.
    package static func decode(_ text: some Sequence<UInt8>) -> [UInt8]? {
        var bytes: [UInt8] = []
        var digits = text.makeIterator()
        while let first = digits.next() {
            guard let high = first.hexValue, let low = digits.next()?.hexValue else { return nil }
            bytes.append(high << 4 | low)
        }
        return bytes
    }
}

extension [UInt8] {

    @inlinable
    mutating func appendHexDigits(of byte: UInt8, uppercase: Bool) {
        let digits: StaticString = uppercase ? "0123456789ABCDEF" : "0123456789abcdef"
        append(digits.utf8Start[Int(byte >> 4)])
        append(digits.utf8Start[Int(byte & 0x0F)])
    }
}
