import FerryJSON
import FerryPlatform

/// A document that may be JSON or any kind of property list.
package enum DetectedDocument {
    case json(FerryJSONValue)
    case list(FerryPropertyListValue)

    /// JSON and OpenStep can start alike, so JSON is tried first. If both fail, the error comes from the parser that
    /// got further.
    package init(parsing bytes: Data, charset: String?, replacingInvalidBytes: Bool = false) throws {
        var decoder = FerryJSONDecoder()
        decoder.replacesInvalidBytes = replacingInvalidBytes
        do {
            self = .json(try decoder.decode(FerryJSONValue.self, from: bytes, charset: charset))
        } catch let jsonError as FerryJSONError {
            // The JSON error mentions gzip, whereas the property list error would blame the encoding.
            if bytes.starts(with: [0x1F, 0x8B]) { throw jsonError }
            let list: FerryPropertyListValue
            do {
                list = try FerryPropertyListValue(
                    parsing: bytes, charset: charset, replacingInvalidBytes: replacingInvalidBytes)
            } catch let listError as FerryPropertyListError {
                let isFurther: Bool =
                    (listError.line ?? .max, listError.column ?? .max) > (jsonError.line ?? 0, jsonError.column ?? 0)
                // The OpenStep parser skips a comment that stops the JSON parser, and then fails on JSON's own
                // punctuation.
                let isJSON: Bool = ["':'", "'['", "'`'"].contains(where: listError.message.hasSuffix)
                throw !isJSON && (isFurther || (jsonError.line, jsonError.column) == (1, 1)) ? listError : jsonError
            }
            // Any bare word is an OpenStep string, but is far likelier to be damaged JSON.
            if list.string != nil, !Self.isMarkedAsList(bytes) { throw jsonError }
            self = .list(list)
        }
    }

    package func json(options: FerryPropertyListValue.JSONOptions) throws -> FerryJSONValue {
        switch self {
        case .json(let json): json
        case .list(let list): try list.json(options: options)
        }
    }

    package func list(options: FerryPropertyListValue.JSONOptions) throws -> FerryPropertyListValue {
        switch self {
        case .json(let json): try FerryPropertyListValue(json: json, options: options)
        case .list(let list): list
        }
    }

    /// Whether it is binary or XML, in any encoding.
    private static func isMarkedAsList(_ bytes: Data) -> Bool {
        bytes.starts(with: "bplist".utf8) || bytes.first { (0x21..<0x7F).contains($0) } == UInt8(ascii: "<")
    }
}
