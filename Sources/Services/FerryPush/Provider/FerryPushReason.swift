import Ferry

/// Why APNs refused a request. The set is open: a reason that Ferry does not know passes through.
public struct FerryPushReason: RawRepresentable, Hashable, Sendable, Error, CustomStringConvertible {
    /// Maps the spellings in Apple's documentation to the service's, where they differ.
    private static let serviceSpellings: [String: String] = [
        "BadEnvironmentKeyIdInToken": "BadEnvironmentKeyInToken", "FeatureNotEnabled": "BroadcastFeatureNotEnabled",
    ]

    /// The reason as the service spells it.
    public let rawValue: String

    /// Makes a reason. Where Apple's documentation and the service spell one differently, both spellings are accepted.
    public init(rawValue: String) { self.rawValue = Self.serviceSpellings[rawValue] ?? rawValue }

    /// The token is malformed, or belongs to the other environment.
    public static let badDeviceToken = Self(rawValue: "BadDeviceToken")
    /// The token belongs to another app, or to another type of push.
    public static let deviceTokenNotForTopic = Self(rawValue: "DeviceTokenNotForTopic")
    /// The app is no longer on the device.
    public static let unregistered = Self(rawValue: "Unregistered")
    /// The token has expired, as a Live Activity's does.
    public static let expiredToken = Self(rawValue: "ExpiredToken")
    /// The credential may not push to this topic.
    public static let topicDisallowed = Self(rawValue: "TopicDisallowed")
    /// The topic is not valid.
    public static let badTopic = Self(rawValue: "BadTopic")
    /// The action is not allowed.
    public static let forbidden = Self(rawValue: "Forbidden")
    /// The payload is too large.
    public static let payloadTooLarge = Self(rawValue: "PayloadTooLarge")
    /// The provider token's signature, key ID or team ID is wrong.
    public static let invalidProviderToken = Self(rawValue: "InvalidProviderToken")
    /// The provider token is more than an hour old. If this persists, check this machine's clock.
    public static let expiredProviderToken = Self(rawValue: "ExpiredProviderToken")
    /// The provider token changes too often.
    public static let tooManyProviderTokenUpdates = Self(rawValue: "TooManyProviderTokenUpdates")
    /// The connection is bound to another key.
    public static let unrelatedKeyIDInToken = Self(rawValue: "UnrelatedKeyIdInToken")
    /// The key is for the other environment.
    ///
    /// The service spells it `BadEnvironmentKeyInToken`, and Apple's documentation `BadEnvironmentKeyIdInToken`.
    public static let badEnvironmentKeyIDInToken = Self(rawValue: "BadEnvironmentKeyInToken")
    /// The client certificate is not valid.
    public static let badCertificate = Self(rawValue: "BadCertificate")
    /// The client certificate is for the other environment.
    public static let badCertificateEnvironment = Self(rawValue: "BadCertificateEnvironment")
    /// Too many pushes went to this token.
    public static let tooManyRequests = Self(rawValue: "TooManyRequests")
    /// The connection was idle for too long.
    public static let idleTimeout = Self(rawValue: "IdleTimeout")
    /// The server failed.
    public static let internalServerError = Self(rawValue: "InternalServerError")
    /// The service is unavailable.
    public static let serviceUnavailable = Self(rawValue: "ServiceUnavailable")
    /// The server is shutting down.
    public static let shutdown = Self(rawValue: "Shutdown")
    /// The app's identifier lacks the broadcast capability.
    ///
    /// The service spells it `BroadcastFeatureNotEnabled`, and Apple's documentation `FeatureNotEnabled`.
    public static let broadcastFeatureNotEnabled = Self(rawValue: "BroadcastFeatureNotEnabled")
    /// There is no such broadcast channel.
    public static let channelNotRegistered = Self(rawValue: "ChannelNotRegistered")

    /// The reason, without control characters.
    public var description: String { rawValue.printable }
}
