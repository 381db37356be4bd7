/// The sound that a push plays.
public struct FerryPushSound: Hashable, Sendable {
    /// The name of a sound file in the app, or "default".
    public var name: String
    /// The volume, from 0 to 1, of a critical alert, which sounds even when the device is muted. Nil for any other.
    public var criticalVolume: Double?

    /// The system's sound.
    public static var `default`: Self { Self(name: "default") }

    /// Makes a sound.
    public init(name: String, criticalVolume: Double? = nil) {
        self.name = name
        self.criticalVolume = criticalVolume
    }
}

extension FerryPushSound: Codable {
    private struct Critical: Codable {
        let critical: One?
        let name: String?
        let volume: Double?
    }

    /// Reads a name, or the dictionary of a critical alert.
    public init(from decoder: any Decoder) throws {
        if let name = try? String(from: decoder) {
            self.init(name: name)
        } else {
            let sound = try Critical(from: decoder)
            self.init(
                name: sound.name ?? "default", criticalVolume: sound.critical?.isOn == true ? sound.volume ?? 1 : nil)
        }
    }

    /// Writes a name, or the dictionary of a critical alert.
    public func encode(to encoder: any Encoder) throws {
        guard let criticalVolume else { return try name.encode(to: encoder) }
        try Critical(critical: One(if: true), name: name, volume: criticalVolume).encode(to: encoder)
    }
}
