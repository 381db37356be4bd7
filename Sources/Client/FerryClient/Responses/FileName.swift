import FerryCore
import FerryPlatform

/// Finds a file name in what a server says, and makes it safe to use (RFC 6266 4.3).
package enum FileName {
    private static let maximumBytes: Int = 255

    /// - Parameter disposition: The value of `Content-Disposition`; nil for a name from the URL alone.
    package static func suggested(disposition: String?, url: URL) -> String {
        let parameters = ParameterizedValue(disposition ?? "")
        return parameters["filename*"].flatMap(extendedValue).flatMap(sanitized)
            ?? parameters["filename"].flatMap(sanitized) ?? lastSegment(of: url).flatMap(sanitized) ?? "download"
    }

    /// The name as one visible path component; nil if nothing is left of it.
    package static func sanitized(_ name: String) -> String? {
        if isPlain(name.utf8) { return name }
        let start: String.Index? = name.unicodeScalars.lastIndex { $0 == "/" || $0 == "\\" }
        let component: Substring.UnicodeScalarView =
            start.map { name.unicodeScalars[$0...].dropFirst() } ?? name.unicodeScalars[...]
        var scalars: ArraySlice<Unicode.Scalar> = Array(component.filter { !isUnsafe($0) }).drop(while: isTrimmed)
        while let last = scalars.last, isTrimmed(last) { scalars.removeLast() }
        return scalars.isEmpty ? nil : shortened(scalars)
    }

    /// Spares most names the look-ups in Unicode's tables.
    private static func isPlain(_ name: String.UTF8View) -> Bool {
        (1...maximumBytes).contains(name.count) && name.first != UInt8(ascii: ".") && name.last != UInt8(ascii: ".")
            && name.allSatisfy { $0 > 0x20 && $0 < 0x7F && $0 != UInt8(ascii: "/") && $0 != UInt8(ascii: "\\") }
    }

    private static func isUnsafe(_ scalar: Unicode.Scalar) -> Bool {
        [.control, .lineSeparator, .paragraphSeparator].contains(scalar.properties.generalCategory)
            || scalar.properties.isBidiControl || scalar == "\u{FEFF}"
    }

    private static func isTrimmed(_ scalar: Unicode.Scalar) -> Bool { scalar == "." || scalar.properties.isWhitespace }

    /// Cuts the stem, and keeps an extension of a plausible length.
    private static func shortened(_ scalars: ArraySlice<Unicode.Scalar>) -> String {
        let dot: Int = scalars.suffix(17).firstIndex(of: ".") ?? scalars.endIndex
        let suffix = String(String.UnicodeScalarView(scalars[dot...]))
        var room: Int = maximumBytes - suffix.utf8.count
        var stem: ArraySlice<Unicode.Scalar> = scalars[..<dot].prefix { scalar in
            room -= UTF8.width(scalar)
            return room >= 0
        }
        // The cut may leave a space or a dot at the end, and a download's journal accepts only a name that is final.
        while suffix.isEmpty, let last = stem.last, isTrimmed(last) { stem.removeLast() }
        return String(String.UnicodeScalarView(stem)) + suffix
    }

    /// Reads `charset'language'percent-encoded` (RFC 8187 3.2).
    private static func extendedValue(_ value: String) -> String? {
        let parts: [Substring.UTF8View] = value[...].utf8
            .split(separator: UInt8(ascii: "'"), maxSplits: 2, omittingEmptySubsequences: false)
        guard parts.count == 3 else { return nil }
        let decoder = TextDecoder(label: String(decoding: parts[0], as: UTF8.self))
        return try? PercentEncoding.decode(parts[2]).withUnsafeBytes { try decoder.text(of: $0) }
    }

    private static func lastSegment(of url: URL) -> String? {
        // The path of a `data:` URL is its content.
        let path: String = url.absoluteURL.path(percentEncoded: true)
        guard path.utf8.first == UInt8(ascii: "/"), let segment = path.utf8.split(separator: UInt8(ascii: "/")).last
        else { return nil }
        return PercentEncoding.decode(segment).withUnsafeBytes { String(fieldBytes: $0) }
    }
}
