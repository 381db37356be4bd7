import FerryPlatform

/// A JSON number as it was written, with every digit. Two are equal if their text is, so `1.0` is not `1`.
public struct FerryJSONNumber: Hashable, Sendable, LosslessStringConvertible {
    /// The number's text.
    public let description: String

    init(checked text: String) { description = text }

    /// Fails unless the text is exactly one number in JSON's grammar.
    public init?(_ text: String) {
        var copy: String = text
        let isNumber: Bool = copy.withUTF8 { bytes in
            var lexer = Lexer()
            lexer.isFinal = true
            guard let token = try? lexer.next(in: UnsafeRawBufferPointer(bytes)) else { return false }
            return token.kind.isNumber && token.start == 0 && token.end == bytes.count
        }
        guard isNumber else { return nil }
        description = text
    }

    /// The integer in decimal digits.
    public init(_ value: some BinaryInteger) { description = String(value) }

    /// The shortest text that reads back as `value`. Fails for an infinity or NaN, which JSON lacks.
    public init?(_ value: some BinaryFloatingPoint & LosslessStringConvertible) {
        guard value.isFinite else { return nil }
        let text: String = value.description
        description = text.hasSuffix(".0") ? String(text.dropLast(2)) : text
    }

    /// The number as an integer, or nil if it has a fraction or does not fit.
    public func integer<Number: FixedWidthInteger>(_ type: Number.Type = Int.self) -> Number? {
        withText { NumberText.integer($0, isPlain: false) }
    }

    /// The nearest `Double`, or nil if the number is too large for one.
    public var double: Double? { withText(NumberText.double) }

    /// The number as a `Decimal`, cut to its 38 digits. Nil if it is too large or too small for one.
    public var decimal: Decimal? {
        let (sign, digits, exponent): (String, String, Int) = withText(NumberText.parts)
        let kept: Substring = digits.prefix(38)
        let power: Int = exponent + digits.utf8.count - kept.utf8.count
        return (-128...127).contains(power) ? Decimal(string: "\(sign)\(kept)e\(power)") : nil
    }

    private func withText<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        var text: String = description
        return text.withUTF8 { body(UnsafeRawBufferPointer($0)) }
    }
}
