// Strings are sequences of code points here, not of Swift's characters.
extension BuiltIn {
    static let strings: [BuiltIn] = [
        BuiltIn("string", [.optionalItem], .contextDefault, xpath: true) {
            [.string(try $0[0].first.map($0.evaluator.text) ?? "")]
        },
        BuiltIn("concat", [.optionalValue, .optionalValue], .repeatedLast, xpath: true) {
            [.string($0.arguments.indices.map($0.string).joined())]
        },
        BuiltIn("string-join", [.many(.string), .one(.string)]) {
            try $0.evaluator.charge(bytes: $0[0].count * $0.string(1).utf8.count)
            return [.string($0[0].map { $0.text() }.joined(separator: $0.string(1)))]
        },
        BuiltIn("string-length", [.text], .contextTextDefault, xpath: true) {
            $0.number($0.string(0).unicodeScalars.count)
        },
        BuiltIn("normalize-space", [.text], .contextTextDefault, xpath: true) {
            [.string(try $0.scanned(0).collapsingXMLSpace)]
        },
        BuiltIn("upper-case", [.text]) { [.string(try $0.scanned(0).uppercased())] },
        BuiltIn("lower-case", [.text]) { [.string(try $0.scanned(0).lowercased())] },
        BuiltIn("contains", [.text, .text], .collation, xpath: true) { [.boolean($0.match != nil)] },
        BuiltIn("starts-with", [.text, .text], .collation, xpath: true) {
            [.boolean($0.string(0).utf8.starts(with: $0.string(1).utf8))]
        },
        BuiltIn("ends-with", [.text, .text], .collation) {
            [.boolean($0.string(0).utf8.reversed().starts(with: $0.string(1).utf8.reversed()))]
        },
        BuiltIn("substring-before", [.text, .text], .collation, xpath: true) {
            [.string(String(utf8: $0.string(0).utf8.prefix($0.match ?? 0)))]
        },
        BuiltIn("substring-after", [.text, .text], .collation, xpath: true) {
            guard let start = $0.match else { return [.string("")] }
            return [.string(String(utf8: $0.string(0).utf8.dropFirst(start + $0.string(1).utf8.count)))]
        },
        BuiltIn("substring", [.text, .one(.double), .one(.double)], .optionalLast, xpath: true) {
            let scalars: String.UnicodeScalarView = $0.string(0).unicodeScalars
            let range: Range<Int> = $0.selection(among: $0.string(0).utf8.count)
            return [.string(String(scalars.dropFirst(range.lowerBound).prefix(range.count)))]
        },
        BuiltIn("translate", [.text, .one(.string), .one(.string)], xpath: true, body: translate),
        BuiltIn("compare", [.text, .text], .collation) {
            guard let left = $0[0].first, let right = $0[1].first else { return [] }
            let ordering = try Ordering(comparing: left, right)
            return [.integer(ordering == .less ? -1 : ordering == .equal ? 0 : 1)]
        },
        BuiltIn("codepoint-equal", [.text, .text]) {
            $0[0].isEmpty || $0[1].isEmpty ? [] : [.boolean($0.string(0).isSame(as: $0.string(1)))]
        },
        BuiltIn("default-collation", []) { _ in [.string(QueryParser.codePointCollation)] },
        BuiltIn("string-to-codepoints", [.text]) {
            try $0.evaluator.charge(items: $0.string(0).unicodeScalars.count)
            return $0.string(0).unicodeScalars.map { .integer(Int($0.value)) }
        },
        BuiltIn("codepoints-to-string", [.many(.integer)]) { [.string(String(scalars: try $0[0].map(character)))] },
        BuiltIn("encode-for-uri", [.text]) {
            [.string(PercentEncoding.encode(try $0.scanned(0).utf8, allowing: PercentEncoding.unreserved))]
        },
    ]

    private static func translate(_ call: Call) throws -> [Item] {
        var replacements: String.UnicodeScalarView.Iterator = try call.scanned(2).unicodeScalars.makeIterator()
        let table: [Unicode.Scalar: Unicode.Scalar?] = Dictionary(
            try call.scanned(1).unicodeScalars.map { ($0, replacements.next()) }
        ) { first, _ in first }
        return [.string(String(scalars: try call.scanned(0).unicodeScalars.lazy.compactMap { table[$0] ?? $0 }))]
    }

    private static func character(_ item: Item) throws -> Unicode.Scalar {
        guard let scalar = item.asDouble.flatMap(UInt32.init(exactly:)).flatMap(Unicode.Scalar.init),
            scalar.isXMLCharacter
        else { throw FerryXMLQueryError("FOCH0001", "\(item.text()) is not a character that XML allows") }
        return scalar
    }

}

extension Call {
    /// The byte offset of the second argument in the first.
    fileprivate var match: Int? { string(0).withBytes { $0.find(string(1)) } }

    /// A string that will be worked through character by character, which costs more than copying it.
    func scanned(_ index: Int) throws -> String {
        try evaluator.charge(string(index).utf8.count)
        return string(index)
    }
}
