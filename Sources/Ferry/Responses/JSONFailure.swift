import FerryCore
import FoundationEssentials

/// Puts a JSON decoder's error into words.
enum JSONFailure {
    static func reason(for error: any Error, in json: Data, mediaType: String?) -> String {
        guard let first = json.first(where: { $0 > 0x20 }) else { return "the body is empty" }
        if first == UInt8(ascii: "<") {
            let start: String = String(decoding: json.prefix(512), as: UTF8.self).lowercased()
            let isHTML: Bool = mediaType == "text/html" || start.contains("<html") || start.contains("<!doctype html")
            return "the body is \(isHTML ? "HTML" : "XML or HTML"), not JSON"
        }
        switch error as? DecodingError {
        case .keyNotFound(let key, let context):
            return "\(path(context.codingPath + [key])) is missing"
        case .valueNotFound(let type, let context):
            return "expected \(name(of: type)) at \(path(context.codingPath)), but found null or nothing"
        case .typeMismatch(let type, let context):
            let text: String = context.debugDescription
            let found: Substring? = text.firstRange(of: "but found ").map { text[$0.lowerBound...] }
            let rest: String = found.map { ", " + $0.replacing(" instead.", with: "") } ?? ""
            return "expected \(name(of: type)) at \(path(context.codingPath))\(rest.prefix(100))".printable
        case .dataCorrupted(let context):
            let place: String = context.codingPath.isEmpty ? "" : " at \(path(context.codingPath))"
            let detail: String = context.underlyingError.map { " \($0)" } ?? ""
            return "bad data\(place): \((context.debugDescription + detail).quoted)"
        default:
            return "its initializer threw \(type(of: error))"
        }
    }

    /// A path such as `$.items[2].price`. Keys can be the server's, so they are bounded and made printable.
    private static func path(_ keys: [any CodingKey]) -> String {
        let steps: [String] = keys.map { key in
            key.intValue.map { "[\($0)]" } ?? "." + String(key.stringValue.unicodeScalars.prefix(64)).printable
        }
        return "$" + steps.joined()
    }

    private static func name(of type: Any.Type) -> String {
        let name: String = "\(type)"
        if name.hasPrefix("Dictionary<") || name.hasPrefix("KeyedDecodingContainer<") { return "an object" }
        return name.hasPrefix("Array<") || name == "UnkeyedDecodingContainer" ? "an array" : name
    }
}
