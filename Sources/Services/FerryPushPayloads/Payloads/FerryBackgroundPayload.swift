import FerryCore
import FerryPlatform

/// A silent push, which wakes the app to fetch something. The system may delay or drop it.
public struct FerryBackgroundPayload<Custom: Codable>: FerryPushPayload {
    private struct APS: Codable {
        enum CodingKeys: String, CodingKey { case wakesApp = "content-available" }

        let wakesApp: One?
    }

    /// The app's custom data, which is encoded at the top level next to `aps`.
    public var data: Custom

    /// `background`.
    public static var pushType: FerryPushType { .background }

    /// Makes a payload.
    public init(data: Custom = FerryNoPushData()) { self.data = data }

    /// Reads a payload that was received, which must have `content-available`.
    public init(decoding json: Data) throws {
        guard try Envelope<APS>.decoded(from: json).aps.wakesApp?.isOn == true else {
            throw FerryError(.decodingFailed, "The payload is not a background push: it has no content-available")
        }
        data = try Custom.decoded(besideAPSIn: json)
    }

    /// The payload as JSON.
    public func encoded() throws -> Data { try Envelope(aps: APS(wakesApp: One(if: true))).encoded(with: data) }
}

extension FerryBackgroundPayload: Sendable where Custom: Sendable {}
extension FerryBackgroundPayload: Equatable where Custom: Equatable {}
