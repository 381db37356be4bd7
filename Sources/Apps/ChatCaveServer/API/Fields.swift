import FerryCore
import FerryJSON
import FerryServer
import FerrySockets
import FoundationEssentials

/// A request's body: a flat JSON object, or a form with names such as `user[name]`.
struct Fields {
    private let object: FerryJSONValue

    /// - Parameter model: What a form's names are nested in.
    @LoopActor init(of request: ServerRequest, model: String) async throws {
        let body: Data = try await request.body.collect(upTo: Limits.bodyBytes)
        let type: String = (request.headers["content-type"] ?? "").prefix { $0 != ";" && $0 != " " }.lowercased()
        let mayBeForm: Bool = type.isEmpty || type == "application/x-www-form-urlencoded"
        // `curl -d` calls everything a form.
        if type == "application/json" || (mayBeForm && body.first == UInt8(ascii: "{")) {
            // The parser's own message may quote a password.
            guard let value = try? FerryJSONValue(parsing: body), value.object != nil else {
                throw Problem(400, "The body is not a well-formed JSON object")
            }
            object = value
        } else if mayBeForm {
            object = try Self.form(body, model: model)
        } else {
            throw Problem(400, "The body must be application/json or application/x-www-form-urlencoded")
        }
    }

    func string(_ field: String, length: ClosedRange<Int>? = nil) throws(Problem) -> String {
        guard let text = object[field]?.string else {
            throw Problem(422, "The \(field) is missing, or is not a string")
        }
        if let length, !length.contains(text.unicodeScalars.count) {
            throw Problem(422, "The \(field) must have \(length.lowerBound) to \(length.upperBound) characters")
        }
        return text
    }

    func name() throws(Problem) -> Name { try Name(string("name", length: Limits.nameLength)) }

    /// A message's text, exactly as it was sent.
    func text() throws(Problem) -> String {
        let text: String = try string("text", length: Limits.textLength)
        guard !text.unicodeScalars.allSatisfy(\.properties.isWhitespace) else {
            throw Problem(422, "The text is blank")
        }
        guard !text.utf8.contains(0) else { throw Problem(422, "The text holds a NUL character") }
        return text
    }

    private static func form(_ body: Data, model: String) throws(Problem) -> FerryJSONValue {
        var members: [(key: String, value: FerryJSONValue)] = []
        for pair in body.split(separator: UInt8(ascii: "&")) {
            let name: Data = pair.prefix { $0 != UInt8(ascii: "=") }
            let key: String = try decoded(name)
            let isNested: Bool = key.hasPrefix(model + "[") && key.hasSuffix("]")
            let field: String = isNested ? String(key.dropFirst(model.count + 1).dropLast()) : key
            members.append((field, .string(try decoded(pair.dropFirst(name.count + 1)))))
        }
        return .object(FerryMembers(members))
    }

    private static func decoded(_ part: Data) throws(Problem) -> String {
        let bytes: [UInt8] = PercentEncoding.decode(part.map { $0 == UInt8(ascii: "+") ? UInt8(ascii: " ") : $0 })
        guard let text = String(validating: bytes, as: UTF8.self) else { throw Problem(400, "The form is not UTF-8") }
        return text
    }
}
