import FerryCore

extension FerryError.Code {
    /// A device token is not an even number of hexadecimal digits.
    public static let invalidDeviceToken = Self(rawValue: "invalidDeviceToken")
    /// A signing key is not a P-256 private key, or its key ID or team ID is malformed.
    public static let invalidPushKey = Self(rawValue: "invalidPushKey")
    /// A payload is not a JSON object, or a notification has a setting that APNs would refuse.
    public static let invalidNotification = Self(rawValue: "invalidNotification")
    /// A payload is larger than APNs allows.
    public static let payloadTooLarge = Self(rawValue: "payloadTooLarge")
    /// APNs refused to manage a broadcast channel. The error's `cause` is the `FerryPushReason`, if it gave one.
    public static let channelRequestRefused = Self(rawValue: "channelRequestRefused")
}
