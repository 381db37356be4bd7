import Ferry
import FoundationEssentials

extension FerryMultipartForm {
    /// The form that uses of `-F` and `--form-string` describe.
    init(_ uses: [Arguments.Use]) async throws {
        self.init()
        for use in uses {
            let field = try FormField(use.text, isLiteral: use.flag == .formString)
            var (body, filename): (FerryBody, String?) = (.text(field.value, mediaType: nil), field.filename)
            if field.kind != .text {
                let source = Source(path: field.value)
                // Standard input is read first, so that the form has a length and can be sent again.
                body = field.value == "-" ? .data(try await source.data()) : source.body
            }
            if field.kind == .attachment, filename == nil { filename = URL(typedPath: field.value).lastPathComponent }
            var mediaType: String? = field.mediaType
            // As in curl, fall back to the local file's name if the name that is sent does not imply a media type.
            if field.kind == .attachment, mediaType == nil,
                MediaTypes.guess(forFileName: filename ?? "") == "application/octet-stream"
            {
                mediaType = MediaTypes.guess(forFileName: field.value)
            }
            append(field.name, body: body, filename: filename, mediaType: mediaType, headers: field.headers)
        }
    }
}

/// One value of `-F` in curl's syntax: `NAME=[@<]WORD[;type=TYPE][;filename=WORD][;headers=WORD]`.
struct FormField {
    enum Kind {
        case text
        case attachment
        case textFromFile
    }

    private typealias Scalars = Substring.UnicodeScalarView

    let name: String
    private(set) var kind: Kind = .text
    /// The text, or the file's path.
    private(set) var value: String = ""
    private(set) var mediaType: String?
    private(set) var filename: String?
    private(set) var headers = FerryHeaders()

    init(_ text: String, isLiteral: Bool) throws {
        guard let equals = text.unicodeScalars.firstIndex(of: "=") else {
            throw Failure.usage("A form field has no '='", advice: "Write it as NAME=VALUE or NAME=@FILE")
        }
        name = String(text.unicodeScalars[..<equals])
        var rest: Scalars = text.unicodeScalars[equals...].dropFirst()
        guard !isLiteral else {
            value = String(rest)
            return
        }
        if rest.first == "@" || rest.first == "<" { kind = rest.removeFirst() == "@" ? .attachment : .textFromFile }
        value = Self.takeWord(from: &rest)
        if kind != .text, value.isEmpty { throw Failure.usage("The form field \(name.quoted) names no file") }
        try readParameters(rest)
    }

    private mutating func readParameters(_ parameters: Scalars) throws {
        var rest: Scalars = parameters
        var isInType: Bool = false
        while rest.popFirst() != nil {
            let start: Scalars = rest
            if Self.take("type=", from: &rest) {
                mediaType = Self.takeWord(from: &rest)
                isInType = true
            } else if Self.take("filename=", from: &rest) {
                filename = Self.takeWord(from: &rest)
                isInType = false
            } else if Self.take("headers=", from: &rest) {
                let line: String = Self.takeWord(from: &rest)
                let name: Substring = line.prefix { $0 != ":" }
                try headers.append(String(name), String(line[name.endIndex...].dropFirst()))
                isInType = false
            } else if isInType {
                // A parameter of the type itself, such as its charset.
                rest = start.drop { $0 != ";" }
                mediaType?.append(";" + String(start[..<rest.startIndex]))
            } else if !Self.takeWord(from: &rest).isEmpty {
                // curl drops the rest with a warning, and sends a value that is cut short.
                throw Failure.usage(
                    "In the form field \(name.quoted), a ';' is followed by none of type=, filename= and headers=",
                    advice: "Put the value in double quotes, or use --form-string")
            }
        }
    }

    private static func take(_ key: String, from rest: inout Scalars) -> Bool {
        let start: Scalars = rest.drop { $0 == " " }
        guard String(start.prefix(key.count)).lowercased() == key else { return false }
        rest = start.dropFirst(key.count)
        return true
    }

    /// Reads up to the next `;` outside double quotes, without the spaces around it.
    private static func takeWord(from rest: inout Scalars) -> String {
        rest = rest.drop(while: \.properties.isPatternWhitespace)
        let quoted: String? = takeQuoted(from: &rest)
        var word: Scalars = rest.prefix { $0 != ";" }
        rest = rest[word.endIndex...]
        while word.last?.properties.isPatternWhitespace == true { word.removeLast() }
        return (quoted ?? "") + String(word)
    }

    private static func takeQuoted(from rest: inout Scalars) -> String? {
        guard rest.first == "\"" else { return nil }
        var (inside, word): (Scalars, String) = (rest.dropFirst(), "")
        while let scalar = inside.popFirst() {
            if scalar == "\"" {
                rest = inside
                return word
            }
            let isEscape: Bool = scalar == "\\" && (inside.first == "\\" || inside.first == "\"")
            word.unicodeScalars.append(isEscape ? inside.removeFirst() : scalar)
        }
        return nil
    }
}
