import FerryPush
import FoundationEssentials

/// The device tokens that the flags name.
enum TokenList {
    /// The tokens in order, without duplicates.
    static func tokens(_ arguments: Arguments) async throws -> [FerryDeviceToken] {
        guard arguments[.deviceToken] || arguments[.deviceTokens] else {
            throw Failure.usage("--token or --tokens is required")
        }
        var tokens: [FerryDeviceToken] = []
        for use in arguments.uses(of: .deviceToken, .deviceTokens) {
            guard use.flag == .deviceTokens else {
                tokens.append(try token(use.text, from: "--token"))
                continue
            }
            let source = Source(path: use.text, faultStatus: .usage)
            let lines: [URLList.Line] = entries(in: try await source.textData(upTo: URLList.maximumBytes))
            guard !lines.isEmpty else { throw Failure.usage("\(source.name.quoted) holds no token") }
            for line in lines {
                var place: String { "line \(line.number) of \(source.name.quoted)" }
                if let fault = line.fault, line.text.unicodeScalars.contains("\u{FFFD}") {
                    throw Failure.usage("The text in \(place) \(fault.words)", advice: fault.advice)
                }
                tokens.append(try token(line.text, from: place))
            }
        }
        var seen: Set<FerryDeviceToken> = []
        let distinct: [FerryDeviceToken] = tokens.filter { seen.insert($0).inserted }
        if distinct.count < tokens.count {
            Console.shared.warn(
                "\(tokens.count - distinct.count) of the tokens repeat earlier ones, and get no second push")
        }
        return distinct
    }

    /// The lines that hold something, without the heading and the empty columns that a spreadsheet adds.
    static func entries(in data: Data) -> [URLList.Line] {
        let rows: [URLList.Line] = URLList.rows(in: data).compactMap { row in
            var text: Substring = URLList.withoutComment(row.text[...]).drop { ",;".contains($0) }
            while let last = text.last, ",;".contains(last) { text.removeLast() }
            return text.isEmpty
                ? nil : URLList.Line(number: row.number, text: String(URLList.cleaned(text)), fault: row.fault)
        }
        let heading: String = rows.first?.text.lowercased().filter(\.isLetter) ?? ""
        return ["token", "tokens", "devicetoken", "devicetokens"].contains(heading) ? Array(rows.dropFirst()) : rows
    }

    private static func token(_ text: String, from place: @autoclosure () -> String) throws -> FerryDeviceToken {
        // With spaces removed, two tokens, or a token and a numeric column, would look like one long token.
        let words: [Substring] = text.split { $0.isWhitespace || "<>,;".contains($0) }
        guard words.count < 2 || words.allSatisfy({ $0.utf8.count < 64 }) else {
            throw Failure.usage(
                "There are several tokens or columns in \(place())",
                advice: "Give each token a line or a --token of its own")
        }
        do { return try FerryDeviceToken(text) } catch { throw Failure.usage("\(error)", advice: "Check \(place())") }
    }
}
