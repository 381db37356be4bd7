import FerryCore
import FerryServer
import FoundationEssentials

/// The names and values of a query or a form, decoded.
struct QueryParameters {
    private(set) var pairs: [(name: String, value: String)] = []

    init(form: Data) throws(Problem) {
        for pair in form.split(separator: UInt8(ascii: "&")) {
            let name: Data = pair.prefix { $0 != UInt8(ascii: "=") }
            pairs.append((try Self.decoded(name), try Self.decoded(pair.dropFirst(name.count + 1))))
        }
    }

    init(of request: ServerRequest) throws(Problem) { try self.init(form: Data((request.query ?? "").utf8)) }

    func string(_ name: String) throws(Problem) -> String? {
        let values: [String] = pairs.filter { $0.name == name }.map(\.value)
        guard values.count <= 1 else { throw Problem(400, "The parameter \(name) is given twice") }
        return values.first
    }

    func count(_ name: String) throws(Problem) -> Int? {
        guard let text = try string(name) else { return nil }
        guard let count = text.withBytes(\.decimalValue), count > 0 else {
            throw Problem(400, "The parameter \(name) must be a whole number from 1 up")
        }
        return Int(count)
    }

    func flag(_ name: String) throws(Problem) -> Bool? {
        guard let text = try string(name) else { return nil }
        guard let flag = Bool(text) else { throw Problem(400, "The parameter \(name) must be true or false") }
        return flag
    }

    private static func decoded(_ part: Data) throws(Problem) -> String {
        let bytes: [UInt8] = PercentEncoding.decode(part.map { $0 == UInt8(ascii: "+") ? UInt8(ascii: " ") : $0 })
        guard let text = String(validating: bytes, as: UTF8.self) else {
            throw Problem(400, "The query or the form is not UTF-8")
        }
        return text
    }
}
