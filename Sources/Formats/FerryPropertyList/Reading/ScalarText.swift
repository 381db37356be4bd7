import FerryJSON
import FerryPlatform

/// Reads the text of scalars, as XML and GNUstep's extensions write it.
enum ScalarText {
    /// Decimal, or hexadecimal after `0x`.
    static func integer(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        var digits: ArraySlice<UInt8> = trimmed(text)
        let isNegative: Bool = digits.first == .minus
        if isNegative || digits.first == .plus { digits.removeFirst() }
        let isHexadecimal: Bool = digits.starts(with: "0x".utf8) || digits.starts(with: "0X".utf8)
        if isHexadecimal { digits.removeFirst(2) }
        guard digits.first?.hexValue != nil,
            let magnitude = UInt64(String(decoding: digits, as: UTF8.self), radix: isHexadecimal ? 16 : 10)
        else { return nil }
        let value: Int128 = isNegative ? -Int128(magnitude) : Int128(magnitude)
        return FerryPropertyListValue.integerRange.contains(value) ? .integer(value) : nil
    }

    /// An infinity must be spelled out: a number that is merely too large is refused.
    static func real(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        guard !text.contains(0), let value = Double(String(decoding: trimmed(text), as: UTF8.self)),
            value.isFinite || !text.contains(where: \.isDigit)
        else { return nil }
        return .real(value)
    }

    /// Apple's DTD lets the smaller units be left out, as in `2026-03-01Z`.
    static func date(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        var text: ArraySlice<UInt8> = trimmed(text)
        if text.last == UInt8(ascii: "Z"), [5, 8, 11, 14, 17].contains(text.count) {
            text = text.dropLast() + "0000-01-01T00:00:00Z".utf8.dropFirst(text.count - 1)
        }
        return Timestamp.date(from: text).map(FerryPropertyListValue.date)
    }

    static func base64(_ text: ArraySlice<UInt8>) -> FerryPropertyListValue? {
        Data(base64Encoded: Data(text.filter { !$0.isBlank })).map(FerryPropertyListValue.data)
    }

    static func trimmed(_ text: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
        var text: ArraySlice<UInt8> = text.drop(while: \.isBlank)
        while text.last?.isBlank == true { text.removeLast() }
        return text
    }
}
