import FerryPlatform

/// The content of a push. The type that a server encodes is the one that its app decodes.
///
/// Custom data must encode as an object without an `aps` key. It is coded with `JSONEncoder`'s default strategies, the
/// only ones that ActivityKit reads.
public protocol FerryPushPayload {
    /// The type of push that carries it.
    static var pushType: FerryPushType { get }

    /// Reads a payload that was received. Ferry's own types throw `decodingFailed`.
    init(decoding json: Data) throws

    /// The payload as a JSON object.
    func encoded() throws -> Data
}

/// The custom data of a payload that has none.
public struct FerryNoPushData: Codable, Hashable, Sendable {
    /// Makes an empty value.
    public init() {}
}
