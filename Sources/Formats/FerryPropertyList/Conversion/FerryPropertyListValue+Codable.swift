import FerryPlatform

/// Foundation's coders do the work, by way of a binary list.
extension FerryPropertyListValue {
    /// Encodes a value as `PropertyListEncoder` does. The keys are in no particular order.
    public init(encoding value: some Encodable) throws {
        let encoder = PropertyListEncoder()
        encoder.outputFormat = .binary
        // The encoder refuses a scalar at the root.
        let wrapped = try FerryPropertyListValue(parsing: encoder.encode([value]))
        self = wrapped[0] ?? wrapped
    }

    /// Decodes the list as `PropertyListDecoder` would, and throws its `DecodingError`s.
    public func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        try PropertyListDecoder().decode(type, from: serialized(as: .binary))
    }
}
