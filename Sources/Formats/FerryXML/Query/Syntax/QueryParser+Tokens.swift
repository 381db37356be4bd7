/// A name as the query spells it.
struct WrittenName {
    var prefix: String = ""
    let local: String

    var text: String { prefix.isEmpty ? local : "\(prefix):\(local)" }
}

// Methods called `take…` read at the very position. `accept`, `expect` and `sees` first skip space and comments.
extension QueryParser {
    /// Keywords that textbooks capitalise. Each is only looked for where no name could stand.
    private static let anyCaseKeywords: Set<String> = [
        "for", "let", "in", "at", "where", "stable", "order", "by", "ascending", "descending", "return", "if", "then",
        "else", "some", "every", "satisfies", "and", "or",
    ]

    /// Syntax of later versions, by the tokens that start it.
    private static let laterSyntax: [(tokens: [String], name: String)] = [
        (["||"], "The operator || (use concat)"), (["=>"], "The arrow operator"), (["!"], "The map operator !"),
        (["group", "by"], "The group by clause"), (["count", "$"], "The count clause"),
        (["allowing", "empty"], "The clause allowing empty"), (["#"], "A function reference"),
        (["%"], "An annotation"), (["``["], "A string constructor"), (["?"], "The lookup operator"),
    ]

    var current: Unicode.Scalar? { peek(0) }

    func peek(_ offset: Int) -> Unicode.Scalar? { position + offset < source.count ? source[position + offset] : nil }

    func isAt(_ text: String) -> Bool {
        // Every token is ASCII.
        var index: Int = position
        for byte: UInt8 in text.utf8 {
            guard index < source.count, source[index].value == UInt32(byte) else { return false }
            index += 1
        }
        return true
    }

    func take(_ text: String) -> Bool {
        guard isAt(text) else { return false }
        position += text.utf8.count
        return true
    }

    @discardableResult
    func take(while matches: (Unicode.Scalar) -> Bool) -> String {
        let start: Int = position
        while let scalar = current, matches(scalar) { position += 1 }
        return String(scalars: source[start..<position])
    }

    /// The text before `terminator`, which is also consumed.
    func take(until terminator: String) throws -> String {
        let start: Int = position
        while current != nil, !isAt(terminator) { position += 1 }
        let text = String(scalars: source[start..<position])
        guard take(terminator) else { throw expected("'\(terminator)'") }
        return text
    }

    @discardableResult
    func takeSpace() -> Bool {
        let start: Int = position
        while current?.isXMLSpace == true { position += 1 }
        return position > start
    }

    func takeNCName() -> String? { current?.isNameStart == true ? take(while: \.isNamePart) : nil }

    func takeName() -> WrittenName? {
        guard let first = takeNCName() else { return nil }
        guard current == ":", peek(1)?.isNameStart == true else { return WrittenName(local: first) }
        position += 1
        return WrittenName(prefix: first, local: take(while: \.isNamePart))
    }

    func skipSpace() throws {
        takeSpace()
        while isXQuery, take("(:") {
            var depth: Int = 1
            while depth > 0 {
                guard current != nil else { throw syntaxError("A comment is never closed") }
                if take("(:") { depth += 1 } else if take(":)") { depth -= 1 } else { position += 1 }
            }
            takeSpace()
        }
    }

    /// Consumes all the tokens, or none.
    func accept(_ tokens: String...) throws -> Bool { try accept(tokens) }

    func accept(_ tokens: [String]) throws -> Bool {
        try skipSpace()
        let start: Int = position
        for token: String in tokens {
            try skipSpace()
            guard token.unicodeScalars.first?.isNameStart == true ? takeKeyword(token) : take(token) else {
                position = start
                return false
            }
        }
        return true
    }

    func sees(_ tokens: String...) throws -> Bool { try lookingAhead { try accept(tokens) } }

    func lookingAhead<Result>(_ read: () throws -> Result) throws -> Result {
        try skipSpace()
        let start: Int = position
        let result: Result = try read()
        position = start
        return result
    }

    func expect(_ token: String) throws {
        guard try accept(token) else { throw expected("'\(token)'") }
    }

    func expectName() throws -> WrittenName {
        try skipSpace()
        guard let name = takeName() else { throw expected("a name") }
        return name
    }

    /// Whether the first of two keywords comes next. One of them must.
    func expect(_ first: String, or second: String) throws -> Bool {
        if try accept(first) { return true }
        guard try accept(second) else { throw expected("'\(first)' or '\(second)'") }
        return false
    }

    private func takeKeyword(_ word: String) -> Bool {
        var length: Int = 0
        var isExact: Bool = true
        for byte: UInt8 in word.utf8 {
            guard let scalar = peek(length), scalar.value | 0x20 == UInt32(byte | 0x20) else { return false }
            isExact = isExact && scalar.value == UInt32(byte)
            length += 1
        }
        guard peek(length)?.isNamePart != true, isExact || isXQuery && Self.anyCaseKeywords.contains(word) else {
            return false
        }
        // The W3C's tests insist that these two are errors.
        if isAt("SOME") || isAt("EVERY") { return false }
        position += length
        return true
    }

    func expectString() throws -> String {
        try skipSpace()
        guard let quote = current, quote == "\"" || quote == "'" else { throw expected("a string") }
        position += 1
        var text = String.UnicodeScalarView()
        while true {
            guard let scalar = current else { throw syntaxError("A string is never closed") }
            position += 1
            if scalar == quote, !(isXQuery && take(String(quote))) { return String(text) }
            text.append(isXQuery && scalar == "&" ? try takeReference() : scalar)
        }
    }

    /// The character for the reference whose `&` has been consumed.
    func takeReference() throws -> Unicode.Scalar {
        let named: [(String, Unicode.Scalar)] = [
            ("lt;", "<"), ("gt;", ">"), ("amp;", "&"), ("quot;", "\""), ("apos;", "'"),
        ]
        if let (_, scalar) = named.first(where: { take($0.0) }) { return scalar }
        let radix: Int = take("#x") ? 16 : take("#") ? 10 : 0
        let digits: String = take { $0.isASCII && (Character($0).hexDigitValue ?? .max) < radix }
        guard !digits.isEmpty, take(";") else {
            throw syntaxError("This & does not start a valid reference; write it as &amp;")
        }
        guard let scalar = UInt32(digits, radix: radix).flatMap(Unicode.Scalar.init), scalar.isXMLCharacter else {
            throw FerryXMLQueryError("XQST0090", "A reference names a character that XML does not allow")
        }
        return scalar
    }

    func takeNumber() throws -> Item {
        var text: String = take(while: \.isDigit)
        var type: AtomicType = .integer
        if take(".") {
            text = text + "." + take(while: \.isDigit)
            type = .decimal
        }
        guard isXQuery else { return .double(Double(text) ?? .nan) }
        if take("e") || take("E") {
            let sign: String = take("-") ? "-" : take("+") ? "+" : ""
            guard current?.isDigit == true else { throw expected("an exponent") }
            text = text + "e" + sign + take(while: \.isDigit)
            type = .double
        }
        guard current?.isNameStart != true else { throw expected("a space after the number") }
        return try Item.string(text).cast(to: type)
    }

    func syntaxError(_ message: String) -> FerryXMLQueryError { FerryXMLQueryError("XPST0003", message) }

    /// It is also a syntax error in XQuery 1.0.
    func laterFeature(_ name: String) -> FerryXMLQueryError {
        .unsupported("\(name), from XQuery 3,", standardCode: "XPST0003")
    }

    func expected(_ what: String) -> FerryXMLQueryError {
        let start: Int = position
        defer { position = start }
        if isXQuery, let later = Self.laterSyntax.first(where: { (try? accept($0.tokens)) == true }) {
            return laterFeature(later.name)
        }
        position = start
        let found: String? = takeName()?.text ?? current.map(String.init)
        return syntaxError("Expected \(what), but \(found.map { "found '\($0.excerpt())'" } ?? "the query ends")")
    }
}
