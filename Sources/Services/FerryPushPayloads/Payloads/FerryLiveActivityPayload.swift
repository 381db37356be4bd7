import FerryPlatform

/// A push that starts, updates or ends a Live Activity. `State` is the activity's `ContentState`.
///
/// ```swift
/// let goal = FerryLiveActivityPayload(.update, state: Score(home: 2, away: 1))
/// ```
public struct FerryLiveActivityPayload<State: Codable, Attributes: Codable>: FerryPushPayload {
    /// What happens to the activity.
    public var event: FerryLiveActivityEvent
    /// The content state to display.
    public var state: State
    /// The time of this state, to the second. The device ignores a push that is older than one it has already received.
    public var timestamp: Date
    /// When the displayed state becomes stale.
    public var staleDate: Date?
    /// When an activity that has ended leaves the Lock Screen.
    public var dismissalDate: Date?
    /// Orders the app's activities: the highest is shown first.
    public var relevanceScore: Double?
    /// An alert that lights up the screen. It is required to start an activity.
    public var alert: FerryLiveActivityAlert?
    /// For a start: the name of the app's `ActivityAttributes` type.
    public var attributesType: String?
    /// For a start: the data that does not change.
    public var attributes: Attributes?
    /// For a start: the ID of the broadcast channel that the activity is to listen on.
    public var channel: String?
    /// For a start: whether the activity is to get a token of its own for updates.
    public var requestsToken: Bool = false

    /// `liveActivity`.
    public static var pushType: FerryPushType { .liveActivity }

    /// Makes a payload that updates or ends an activity.
    public init(_ event: FerryLiveActivityEvent, state: State, timestamp: Date = Date())
    where Attributes == FerryNoPushData {
        self.event = event
        self.state = state
        self.timestamp = timestamp
    }

    /// Makes a payload that starts an activity.
    public init(
        starting attributes: Attributes, type: String, state: State, alert: FerryLiveActivityAlert,
        timestamp: Date = Date()
    ) {
        event = .start
        self.state = state
        self.timestamp = timestamp
        self.attributes = attributes
        attributesType = type
        self.alert = alert
    }

    /// Reads a payload that was received.
    public init(decoding json: Data) throws {
        let aps: APS = try Envelope<APS>.decoded(from: json).aps
        event = aps.event
        state = aps.state
        timestamp = aps.timestamp.date
        staleDate = aps.staleDate?.date
        dismissalDate = aps.dismissalDate?.date
        relevanceScore = aps.relevanceScore
        alert = aps.alert
        attributesType = aps.attributesType
        attributes = aps.attributes
        channel = aps.channel
        requestsToken = aps.requestsToken?.isOn == true
    }

    /// The payload as JSON.
    public func encoded() throws -> Data {
        guard event != .start || (attributes != nil && attributesType != nil && alert != nil) else {
            throw FerryNotification.invalid("To start a Live Activity, give its attributes, their type and an alert")
        }
        let aps = APS(
            event: event, state: state, timestamp: EpochSeconds(timestamp),
            staleDate: staleDate.map { EpochSeconds($0) },
            dismissalDate: dismissalDate.map { EpochSeconds($0) }, relevanceScore: relevanceScore, alert: alert,
            attributesType: attributesType, attributes: attributes, channel: channel,
            requestsToken: One(if: requestsToken))
        return try Envelope(aps: aps).encoded(with: FerryNoPushData())
    }

    private struct APS: Codable {
        enum CodingKeys: String, CodingKey {
            case event, timestamp, alert, attributes
            case state = "content-state"
            case staleDate = "stale-date"
            case dismissalDate = "dismissal-date"
            case relevanceScore = "relevance-score"
            case attributesType = "attributes-type"
            case channel = "input-push-channel"
            case requestsToken = "input-push-token"
        }

        let event: FerryLiveActivityEvent
        let state: State
        let timestamp: EpochSeconds
        let staleDate: EpochSeconds?
        let dismissalDate: EpochSeconds?
        let relevanceScore: Double?
        let alert: FerryLiveActivityAlert?
        let attributesType: String?
        let attributes: Attributes?
        let channel: String?
        let requestsToken: One?
    }
}

extension FerryLiveActivityPayload: Sendable where State: Sendable, Attributes: Sendable {}
extension FerryLiveActivityPayload: Equatable where State: Equatable, Attributes: Equatable {}

/// What happens to a Live Activity. The set is open.
public struct FerryLiveActivityEvent: RawRepresentable, Codable, Hashable, Sendable {
    /// The value of `event`.
    public let rawValue: String

    /// Makes an event.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// It begins.
    public static let start = Self(rawValue: "start")
    /// Its state changes.
    public static let update = Self(rawValue: "update")
    /// It is over.
    public static let end = Self(rawValue: "end")
}

/// The alert of a Live Activity push. It is plain text: to localize it, send raw JSON with `FerryNotification`.
public struct FerryLiveActivityAlert: Codable, Hashable, Sendable {
    /// The first line.
    public var title: String?
    /// The message.
    public var body: String?
    /// The name of a sound file in the app, or "default".
    public var sound: String?

    /// Makes an alert.
    public init(title: String, body: String, sound: String? = nil) {
        self.title = title
        self.body = body
        self.sound = sound
    }
}

/// A date as whole seconds since 1970.
private struct EpochSeconds: Codable {
    let date: Date

    init(_ date: Date) { self.date = date }

    init(from decoder: any Decoder) throws { date = Date(timeIntervalSince1970: try Double(from: decoder)) }

    func encode(to encoder: any Encoder) throws {
        guard let seconds = Int64(exactly: date.timeIntervalSince1970.rounded(.down)) else {
            throw FerryNotification.invalid("A Live Activity's date is out of range")
        }
        try seconds.encode(to: encoder)
    }
}
