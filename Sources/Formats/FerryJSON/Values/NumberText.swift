/// Converts the text of a number that is known to follow JSON's grammar.
enum NumberText {
    /// Nil unless the number is whole and in range. `1.0` and `1e3` are whole, and no digit is lost on the way.
    @inline(__always)
    static func integer<Number: FixedWidthInteger>(_ text: UnsafeRawBufferPointer, isPlain: Bool) -> Number? {
        guard isPlain, text.count <= 18 else { return wholeDigits(of: text).flatMap { Number($0) } }
        let isNegative: Bool = text[0] == .minus
        var value: Int64 = 0
        for index in (isNegative ? 1 : 0)..<text.count { value = value &* 10 &+ Int64(text[index] & 0x0F) }
        return Number(exactly: isNegative ? 0 &- value : value)
    }

    /// The nearest `Double`, or nil if the number is too large for one.
    static func double(_ text: UnsafeRawBufferPointer) -> Double? {
        // Up to 15 digits and a power of ten up to 10¹⁵ are both exact, so that one division rounds correctly.
        guard text.count <= 16 else { return floatingPoint(text) }
        let isNegative: Bool = text[0] == .minus
        var (digits, scale, step): (Int, Int, Int) = (0, 1, 1)
        for index in (isNegative ? 1 : 0)..<text.count {
            if text[index].isDigit {
                digits = digits &* 10 &+ Int(text[index] & 0x0F)
                scale = scale &* step
            } else if text[index] == .period {
                step = 10
            } else {
                return floatingPoint(text)
            }
        }
        return (isNegative ? -1 : 1) * Double(digits) / Double(scale)
    }

    static func floatingPoint<Number: BinaryFloatingPoint & LosslessStringConvertible>(_ text: UnsafeRawBufferPointer)
        -> Number?
    {
        Number(String(decoding: text, as: UTF8.self)).flatMap { $0.isFinite ? $0 : nil }
    }

    /// The sign, the digits without outer zeros, and the power of ten by which to multiply them.
    static func parts(of text: UnsafeRawBufferPointer) -> (sign: String, digits: String, exponent: Int) {
        let mantissa: Slice<UnsafeRawBufferPointer> = text.prefix { $0 | 0x20 != UInt8(ascii: "e") }
        let suffix: Slice<UnsafeRawBufferPointer> = text[mantissa.endIndex...]
        var exponent: Int = suffix.reduce(0) { $1.isDigit ? min($0 * 10 + Int($1 & 0x0F), 1 << 40) : $0 }
        if suffix.contains(.minus) { exponent.negate() }
        exponent -= mantissa.drop { $0 != .period }.dropFirst().count
        var digits: ArraySlice<UInt8> = mantissa.filter(\.isDigit).drop { $0 == .digitZero }
        while digits.last == .digitZero {
            digits.removeLast()
            exponent += 1
        }
        return digits.isEmpty
            ? ("", "0", 0) : (text[0] == .minus ? "-" : "", String(decoding: digits, as: UTF8.self), exponent)
    }

    private static func wholeDigits(of text: UnsafeRawBufferPointer) -> String? {
        let (sign, digits, exponent): (String, String, Int) = parts(of: text)
        // No integer type has more than 39 digits.
        guard exponent >= 0, digits.utf8.count + exponent <= 39 else { return nil }
        return sign + digits + String(repeating: "0", count: exponent)
    }
}
