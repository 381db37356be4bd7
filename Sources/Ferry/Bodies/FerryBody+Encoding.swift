import FerryCore
import FoundationEssentials

extension FerryBody {
    /// A value as JSON, with the media type `application/json`.
    ///
    /// - Throws: What the encoder throws, such as an `EncodingError` for a NaN.
    public static func json(_ value: some Encodable, using encoder: JSONEncoder = JSONEncoder()) throws -> FerryBody {
        .data(try encoder.encode(value), mediaType: "application/json")
    }

    /// Fields as `application/x-www-form-urlencoded`, in order. A name may come more than once.
    ///
    /// ```swift
    /// let body = FerryBody.form(["title": "Tide tables", "tag": "sea", "tag": "moon"])
    /// ```
    public static func form(_ fields: KeyValuePairs<String, String>) -> FerryBody {
        form(fields.map { ($0.key, $0.value) })
    }

    /// Pairs of name and value as `application/x-www-form-urlencoded`, in order. A name may come more than once.
    public static func form(_ fields: [(String, String)]) -> FerryBody {
        var bytes: [UInt8] = []
        for (name, value) in fields {
            if !bytes.isEmpty { bytes.append(UInt8(ascii: "&")) }
            bytes.appendFormEncoded(name)
            bytes.append(UInt8(ascii: "="))
            bytes.appendFormEncoded(value)
        }
        return .data(Data(bytes), mediaType: "application/x-www-form-urlencoded")
    }
}

extension [UInt8] {
    /// The urlencoded serializer of the WHATWG URL standard.
    fileprivate mutating func appendFormEncoded(_ text: String) {
        for byte in text.utf8 {
            switch Unicode.Scalar(byte) {
            case "a"..."z", "A"..."Z", "0"..."9", "*", "-", ".", "_": append(byte)
            case " ": append(UInt8(ascii: "+"))
            default: append(contentsOf: URL.percentEncoded(byte).utf8)
            }
        }
    }
}
