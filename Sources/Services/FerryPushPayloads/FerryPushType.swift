/// What a push is for: its `apns-push-type`. The set is open.
public struct FerryPushType: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
    /// The header's value.
    public let rawValue: String

    /// Makes a type. One that Ferry does not know goes to the topic `BUNDLE.push-type.NAME`, as Apple's newer ones do.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// Shows an alert, plays a sound or badges the icon.
    public static let alert = Self(rawValue: "alert")
    /// Wakes the app without showing anything.
    public static let background = Self(rawValue: "background")
    /// Announces a call.
    public static let voip = Self(rawValue: "voip")
    /// Starts, updates or ends a Live Activity.
    public static let liveActivity = Self(rawValue: "liveactivity")
    /// Announces a push-to-talk transmission.
    public static let pushToTalk = Self(rawValue: "pushtotalk")
    /// Asks for the device's location.
    public static let location = Self(rawValue: "location")
    /// Updates a watch's complication.
    public static let complication = Self(rawValue: "complication")
    /// Signals a change to a File Provider extension.
    public static let fileProvider = Self(rawValue: "fileprovider")
    /// Reloads widgets.
    public static let widgets = Self(rawValue: "widgets")
    /// Reloads controls.
    public static let controls = Self(rawValue: "controls")
    /// Reaches an accessory.
    public static let accessory = Self(rawValue: "accessory")
    /// Tells a managed device to contact its server.
    public static let mdm = Self(rawValue: "mdm")

    /// The same as ``rawValue``.
    public var description: String { rawValue }

    package static let known: [Self] = [
        .alert, .background, .voip, .liveActivity, .pushToTalk, .location, .complication, .fileProvider, .widgets,
        .controls, .accessory, .mdm,
    ]

    /// What follows the bundle ID in the topic.
    package var topicSuffix: String {
        switch self {
        case .alert, .background, .mdm: ""
        case .voip: ".voip"
        case .pushToTalk: ".voip-ptt"
        case .location: ".location-query"
        case .complication: ".complication"
        case .fileProvider: ".pushkit.fileprovider"
        default: ".push-type.\(rawValue)"
        }
    }

    package func maximumPayloadBytes(isBroadcast: Bool) -> Int { self == .voip || isBroadcast ? 5120 : 4096 }
}
