import FerryPlatform

/// A time as the server writes it: ISO 8601 with milliseconds, whatever a coder's strategy for dates.
struct WireTime: Codable {
    private static let format = Date.ISO8601FormatStyle(includingFractionalSeconds: true)

    let date: Date

    /// Adds half a millisecond, since the format truncates and a Double can lie just below the intended millisecond.
    var text: String { Self.format.format(date + 0.0005) }

    init(_ date: Date) { self.date = date }

    init?(text: String) {
        guard let date = try? Self.format.parse(text) else { return nil }
        self.date = date
    }

    /// Reads the form `Sun, 06 Nov 1994 08:49:37 GMT`. Foundation's parser for it is missing before macOS 26.
    init?(httpDate: String) {
        let months: [Substring] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(separator: " ")
        let words: [Substring] = httpDate.split(separator: " ")
        guard words.count == 6, let month = months.firstIndex(of: words[2]) else { return nil }
        self.init(text: "\(words[3])-\(month < 9 ? "0" : "")\(month + 1)-\(words[1])T\(words[4]).000Z")
    }

    init(from decoder: any Decoder) throws {
        let container: any SingleValueDecodingContainer = try decoder.singleValueContainer()
        guard let time = WireTime(text: try container.decode(String.self)) else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "Expected a time in ISO 8601")
        }
        self = time
    }

    func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }
}
