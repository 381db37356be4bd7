import Ferry
import FoundationEssentials

/// The JSON of the journal and the protocol.
enum Coding {
    static func encode(_ value: some Encodable) throws -> Data {
        let encoder = JSONEncoder()
        encoder.dateEncodingStrategy = .secondsSince1970
        encoder.outputFormatting = .withoutEscapingSlashes
        return try encoder.encode(value)
    }

    /// The decoder's own error is left out, as it may quote a secret.
    static func decode<Value: Decodable>(_ data: Data, or failure: @autoclosure () -> FerryError) throws -> Value {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .secondsSince1970
        guard let value = try? decoder.decode(Value.self, from: data) else { throw failure() }
        return value
    }
}
