import FerryCore
import FerryPlatform

/// A `machine` or `default` of a `.netrc` file.
struct NetrcEntry: Equatable, Sendable {
    /// Nil for `default`.
    var machine: String?
    var login: String?
    var password: String?

    func names(_ host: String) -> Bool {
        guard let machine else { return false }
        if machine.utf8.allSatisfy({ $0 < 0x80 }) { return machine.lowercased() == host }
        return URL(lenient: "http://\(machine)".utf8).flatMap { try? RequestTarget(url: $0) }?.origin.host == host
    }

    /// The entries that have a login or a password. Errors give the line and never its text, which may be a secret.
    static func all(in text: String, path: String) throws(FerryError) -> [NetrcEntry] {
        var words = Words(rest: Array(text.unicodeScalars)[...], path: path)
        var entries: [NetrcEntry] = []
        while let keyword = try words.nextKeyword() {
            let last: Int? = entries.indices.last
            switch (keyword, last) {
            case ("machine", _): entries.append(NetrcEntry(machine: try words.value(of: keyword)))
            case ("default", _): entries.append(NetrcEntry())
            case ("macdef", _): words.skipMacro()
            case ("login", let last?), ("user", let last?):
                // A second login under one machine starts another account there.
                if entries[last].login != nil { entries.append(NetrcEntry(machine: entries[last].machine)) }
                entries[entries.count - 1].login = try words.value(of: keyword)
            case ("password", let last?): entries[last].password = try words.value(of: keyword)
            case ("account", _?), ("port", _?), ("protocol", _?): _ = try words.value(of: keyword)
            default:
                throw words.fault("has an unknown keyword; if a password contains spaces, put it in double quotes")
            }
        }
        return entries.filter { $0.login != nil || $0.password != nil }
    }
}

private struct Words {
    var rest: ArraySlice<Unicode.Scalar>
    let path: String
    var line: Int = 1

    func fault(_ text: String) -> FerryError {
        FerryError(.invalidCredentialFile, "Line \(line) of \(path.quoted) \(text)")
    }

    /// A `#` starts a comment only where a keyword could stand: a password may start with one.
    mutating func nextKeyword() throws(FerryError) -> String? {
        skipSpace()
        while rest.first == "#" {
            skipLine()
            skipSpace()
        }
        return try next()?.lowercased()
    }

    mutating func value(of keyword: String) throws(FerryError) -> String {
        let missing: Words = self
        skipSpace()
        guard let value = try next() else { throw missing.fault("has no value after \(keyword)") }
        return value
    }

    /// A macro runs to the next empty line.
    mutating func skipMacro() {
        repeat { skipLine() } while !rest.prefix { !Self.endsLine($0) }.allSatisfy(\.properties.isWhitespace)
    }

    private mutating func next() throws(FerryError) -> String? {
        guard let first = rest.first else { return nil }
        var word = String.UnicodeScalarView()
        guard first == "\"" else {
            while let scalar = rest.first, !Self.isSpace(scalar) { word.append(rest.removeFirst()) }
            return String(word)
        }
        rest.removeFirst()
        while let scalar = rest.popFirst(), !Self.endsLine(scalar) {
            if scalar == "\"" { return String(word) }
            let escaped: Unicode.Scalar? = scalar == "\\" ? rest.popFirst() : nil
            word.append(escaped.map { ["n": "\n", "r": "\r", "t": "\t"][$0] ?? $0 } ?? scalar)
        }
        throw fault("has a quote that is not closed")
    }

    private mutating func skipSpace() {
        while let scalar = rest.first, Self.isSpace(scalar) { advance() }
    }

    private mutating func skipLine() {
        let start: Int = line
        while line == start, !rest.isEmpty { advance() }
    }

    private mutating func advance() {
        let scalar: Unicode.Scalar = rest.removeFirst()
        if scalar == "\n" || (scalar == "\r" && rest.first != "\n") { line += 1 }
    }

    private static func endsLine(_ scalar: Unicode.Scalar) -> Bool { scalar == "\n" || scalar == "\r" }

    /// With the byte order mark, which joining two files leaves in the middle.
    private static func isSpace(_ scalar: Unicode.Scalar) -> Bool {
        scalar.properties.isWhitespace || scalar == "\u{FEFF}"
    }
}
