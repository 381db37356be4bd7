import FerryCore
import FerryJSON
import FerryServer
import FoundationEssentials

/// A request's body: a JSON object, or a form with names such as `user[name]`.
struct Fields {
    let object: FerryJSONValue

    /// A form holds only text, so its numbers and Booleans are parsed from strings.
    private let isForm: Bool

    /// - Parameters:
    ///   - model: What a form's names are nested in.
    ///   - mayBeEmpty: Whether an empty body of any type stands for no fields.
    init(of request: ServerRequest, model: String, mayBeEmpty: Bool = false) async throws {
        let body: Data = try await request.body.collect(upTo: Limits.bodyBytes)
        let type: String = (request.headers["content-type"] ?? "").prefix { $0 != ";" && $0 != " " }.lowercased()
        // `curl -d` labels every body as a form, even JSON.
        let mayBeForm: Bool = type.isEmpty || type == "application/x-www-form-urlencoded"
        isForm = (mayBeForm && body.first != UInt8(ascii: "{")) || (mayBeEmpty && body.isEmpty)
        if isForm {
            object = try Self.form(body, model: model)
        } else if mayBeForm || type == "application/json" {
            // The parser's own message may quote a password.
            guard let value = try? FerryJSONValue(parsing: body), value.object != nil else {
                throw Problem(400, "The body is not a well-formed JSON object")
            }
            object = value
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

    /// False if it is absent.
    func flag(_ field: String) throws(Problem) -> Bool {
        guard let value = object[field] else { return false }
        guard let flag = isForm ? value.string.flatMap(Bool.init) : value.bool else {
            throw Problem(422, "The field \(field) must be true or false")
        }
        return flag
    }

    /// Nil if it is absent.
    func integer(_ field: String, in range: ClosedRange<Int>) throws(Problem) -> Int? {
        guard let value = object[field] else { return nil }
        let number: Int? = isForm ? value.string.flatMap { Int($0) } : value.number?.integer()
        guard let number, range.contains(number) else {
            throw Problem(
                422, "The field \(field) must be a whole number from \(range.lowerBound) to \(range.upperBound)")
        }
        return number
    }

    /// The hash of an invitation's or a reset's code, which may have been pasted with spaces around it.
    func codeHash(_ field: String) throws(Problem) -> String {
        Sodium.hash(token: try string(field).filter { !$0.isWhitespace })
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
        let members: [(key: String, value: FerryJSONValue)] = try QueryParameters(form: body).pairs.map { name, value in
            let isNested: Bool = name.hasPrefix(model + "[") && name.hasSuffix("]")
            return (isNested ? String(name.dropFirst(model.count + 1).dropLast()) : name, .string(value))
        }
        return .object(FerryMembers(members))
    }
}
