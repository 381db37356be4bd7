extension String {
    /// The text without control characters, so that it is safe on a terminal or in a log.
    package var printable: String {
        var result: String = ""
        for scalar in unicodeScalars {
            let reorders: Bool = (0x202A...0x202E).contains(scalar.value) || (0x2066...0x2069).contains(scalar.value)
            result.unicodeScalars.append(
                scalar.properties.generalCategory == .control || reorders ? "\u{FFFD}" : scalar)
        }
        return result
    }

    /// A peer's or user's text, shortened and in quotes, for an error message.
    package var quoted: String {
        let start = String(unicodeScalars.prefix(200))
        return "\"\(start.printable)\(start.utf8.count < utf8.count ? "…" : "")\""
    }
}
