import FerryCore

/// Pushes each message that this server stores to the members who are not listening to its room. No post waits for it.
///
/// APNs and Web Push each have a queue, so that a slow service of one kind does not hold up the other.
final class AwayNotifier: Sendable {
    private static let shutdownGrace: Duration = .seconds(2)

    let presence: Presence
    let webPush: WebPushSender?

    private let apnsQueue: PushQueue?
    private let webQueue: PushQueue?

    /// Nil if the settings have neither kind of push.
    init?(settings: ChatServer.Settings, store: Store, log: ServerLog) async throws {
        guard settings.pushProvider != nil || settings.webPush != nil else { return nil }
        let presence = Presence(store: store)
        var webPush: WebPushSender?
        if let options = settings.webPush {
            webPush = try await WebPushSender(options, presence: presence, store: store, log: log)
        }
        let apns: APNsSender? = settings.pushProvider.map {
            APNsSender(provider: $0, presence: presence, store: store, log: log)
        }
        self.presence = presence
        self.webPush = webPush
        apnsQueue = apns.map { sender in PushQueue(log: log) { try await sender.push($0) } }
        webQueue = webPush.map { sender in PushQueue(log: log) { try await sender.push($0) } }
    }

    /// - Parameter hasSubscriptions: Whether anyone has subscribed to Web Push.
    func announce(_ message: MessageRecord, hasSubscriptions: Bool) {
        apnsQueue?.add(message)
        if hasSubscriptions { webQueue?.add(message) }
    }

    /// Waits briefly for the pushes in progress, then withdraws this server's presence records.
    func finish() async {
        let deadline: Uptime = Uptime.now.after(Self.shutdownGrace)
        for queue in [apnsQueue, webQueue] { await queue?.finish(by: deadline) }
        await presence.withdraw()
    }
}
