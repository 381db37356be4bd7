/// Formats untrusted input for error messages, so that it cannot inject control or invisible formatting characters into
/// a terminal or a log.
package enum Wording {
    /// The character at `index` in UTF-8 text: in quotes, or by number if it cannot be seen.
    package static func character(at index: Int, in bytes: UnsafeRawBufferPointer) -> String {
        guard let scalar = String(decoding: bytes[index...].prefix(4), as: UTF8.self).unicodeScalars.first else {
            return "the end"
        }
        if scalar == "'" { return "a single quote" }
        return isHidden(scalar) || scalar.properties.isWhitespace ? name(of: scalar) : "'\(scalar)'"
    }

    /// The text on one line, with control characters named and any long middle left out.
    package static func printable(_ text: String, limit: Int = 200) -> String {
        var scalars: [Unicode.Scalar] = Array(text.unicodeScalars.prefix(limit + 1))
        if scalars.count > limit { scalars = scalars.prefix(limit / 2) + ["…"] + text.unicodeScalars.suffix(limit / 2) }
        return scalars.map { isHidden($0) ? "<\(name(of: $0))>" : String($0) }.joined()
    }

    /// A message with its location after it, such as `… (line 2, column 7, at /items/0)`.
    package static func sentence(_ message: String, line: Int?, column: Int?, offset: Int? = nil, path: String)
        -> String
    {
        let parts: [String?] = [
            line.map { "line \($0)" }, column.map { "column \($0)" }, offset.map { "byte \($0)" },
            path.isEmpty ? nil : "at \(printable(path))",
        ]
        let place: String = parts.compactMap { $0 }.joined(separator: ", ")
        return place.isEmpty ? message : "\(message) (\(place))"
    }

    /// Why bytes could not be read as text.
    package static func invalidText(in encoding: String) -> String {
        "The text is not valid \(encoding)" + (encoding == "UTF-8" ? "; if it has another encoding, specify it" : "")
    }

    private static func isHidden(_ scalar: Unicode.Scalar) -> Bool {
        [.control, .format, .lineSeparator, .paragraphSeparator].contains(scalar.properties.generalCategory)
    }

    /// Such as `U+001B`.
    package static func name(of scalar: Unicode.Scalar) -> String {
        "U+" + scalar.value.padded(4, radix: 16, uppercase: true)
    }
}
