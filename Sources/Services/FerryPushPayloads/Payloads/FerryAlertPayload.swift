import FerryPlatform

/// A push that shows an alert, plays a sound or badges the app's icon.
///
/// ```swift
/// let payload = FerryAlertPayload(alert: FerryAlert(title: "Ann", body: "Lunch?"), badge: 3, data: Link(room: 7))
/// let room = try FerryAlertPayload<Link>(decoding: received).data.room
/// ```
public struct FerryAlertPayload<Custom: Codable>: FerryPushPayload {
    /// The text of the alert.
    public var alert: FerryAlert?
    /// The number on the app's icon. 0 removes it.
    public var badge: Int?
    /// The sound to play.
    public var sound: FerryPushSound?
    /// Alerts with the same thread ID are grouped.
    public var threadID: String?
    /// The category, registered by the app, that gives the alert its actions.
    public var category: String?
    /// Whether the app's notification service extension may change it before it shows.
    public var isMutable: Bool = false
    /// Whether it also wakes the app in the background.
    public var wakesApp: Bool = false
    /// The window to bring forward.
    public var targetContentID: String?
    /// The interruption level, such as time-sensitive or critical.
    public var interruptionLevel: FerryInterruptionLevel?
    /// From 0 to 1: the highest is featured in the summary.
    public var relevanceScore: Double?
    /// The criteria that the system evaluates against the current Focus filter.
    public var filterCriteria: String?
    /// The app's custom data, which is encoded at the top level next to `aps`.
    public var data: Custom

    /// `alert`.
    public static var pushType: FerryPushType { .alert }

    /// Makes a payload.
    public init(alert: FerryAlert?, badge: Int? = nil, sound: FerryPushSound? = nil, data: Custom = FerryNoPushData()) {
        self.alert = alert
        self.badge = badge
        self.sound = sound
        self.data = data
    }

    /// Reads a payload that was received. Keys that it does not know are ignored.
    public init(decoding json: Data) throws {
        let aps: AlertAPS = try Envelope<AlertAPS>.decoded(from: json).aps
        (alert, badge, sound, data) = (aps.alert?.value, aps.badge, aps.sound, try Custom.decoded(besideAPSIn: json))
        threadID = aps.threadID
        category = aps.category
        targetContentID = aps.targetContentID
        isMutable = aps.isMutable?.isOn == true
        wakesApp = aps.wakesApp?.isOn == true
        interruptionLevel = aps.interruptionLevel
        relevanceScore = aps.relevanceScore
        filterCriteria = aps.filterCriteria
    }

    /// The payload as JSON.
    public func encoded() throws -> Data {
        let aps = AlertAPS(
            alert: alert.map { AlertAPS.Text(value: $0) }, badge: badge, sound: sound, threadID: threadID,
            category: category, isMutable: One(if: isMutable), wakesApp: One(if: wakesApp),
            targetContentID: targetContentID, interruptionLevel: interruptionLevel, relevanceScore: relevanceScore,
            filterCriteria: filterCriteria)
        return try Envelope(aps: aps).encoded(with: data)
    }
}

extension FerryAlertPayload: Sendable where Custom: Sendable {}
extension FerryAlertPayload: Equatable where Custom: Equatable {}

/// How far an alert may interrupt. The set is open.
public struct FerryInterruptionLevel: RawRepresentable, Codable, Hashable, Sendable {
    /// The value of `interruption-level`.
    public let rawValue: String

    /// Makes a level.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// Listed, without light or sound.
    public static let passive = Self(rawValue: "passive")
    /// Shown at once.
    public static let active = Self(rawValue: "active")
    /// Shown even during a Focus.
    public static let timeSensitive = Self(rawValue: "time-sensitive")
    /// Sounds even when the device is muted.
    public static let critical = Self(rawValue: "critical")
}

private struct AlertAPS: Codable {
    /// An alert may come as a bare string.
    struct Text: Codable {
        let value: FerryAlert

        init(value: FerryAlert) { self.value = value }

        init(from decoder: any Decoder) throws {
            value = try (try? String(from: decoder)).map { FerryAlert(body: $0) } ?? FerryAlert(from: decoder)
        }

        func encode(to encoder: any Encoder) throws { try value.encode(to: encoder) }
    }

    enum CodingKeys: String, CodingKey {
        case alert, badge, sound, category
        case threadID = "thread-id"
        case isMutable = "mutable-content"
        case wakesApp = "content-available"
        case targetContentID = "target-content-id"
        case interruptionLevel = "interruption-level"
        case relevanceScore = "relevance-score"
        case filterCriteria = "filter-criteria"
    }

    let alert: Text?
    let badge: Int?
    let sound: FerryPushSound?
    let threadID: String?
    let category: String?
    let isMutable: One?
    let wakesApp: One?
    let targetContentID: String?
    let interruptionLevel: FerryInterruptionLevel?
    let relevanceScore: Double?
    let filterCriteria: String?
}
