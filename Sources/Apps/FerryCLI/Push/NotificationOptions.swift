import FerryJSON
import FerryPush
import FoundationEssentials

extension Flag {
    static let alert = Flag("alert", value: .text("TEXT"), help: "Show this message")
    static let alertTitle = Flag("title", value: .text("TEXT"), help: "The alert's title")
    static let payload = Flag("payload", value: .file, help: "Send this JSON; - for standard input")
    static let pushType = Flag(
        "push-type", value: .text("TYPE"),
        help: "Such as alert, background or voip. By default it is inferred from the topic and payload")
    static let pushPriority = Flag(
        "priority", value: .choice(["10", "5", "1"]), help: "10 delivers at once, 5 is power-aware, 1 is low priority")
    static let expiration = Flag(
        "expiration", value: .text("EPOCH"),
        help: "Store it for an offline device until this time, in seconds since 1970; 0 to try once")
    static let collapseID = Flag("collapse-id", value: .text("ID"), help: "Replace an earlier push with this ID")
}

/// What `ferry push send` sends.
struct NotificationOptions {
    static let flags = FlagGroup(
        "Notification", [.alert, .alertTitle, .payload, .pushType, .pushPriority, .expiration, .collapseID])

    let arguments: Arguments

    func notification(topic: String) async throws -> FerryNotification {
        let json: Data = try await payload()
        let named: FerryPushType? = FerryPushType.known.first {
            !$0.topicSuffix.isEmpty && topic.hasSuffix($0.topicSuffix)
        }
        let type: FerryPushType =
            arguments.value(.pushType).map { FerryPushType(rawValue: $0.lowercased()) } ?? named ?? Self.type(of: json)
        var notification = try FerryNotification(type: type, json: json)
        if topic.hasSuffix(type.topicSuffix) { notification.topic = topic }
        if let priority = try arguments.integer(.pushPriority) { notification.priority = .init(rawValue: priority) }
        notification.expiration = try expiration()
        notification.collapseID = arguments.value(.collapseID)
        if !FerryPushType.known.contains(type) {
            Console.shared.warn("\(type.rawValue.quoted) is not a push type that Ferry knows, and is sent as it is")
        } else if [.alert, .background, .liveActivity].contains(type), Self.aps(in: json)?.object == nil {
            Console.shared.warn("The payload has no \"aps\" object, so devices will do nothing with it")
        }
        return notification
    }

    private func expiration() throws -> Date? {
        guard let seconds: Int = try arguments.integer(.expiration) else { return nil }
        // APNs would read a duration as a date long past, and would not store the notification.
        guard seconds == 0 || (1_000_000_000..<100_000_000_000).contains(seconds) else {
            throw Failure.usage(
                "--expiration is a date in seconds since 1970, not a duration or milliseconds",
                advice: "For an hour from now, give $(date -d '1 hour' +%s)")
        }
        return Date(timeIntervalSince1970: Double(seconds))
    }

    private func payload() async throws -> Data {
        guard let path = arguments.value(.payload) else {
            guard let text = arguments.value(.alert) else { throw Failure.usage("--alert or --payload is required") }
            guard !text.isEmpty || arguments[.alertTitle] else {
                throw Failure.usage("--alert is empty, so nothing would show")
            }
            return try FerryAlertPayload(alert: FerryAlert(title: arguments.value(.alertTitle), body: text)).encoded()
        }
        guard !arguments[.alert], !arguments[.alertTitle] else {
            throw Failure.usage("--payload replaces the whole notification", advice: "Leave out --alert and --title")
        }
        return try await Source(path: path, faultStatus: .usage).textData(upTo: 1 << 20)
    }

    private static func aps(in json: Data) -> FerryJSONValue? { (try? FerryJSONValue(parsing: json))?["aps"] }

    private static func type(of json: Data) -> FerryPushType {
        let aps: FerryJSONValue? = Self.aps(in: json)
        if aps?["content-state"] != nil || aps?["event"] != nil { return .liveActivity }
        let shows: Bool = ["alert", "badge", "sound"].contains { aps?[$0] != nil }
        return !shows && aps?["content-available"] != nil ? .background : .alert
    }
}
