import FerryCore
import FerryJSON
import FerryPlatform

/// Apple's `aps` dictionary, beside which an app's own keys stand.
struct Envelope<APS: Codable>: Codable {
    let aps: APS

    /// Each half is encoded apart, as `JSONEncoder` traps if data that is not an object shares a container.
    func encoded(with data: some Encodable) throws -> Data {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        let (own, custom): (Data, Data) = (try encoder.encode(self), try encoder.encode(data))
        guard custom.first == UInt8(ascii: "{") else {
            throw FerryNotification.invalid("A payload's custom data must encode as a JSON object")
        }
        guard custom.count > 2 else { return own }
        guard !(try JSONDecoder().decode(KeyProbe.self, from: custom).hasAPS) else {
            throw FerryNotification.invalid("A payload's custom data cannot have the key \"aps\", which is Apple's")
        }
        return own.dropLast() + [UInt8(ascii: ",")] + custom.dropFirst()
    }
}

private struct KeyProbe: Decodable {
    private enum CodingKeys: CodingKey { case aps }

    let hasAPS: Bool

    init(from decoder: any Decoder) throws { hasAPS = try decoder.container(keyedBy: CodingKeys.self).contains(.aps) }
}

extension Decodable {
    /// Decodes from a payload or a reply, with the default strategies, which are the only ones that ActivityKit knows.
    package static func decoded(from json: Data) throws -> Self {
        do { return try JSONDecoder().decode(Self.self, from: json) } catch {
            let reason: String = JSONFailure.reason(for: error, in: json, mediaType: nil)
            throw FerryError(.decodingFailed, "Cannot decode the JSON: \(reason)", cause: error)
        }
    }

    /// Decodes a payload's custom data. A dictionary would otherwise take `aps` for one of its own entries.
    package static func decoded(besideAPSIn json: Data) throws -> Self {
        guard var members = (try? FerryJSONValue(parsing: json))?.object else { return try decoded(from: json) }
        members["aps"] = nil
        return try decoded(from: Data(FerryJSONValue.object(members).description.utf8))
    }
}

/// A switch as APNs writes it: the number 1.
struct One: Codable {
    let isOn: Bool

    init?(if isOn: Bool) {
        guard isOn else { return nil }
        self.isOn = true
    }

    init(from decoder: any Decoder) throws { isOn = try (try? Bool(from: decoder)) ?? (Int(from: decoder) != 0) }

    func encode(to encoder: any Encoder) throws { try 1.encode(to: encoder) }
}
