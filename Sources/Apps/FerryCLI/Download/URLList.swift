import Ferry
import FoundationEssentials

/// Parses a file of URLs, one per line, as saved by an editor or a spreadsheet.
enum URLList {
    struct Line: Equatable {
        /// Why a line cannot be used, in words that follow "Line 3 of the list".
        struct Fault: Equatable {
            let words: String
            let advice: String

            static let notUTF8 = Fault(words: "is not valid UTF-8", advice: "Save the list as UTF-8")
            static let notOneURL = Fault(
                words: "is not one URL", advice: "Write it as https://host/path, or start it with '#'")
        }

        let number: Int
        /// With U+FFFD for any invalid bytes.
        var text: String
        var fault: Fault?
        /// A delimiter that was read as part of the URL, although its use in every line suggests columns.
        var doubtfulDelimiter: Character?

        /// Stricter than a typed URL, so that a heading or a stray word is not looked up as a host.
        func url(in list: String) throws -> URL {
            // A path may contain a space, but a space followed by a scheme starts a second URL.
            let hasSecondURL: Bool = text.utf8.split(separator: UInt8(ascii: " ")).dropFirst().contains {
                URL.startsWithScheme(String(decoding: $0, as: UTF8.self))
            }
            if fault == nil, URLList.startsAsURL(text[...]), !hasSecondURL, let url = try? URL(typed: text) {
                return url
            }
            let fault: Fault = fault ?? .notOneURL
            // The error does not quote the line, which may contain a secret.
            throw Failure("Line \(number) of \(list.quoted) \(fault.words)", advice: fault.advice, status: .badURL)
        }
    }

    static let maximumBytes: Int = 256 << 20

    /// A line for each URL, which is taken from its column if the list was saved from a spreadsheet.
    static func lines(in data: Data) -> [Line] { URLTable.urls(in: rows(in: data)) }

    /// The lines that are neither blank nor start with `#`. Each is checked alone, so one bad byte spoils one line.
    static func rows(in data: Data) -> [Line] {
        var rows: [Line] = []
        var rest: ArraySlice<UInt8> = Array(data)[...]
        var number: Int = 0
        while !rest.isEmpty {
            let bytes: ArraySlice<UInt8> = rest.prefix { $0 != 0x0A && $0 != 0x0D }
            rest = rest[bytes.endIndex...]
            rest = rest.dropFirst(rest.starts(with: [0x0D, 0x0A]) ? 2 : 1)
            number += 1
            let text = String(decoding: bytes, as: UTF8.self)
            guard let first = trimmed(text[...]).first, first != "#" || isNumberedRow(text) else { continue }
            rows.append(Line(number: number, text: text, fault: text.utf8.elementsEqual(bytes) ? nil : .notUTF8))
        }
        return rows
    }

    /// Whether a line that starts with `#` is a spreadsheet's row, such as `#1001,https://…`, and not a comment.
    private static func isNumberedRow(_ text: String) -> Bool {
        text.prefixMatch(of: /#(?:\d|N\/A)[^,;\t]*[,;\t].*:\/\//) != nil
    }

    /// A value without a `#` comment after a space, or the quotes in which a spreadsheet or a mail program wraps it.
    static func cleaned(_ text: Substring) -> Substring {
        let text: Substring = withoutComment(text)
        guard text.utf8.count > 1, ["\"\"", "''", "<>", "“”"].contains(String(text.prefix(1) + text.suffix(1))) else {
            return text
        }
        let inside: Substring = text.dropFirst().dropLast()
        return text.first == "\"" && inside.contains("\"") ? text : trimmed(inside)
    }

    static func withoutComment(_ text: Substring) -> Substring {
        guard text.utf8.contains(UInt8(ascii: "#")) else { return trimmed(text) }
        let comment: String.Index? = text.indices.dropFirst().first {
            text[$0] == "#" && text[text.index(before: $0)].isWhitespace
        }
        return trimmed(text[..<(comment ?? text.endIndex)])
    }

    /// Whether it starts with a scheme, or with a host and then a path.
    static func startsAsURL(_ text: Substring) -> Bool {
        if URL.startsWithScheme(String(text)) { return true }
        let host: Substring = text.prefix { $0 != "/" }
        return host.endIndex < text.endIndex && host.contains { $0 == "." || $0 == ":" }
            && host.allSatisfy { $0.isLetter || $0.isNumber || ".-:[]".contains($0) }
    }

    /// Lists that were joined have a byte order mark in the middle, and those from DOS end in Control-Z.
    static func trimmed(_ text: Substring) -> Substring {
        let isBlank: (Character) -> Bool = { $0.isWhitespace || $0 == "\u{FEFF}" || $0 == "\u{200B}" || $0 == "\u{1A}" }
        var text: Substring = text.drop(while: isBlank)
        while let last = text.last, isBlank(last) { text.removeLast() }
        return text
    }
}
