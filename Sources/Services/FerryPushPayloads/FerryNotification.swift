import FerryCore
import FerryJSON
import FerryPlatform

/// A payload, encoded once, and how APNs is to deliver it.
///
/// ```swift
/// var notification = try FerryNotification(FerryAlertPayload(alert: "Lunch?"))
/// notification.collapseID = "room-7"
/// ```
public struct FerryNotification: Hashable, Sendable {
    /// How soon a device is to get a push.
    public struct Priority: RawRepresentable, Hashable, Sendable {
        /// The value of `apns-priority`.
        public let rawValue: Int

        /// Makes a priority.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// At once.
        public static let immediate = Self(rawValue: 10)
        /// When the device's power allows. A background push must have this one.
        public static let powerAware = Self(rawValue: 5)
        /// Without ever waking the device.
        public static let low = Self(rawValue: 1)
    }

    /// The ``expiration`` with which APNs tries once and stores nothing.
    public static var oneAttempt: Date { Date(timeIntervalSince1970: 0) }

    /// What the push is for.
    public let type: FerryPushType
    /// The JSON that is sent.
    public let payload: Data
    /// The priority. The default is `powerAware` for a background push, and `immediate` for any other.
    public var priority: Priority
    /// How long APNs stores the push for an offline device. With nil, APNs decides, and a broadcast is not stored.
    public var expiration: Date?
    /// An identifier of at most 64 bytes. Pushes with the same one are shown as a single notification.
    public var collapseID: String?
    /// Identifies the push. Without one, APNs makes one.
    public var id: UUID?
    /// Overrides the topic, which is otherwise the provider's bundle ID plus the type's suffix, such as `.voip`. An
    /// `mdm` push must set it.
    public var topic: String?

    /// Encodes a typed payload.
    ///
    /// - Throws: `payloadTooLarge`, `invalidNotification`, or what the custom data's encoding throws.
    public init<Payload: FerryPushPayload>(_ payload: Payload) throws {
        try self.init(type: Payload.pushType, json: try payload.encoded())
    }

    /// Takes a payload of any type as a JSON object, in UTF-8 unless a byte order mark says otherwise. The mark and white
    /// space between its tokens are dropped.
    ///
    /// - Throws: `payloadTooLarge` or `invalidNotification`.
    public init(type: FerryPushType, json: Data) throws {
        let json: Data = try json.withUnsafeBytes {
            try TextDecoder(label: nil).withUTF8(of: $0) { text, _ in Data(text) }
        }
        self.type = type
        payload = Self.compacted(json)
        priority = type == .background ? .powerAware : .immediate
        try checkSize(isBroadcast: type == .liveActivity)
        guard !payload.isEmpty else { throw Self.invalid("The payload is empty") }
        do { _ = try FerryJSONValue(parsing: json) } catch {
            throw FerryError(.invalidNotification, "The payload is not valid JSON: \(error)", cause: error)
        }
        guard payload.first == UInt8(ascii: "{"), !payload.contains(0) else {
            throw Self.invalid("The payload is not a JSON object in UTF-8")
        }
    }

    /// The fields that say how to deliver it. Throws for whatever APNs would refuse.
    package func headers(bundleID: String, isBroadcast: Bool) throws -> FerryHeaders {
        try checkSize(isBroadcast: isBroadcast)
        guard type.rawValue.isIdentifier else { throw Self.invalid("\(type.rawValue.quoted) is not a push type") }
        guard type == .liveActivity || !isBroadcast else { throw Self.invalid("Only a Live Activity can be broadcast") }
        guard [.immediate, .powerAware, .low].contains(priority) else {
            throw Self.invalid("The priority is \(priority.rawValue), not 10, 5 or 1")
        }
        guard type != .background || priority == .powerAware else {
            throw Self.invalid("A background push must have priority 5")
        }
        var headers: FerryHeaders = ["apns-push-type": type.rawValue, "apns-priority": String(priority.rawValue)]
        if !isBroadcast {
            let topic: String = topic ?? bundleID + type.topicSuffix
            guard topic.isIdentifier else { throw Self.invalid("\(topic.quoted) is not a topic") }
            headers["apns-topic"] = topic
        }
        if let date = expiration ?? (isBroadcast ? Self.oneAttempt : nil) {
            guard !date.timeIntervalSince1970.isNaN else { throw Self.invalid("The expiration is not a date") }
            // What `distantFuture` gives is not known to be accepted.
            headers["apns-expiration"] = String(Int(min(max(0, date.timeIntervalSince1970), Double(Int32.max))))
        }
        if let collapseID {
            guard (1...64).contains(collapseID.utf8.count), collapseID.printable == collapseID else {
                throw Self.invalid("The collapse ID must have from 1 to 64 bytes, and no control character")
            }
            headers["apns-collapse-id"] = collapseID
        }
        headers[isBroadcast ? "apns-request-id" : "apns-id"] = id?.uuidString.lowercased()
        return headers
    }

    private func checkSize(isBroadcast: Bool) throws {
        let limit: Int = type.maximumPayloadBytes(isBroadcast: isBroadcast)
        guard payload.count > limit else { return }
        throw FerryError(.payloadTooLarge, "The payload has \(payload.count) bytes, and APNs takes at most \(limit)")
    }

    private static func compacted(_ json: Data) -> Data {
        var (isInString, isEscaped): (Bool, Bool) = (false, false)
        return Data(
            Array(json).filter { byte in
                if isEscaped {
                    isEscaped = false
                } else if byte == UInt8(ascii: "\"") {
                    isInString.toggle()
                } else if isInString {
                    isEscaped = byte == UInt8(ascii: "\\")
                } else {
                    return !byte.isSpaceOrTab && byte != 0x0A && byte != 0x0D
                }
                return true
            })
    }

    static func invalid(_ message: String) -> FerryError { FerryError(.invalidNotification, message) }
}

extension String {
    /// Whether it could be a bundle ID, a topic or a push type, and so is safe in a path or a header.
    package var isIdentifier: Bool {
        (1...255).contains(utf8.count) && utf8.first != UInt8(ascii: ".")
            && utf8.allSatisfy { $0.isLetter || $0.isDigit || ".-_".utf8.contains($0) }
    }
}
