/// Finds whom a message mentions: an `@` and then a member's name, which may have spaces.
enum Mentions {
    /// Bounds the work for a text that is all `@`.
    private static let maximumSigns: Int = 100

    /// - Parameter members: Their ids, by the key of their name.
    /// - Returns: Their ids in rising order. Where several names fit after one `@`, the longest counts.
    static func find(in text: String, among members: [String: [Int]]) -> [Int] {
        let longest: Int = members.keys.lazy.map(\.unicodeScalars.count).max() ?? 0
        var found: Set<Int> = []
        var signCount: Int = 0
        for line in linesOutsideCode(of: text) where line.utf8.contains(UInt8(ascii: "@")) {
            let scalars: [Unicode.Scalar] = Array(Name.key(for: String(line)).unicodeScalars)
            // An @ inside a word belongs to an email address.
            for sign in scalars.indices where scalars[sign] == "@" && (sign == 0 || !scalars[sign - 1].isInWord) {
                signCount += 1
                guard signCount <= maximumSigns else { return found.sorted() }
                for end in stride(from: min(scalars.count, sign + 1 + longest), to: sign + 1, by: -1) {
                    guard end == scalars.count || !scalars[end].isInWord,
                        let ids = members[String(String.UnicodeScalarView(scalars[sign + 1..<end]))]
                    else { continue }
                    found.formUnion(ids)
                    break
                }
            }
        }
        return found.sorted()
    }

    /// Code is the text between two backticks, a rule that also covers blocks fenced by three.
    private static func linesOutsideCode(of text: String) -> [Substring] {
        let parts: [Substring] = text.split(separator: "`", omittingEmptySubsequences: false)
        return parts.indices.filter { $0.isMultiple(of: 2) || $0 == parts.count - 1 }
            .flatMap { parts[$0].split(whereSeparator: \.isNewline) }
    }
}
