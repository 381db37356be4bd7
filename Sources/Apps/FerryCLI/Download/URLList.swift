import Ferry
import FoundationEssentials

/// A file of URLs, one a line, as people save it.
enum URLList {
    struct Line: Equatable {
        let number: Int
        let text: String

        /// Stricter than a typed URL, so that a heading or a stray word is not looked up as a host.
        func url(in list: String) throws -> URL {
            let host: Substring = text.prefix { $0 != "/" }
            let startsWithHost: Bool =
                host.endIndex < text.endIndex && host.contains { $0 == "." || $0 == ":" }
                && host.allSatisfy { $0.isLetter || $0.isNumber || ".-:[]".contains($0) }
            // A space may be part of a path, but not what follows it here.
            let hasColumns: Bool =
                text.utf8.contains(UInt8(ascii: "\t"))
                || text.utf8.split(separator: UInt8(ascii: " ")).dropFirst().contains {
                    URL.startsWithScheme(String(decoding: $0, as: UTF8.self))
                }
            guard URL.startsWithScheme(text) || startsWithHost, !hasColumns, let url = try? URL(typed: text) else {
                // The line is not repeated, as it may hold a secret.
                throw Failure(
                    "Line \(number) of \(list.quoted) is not one URL",
                    advice: "Write it as https://host/path, or start it with '#'", status: .badURL)
            }
            return url
        }
    }

    static let maximumBytes: Int = 256 << 20

    /// The lines that say something. A `#` starts a comment at the start of a line, or after a space.
    static func lines(in data: Data) -> [Line] {
        let text: String = data.withUnsafeBytes { String(fieldBytes: $0) }
        return text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).enumerated().compactMap {
            var line: Substring = trimmed($1)
            if line.utf8.contains(UInt8(ascii: "#")) {
                let comment: String.Index? = line.indices.first { index in
                    line[index] == "#" && (index == line.startIndex || line[line.index(before: index)].isWhitespace)
                }
                line = trimmed(line[..<(comment ?? line.endIndex)])
            }
            // As a spreadsheet or a mail program wraps it.
            if line.utf8.count > 1, ["\"\"", "''", "<>"].contains(String(line.prefix(1) + line.suffix(1))) {
                line = trimmed(line.dropFirst().dropLast())
            }
            return line.isEmpty ? nil : Line(number: $0 + 1, text: String(line))
        }
    }

    /// Lists that were joined have a byte order mark in the middle, and those from DOS end in Control-Z.
    private static func trimmed(_ text: Substring) -> Substring {
        let isBlank: (Character) -> Bool = { $0.isWhitespace || $0 == "\u{FEFF}" || $0 == "\u{200B}" || $0 == "\u{1A}" }
        var text: Substring = text.drop(while: isBlank)
        while let last = text.last, isBlank(last) { text.removeLast() }
        return text
    }
}
