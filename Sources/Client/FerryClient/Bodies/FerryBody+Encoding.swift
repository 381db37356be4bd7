import FerryCore
import FerryPlatform

extension FerryBody {
    /// A value as JSON, with the media type `application/json`.
    ///
    /// - Throws: What the encoder throws, such as an `EncodingError` for a NaN.
    public static func json(_ value: some Encodable, using encoder: JSONEncoder = JSONEncoder()) throws -> FerryBody {
        .data(try encoder.encode(value), mediaType: "application/json")
    }

    /// Fields as `application/x-www-form-urlencoded`, in order. Names may repeat.
    ///
    /// ```swift
    /// let body = FerryBody.form(["title": "Tide tables", "tag": "sea", "tag": "moon"])
    /// ```
    public static func form(_ fields: KeyValuePairs<String, String>) -> FerryBody {
        form(fields.map { ($0.key, $0.value) })
    }

    /// Name-value pairs as `application/x-www-form-urlencoded`, in order. Names may repeat.
    public static func form(_ fields: [(String, String)]) -> FerryBody {
        .data(Data(FormEncoding.text(of: fields).utf8), mediaType: "application/x-www-form-urlencoded")
    }
}
