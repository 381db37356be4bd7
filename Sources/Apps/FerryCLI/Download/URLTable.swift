import Ferry
import FoundationEssentials

/// Finds the URLs in a list that may have been saved from a spreadsheet.
///
/// Commas and semicolons are legal in URLs, so they count as column separators only when there is evidence for that. An
/// ambiguous line is rejected rather than guessed at.
///
/// - The delimiter comes from a first line such as `sep=;`, or from the header row. Otherwise a line is split only
///   where the list clearly has columns, as with `a.jpg,Ann`, quotes or empty cells.
/// - Title and header rows are skipped. A first cell such as `#1001` or `#N/A` is data, not a comment.
/// - If every line is ambiguous, like `/get/1,one.pdf`, each is used whole, with a warning.
enum URLTable {
    typealias Line = URLList.Line

    /// What the commas or the semicolons in a line are.
    private enum Verdict {
        case absent
        case partOfURL
        case columns
        case unclear
    }

    private static let delimiters: [Character] = ["\t", ";", ","]

    static func urls(in lines: [Line]) -> [Line] {
        var rows: ArraySlice<Line> = lines[...]
        var delimiter: Character?
        if let first = rows.first.map({ $0.text.filter { $0 != "\"" } }), first.count >= 5,
            first.lowercased().hasPrefix("sep=")
        {
            delimiter = first.dropFirst(4).first
            rows.removeFirst()
        }
        let isEmpty: (Line) -> Bool = { $0.text.allSatisfy { $0.isWhitespace || ",;".contains($0) } }
        rows.removeAll(where: isEmpty)
        var header: [Substring] = []
        // A title may stand above the header. The last row that could be the header is the one next to the data.
        let heading: ArraySlice<Line> = rows.prefix(10).prefix {
            !$0.text.contains("://") && !URLList.startsAsURL($0.text[...])
        }
        for index in heading.indices.reversed() where index + 1 < rows.endIndex {
            guard let found = self.header(rows[index].text, before: rows[index + 1].text, delimiter: delimiter) else {
                continue
            }
            header = found.names
            delimiter = found.delimiter
            rows = rows[(index + 1)...]
            break
        }
        if let delimiter { return table(rows, delimiter: delimiter, header: header) }

        return list(rows)
    }

    /// The names in a row that has no URL, and that names the column of URLs or is as wide as the next row.
    private static func header(_ text: String, before next: String, delimiter known: Character?)
        -> (names: [Substring], delimiter: Character?)?
    {

        let delimiter: Character? = known ?? delimiters.first(where: text.contains)
        guard let names = cells(of: text.lowercased()[...], delimiter: delimiter ?? ","),
            !names.contains(where: URLList.startsAsURL)
        else { return nil }
        let width: Int? = cells(of: next[...], delimiter: delimiter ?? ",")?.count
        let isHeader: Bool =
            names.contains(where: namesURLs)
            || names.count > 1 && names.count == width && !text.contains("/") && !names.contains(where: isHostName)
        return isHeader ? (names, delimiter) : nil
    }

    private static func isHostName(_ text: Substring) -> Bool { !text.contains(" ") && endsInExtension(text) }

    private static func namesURLs(_ name: Substring) -> Bool {
        let last: Substring = name.split { !$0.isLetter }.last ?? ""
        return !name.contains { "./:".contains($0) }
            && ["url", "urls", "uri", "link", "links", "href", "address"].contains(last)
    }

    private static func table(_ lines: ArraySlice<Line>, delimiter: Character, header: [Substring]) -> [Line] {
        var rest: ArraySlice<Line> = lines
        var urls: [Line] = []
        while var row = rest.popFirst() {
            var found: [Substring]? = cells(of: row.text[...], delimiter: delimiter)
            // A quoted cell may hold line breaks.
            if found == nil,
                let end = rest.prefix(100).firstIndex(where: { !$0.text.count { $0 == "\"" }.isMultiple(of: 2) })
            {
                let joined: String = ([row] + rest[...end]).map(\.text).joined(separator: "\n")
                found = cells(of: joined[...], delimiter: delimiter)
                if found != nil { rest = rest[end...].dropFirst() }
            }
            guard found?.allSatisfy(\.isEmpty) != true else { continue }
            if let found, !header.isEmpty, found.dropFirst(header.count).contains(where: { !$0.isEmpty }) {
                row.fault = Line.Fault(
                    words: "has more columns than the header",
                    advice: "Put a URL that holds \(String(delimiter).quoted) in double quotes")
            } else {
                pick(from: found ?? [], header: header, for: &row)
            }
            urls.append(row)
        }
        return urls
    }

    /// Sets `line` to the only cell that is a URL. If there are several, it uses the one column whose header names
    /// URLs.
    private static func pick(from cells: [Substring], header: [Substring], for line: inout Line) {
        var found: [Int] = cells.indices.filter { URL.startsWithScheme(String(cells[$0])) }
        if found.isEmpty { found = cells.indices.filter { URLList.startsAsURL(cells[$0]) } }
        let named: [Int] = header.indices.filter { namesURLs(header[$0]) }
        let isNamedCellEmpty: Bool = named.first.map { cells.dropFirst($0).first?.isEmpty ?? true } ?? false
        if named.count == 1, found.count > 1 || isNamedCellEmpty { found = found.filter(named.contains) }
        guard found.count == 1, !cells[found[0]].contains(where: \.isNewline) else {
            line.fault =
                found.count > 1
                ? Line.Fault(
                    words: "is not one URL, but several", advice: "Put each on its own line, or name one column URL")
                : .notOneURL
            return
        }
        keep(cells[found[0]], in: &line)
    }

    /// Invalid bytes in another column or in a comment do no harm.
    private static func keep(_ url: Substring, in line: inout Line) {
        if !url.unicodeScalars.contains("\u{FFFD}") { line.fault = nil }
        line.text = String(url)
    }

    /// Reads lines for which neither `sep=` nor a header gives the delimiter.
    private static func list(_ lines: ArraySlice<Line>) -> [Line] {
        let texts: [Substring] = lines.map { URLList.withoutComment($0.text[...]) }
        var verdicts: [[Verdict]] = delimiters.map { delimiter in texts.map { verdict(on: $0, delimiter: delimiter) } }
        // A spreadsheet writes the same number of cells in every row.
        for (kind, delimiter) in delimiters.enumerated() where verdicts[kind].contains(.columns) {
            guard Set(texts.lazy.compactMap { cells(of: $0, delimiter: delimiter)?.count }).count == 1 else { continue }
            guard verdicts[kind].contains(.partOfURL) else { return table(lines, delimiter: delimiter, header: []) }
            verdicts[kind] = verdicts[kind].map { $0 == .partOfURL ? .unclear : $0 }
        }
        let isPlainList: [Bool] = verdicts.map { column in
            !column.contains(.columns) && zip(texts, column).contains { $1 == .absent && URLList.startsAsURL($0) }
        }
        let doubtful: Character? = zip(delimiters, verdicts).first { delimiter, column in
            column.count > 1 && column.allSatisfy { $0 == .partOfURL } && areLikeRows(texts, delimiter: delimiter)
        }?.0
        return zip(texts.indices, lines).map { index, line in
            var line: Line = line
            line.doubtfulDelimiter = doubtful
            let text: Substring = texts[index]
            if let kind = verdicts.firstIndex(where: { $0[index] == .columns }) {
                pick(from: cells(of: text, delimiter: delimiters[kind]) ?? [], header: [], for: &line)
            } else if let kind = verdicts.indices.first(where: {
                verdicts[$0][index] == .unclear && (!isPlainList[$0] || hasWord(in: text, after: delimiters[$0]))
            }) {
                line.fault = Line.Fault(
                    words: "has a '\(delimiters[kind])' that may end the URL or be part of it",
                    advice:
                        "Put the URL in double quotes, or if the list has columns, add the first line sep=\(delimiters[kind])"
                )
            } else {
                keep(URLList.cleaned(text), in: &line)
            }
            return line
        }
    }

    /// Whether lines that each look like one URL could equally be table rows, such as `…/get/1,one.pdf`.
    private static func areLikeRows(_ texts: [Substring], delimiter: Character) -> Bool {
        let rows: [[Substring]] = texts.compactMap { cells(of: $0, delimiter: delimiter) }
        return Set(rows.map(\.count)).count == 1
            && rows.allSatisfy { $0.count > 1 && $0.last?.contains { "/=".contains($0) } == false }
    }

    private static func verdict(on text: Substring, delimiter: Character) -> Verdict {
        guard text.utf8.contains(delimiter.asciiValue ?? 0) else { return .absent }
        guard URLList.cleaned(text) == text || delimiter == "\t" else { return .partOfURL }
        guard let cells = cells(of: text, delimiter: delimiter) else { return .unclear }
        guard cells.count > 1, let first = cells.first, let last = cells.last else { return .partOfURL }
        let others: ArraySlice<Substring> = cells.dropFirst()
        let isQuoted: Bool = text.first == "\"" || text.contains("\(delimiter)\"")
        if delimiter == "\t" || isQuoted || !URLList.startsAsURL(first) || others.allSatisfy(\.isEmpty) {
            return .columns
        }
        if others.contains(where: { URL.startsWithScheme(String($0)) }) { return .unclear }
        // A name or a Base64 digest follows.
        if !first.contains("?"), last.hasSuffix("=") || !endsInExtension(first) && hasWord(in: text, after: delimiter) {
            return .unclear
        }
        // Parameters, as in `;jsessionid=1` and `?ids=1,2&page=3`.
        if last.contains("="), !last.contains(" ") { return .partOfURL }
        if first.contains("?") {
            // A list of like items, as in `?ids=1,2` and `?fields=name,email`.
            let items: [Substring] = [first.split(separator: "=").last ?? ""] + others
            let isList: Bool =
                items.allSatisfy { Double($0) != nil }
                || items.allSatisfy { $0.first?.isLowercase == true && !$0.contains { " @.".contains($0) } }
            return isList ? .partOfURL : .unclear
        }
        if endsInExtension(first) {
            return cells[1].isEmpty || hasWord(in: text, after: delimiter) ? .columns : .unclear
        }
        // The path continues, as in `/w_100,h_50/a.jpg`, `/Paris,_Texas` and `/@52.1,4.3,12z`.
        let continuesURL: Bool =
            endsInExtension(last) && !last.contains("@") || last.contains("/") && last.contains(where: \.isLetter)
        return continuesURL || cells[1].first == "_" || first.contains("/@") ? .partOfURL : .unclear
    }

    /// Whether a capital or a space follows the first delimiter, as it does where a name or a title comes next.
    private static func hasWord(in text: Substring, after delimiter: Character) -> Bool {
        text.drop { $0 != delimiter }.dropFirst().first.map { $0.isUppercase || $0 == " " || !$0.isASCII } == true
    }

    private static func endsInExtension(_ text: Substring) -> Bool {
        guard let dot = text.lastIndex(of: ".") else { return false }
        let suffix: Substring = text[dot...].dropFirst()
        return (2...5).contains(suffix.count) && suffix.contains(where: \.isLetter)
            && suffix.allSatisfy { $0.isLetter || $0.isNumber }
    }

    /// The cells of a row as RFC 4180 quotes them, or nil if a quote is not closed.
    static func cells(of row: Substring, delimiter: Character) -> [Substring]? {
        var cells: [Substring] = []
        var rest: Substring = row
        repeat {
            var quoted: Substring?
            if rest.drop(while: { $0 == " " }).first == "\"" {
                rest = rest.drop { $0 == " " }
                var parts: [Substring] = []
                while rest.first == "\"" {
                    guard let end = rest.dropFirst().firstIndex(of: "\"") else { return nil }
                    parts.append(rest[..<end].dropFirst())
                    rest = rest[end...].dropFirst()
                }
                quoted = parts.joined(separator: "\"")[...]
            }
            let plain: Substring = rest.prefix { $0 != delimiter }
            rest = rest[plain.endIndex...]
            let tail: Substring = URLList.withoutComment(plain)
            cells.append(quoted.map { URLList.trimmed($0 + (tail.first == "#" ? "" : tail)) } ?? URLList.cleaned(plain))
        } while rest.popFirst() != nil
        return cells
    }
}
