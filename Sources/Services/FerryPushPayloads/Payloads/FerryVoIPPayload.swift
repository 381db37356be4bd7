import FerryPlatform

/// A push that announces a call. It goes to the token that PushKit gave, and may have 5,120 bytes.
public struct FerryVoIPPayload<Custom: Codable>: FerryPushPayload {
    /// The app's custom data, which is encoded at the top level next to an empty `aps`.
    public var data: Custom

    /// `voip`.
    public static var pushType: FerryPushType { .voip }

    /// Makes a payload.
    public init(data: Custom) { self.data = data }

    /// Reads a payload that was received.
    public init(decoding json: Data) throws { data = try Custom.decoded(besideAPSIn: json) }

    /// The payload as JSON.
    public func encoded() throws -> Data { try Envelope(aps: FerryNoPushData()).encoded(with: data) }
}

extension FerryVoIPPayload: Sendable where Custom: Sendable {}
extension FerryVoIPPayload: Equatable where Custom: Equatable {}
