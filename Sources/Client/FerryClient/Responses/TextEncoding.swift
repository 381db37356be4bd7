internal import FerryBytes
import FerryPlatform

/// A character encoding, found by its label as the WHATWG Encoding standard reads it.
enum TextEncoding {
    case utf8
    case other(LegacyDecoder)

    /// Where a text stops being valid.
    struct InvalidText: Error {
        let offset: Int
    }

    /// - Parameter label: In lower case.
    init?(label: String) {
        switch label {
        case "utf-8", "utf8", "unicode-1-1-utf-8": self = .utf8
        default:
            let isUTF16: Bool = ["utf-16", "ucs-2", "unicode"].contains(label)
            guard let decoder = LegacyDecoder(label: isUTF16 ? "utf-16le" : label) else { return nil }
            self = .other(decoder)
        }
    }

    func decode(_ data: Data) throws(InvalidText) -> String {
        switch self {
        case .utf8:
            let text: String? = data.withUnsafeBytes {
                String(validating: $0.bindMemory(to: UInt8.self), as: UTF8.self)
            }
            guard let text else { throw InvalidText(offset: Self.lengthOfValidUTF8(in: data)) }
            return text
        case .other(let decoder):
            var text: [UInt8] = []
            let fault: Int? = data.withUnsafeBytes { decoder.convertWhole($0, into: &text) }
            if let fault { throw InvalidText(offset: fault) }
            return String(decoding: text, as: UTF8.self)
        }
    }

    private static func lengthOfValidUTF8(in data: Data) -> Int {
        var parser: UTF8.ForwardParser = UTF8.ForwardParser()
        var bytes: Data.Iterator = data.makeIterator()
        var length: Int = 0
        while case .valid(let scalar) = parser.parseScalar(from: &bytes) { length += scalar.count }
        return length
    }
}
