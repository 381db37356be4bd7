import FerryPlatform

/// A decoder of whole documents, such as `FerryJSONDecoder`, that can be passed to a response's `decode`.
public protocol FerryDataDecoder {
    /// Decodes `data`. `charset` is the one in its `Content-Type`, and is given only if the data is not UTF-8.
    func decode<Value: Decodable>(_ type: Value.Type, from data: Data, charset: String?) throws -> Value
}
