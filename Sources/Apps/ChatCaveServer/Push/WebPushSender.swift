import FerryCore
import FerryJSON
import FerryPush
import FerrySQLite
import FoundationEssentials
import Synchronization

/// Pushes a message by Web Push to the browsers of the members who are away.
///
/// A subscription that the push service reports as gone is deleted. After three failures, a subscription is tried only
/// once a minute.
final class WebPushSender: Sendable {
    private static let timeToLive: Duration = .seconds(86_400)
    /// A subscription ends with its session, even before the session's row is removed.
    private static let subscriptions: String = """
        SELECT subscriptions.chatter, json AS address FROM subscriptions LEFT JOIN sessions ON token_hash = session
        WHERE session IS NULL OR sessions.expiry > $3
        """

    private let provider: FerryWebPushProvider
    private let presence: Presence
    private let store: Store
    private let log: ServerLog
    /// Any member can register an endpoint that never answers. One that keeps failing is skipped for a while, so that
    /// it does not delay other members' pushes.
    private let failures = Mutex(TokenBucket<URL>(burst: 3, interval: .seconds(60)))

    /// The first server on a database makes the VAPID key and stores it, since subscriptions work only with that one.
    init(_ settings: WebPushSettings, presence: Presence, store: Store, log: ServerLog) async throws {
        var stored: String? = try await store.reader.run { try $0.setting("vapid_key") }
        if stored == nil {
            let fresh: String = try FerryVAPIDKey().pem.base64EncodedString()
            stored = try await store.write { try $0.setIfAbsent("vapid_key", to: fresh) }
        }
        let key = try FerryVAPIDKey(pem: Data(base64Encoded: stored ?? "") ?? Data())
        var retryPolicy: FerryRetryPolicy = .transient(limit: 1)
        retryPolicy.maximumRetryAfter = .seconds(5)
        provider = FerryWebPushProvider(
            key: key, subject: settings.contact, configuration: settings.session, retryPolicy: retryPolicy,
            maximumConcurrentPushes: 32)
        try provider.validate()
        self.presence = presence
        self.store = store
        self.log = log
    }

    /// What a page passes to `pushManager.subscribe` as `applicationServerKey`.
    var publicKey: String { provider.key.publicKey }

    func push(_ message: MessageRecord) async throws {
        let found: [(chatter: Int, address: String)] = try await presence.addressesOfAbsentMembers(
            for: message, in: Self.subscriptions)
        guard !found.isEmpty, let alert = try await store.reader.run({ try PushAlert(of: message, in: $0) }) else {
            return
        }
        // Those who are mentioned come first, and get a payload of their own.
        for isMentioned in [true, false] {
            let targets: [FerryWebPushSubscription] = try found.filter {
                message.mentioned.contains($0.chatter) == isMentioned
            }
            .map { try JSONDecoder().decode(FerryWebPushSubscription.self, from: Data($0.address.utf8)) }
            .filter { target in failures.withLock { (try? $0.check(target.endpoint)) != nil } }
            guard !targets.isEmpty else { continue }
            let payload: FerryJSONValue = [
                "room": .id(message.room), "room_name": .string(alert.roomName), "direct": .bool(alert.isDirect),
                "message": .id(message.id), "author": .string(message.author.name), "text": .string(alert.excerpt),
                "mentioned": .bool(isMentioned),
            ]
            let push = FerryWebPushMessage(
                payload: Data(payload.description.utf8), timeToLive: Self.timeToLive,
                urgency: isMentioned || alert.isDirect ? .high : .normal)
            try await send(push, to: targets, room: message.room)
        }
    }

    private func send(_ push: FerryWebPushMessage, to targets: [FerryWebPushSubscription], room: Int) async throws {
        var failure: FerryWebPushResult?
        var gone: [String: Date] = [:]
        let summary: FerryPushSummary = try await provider.send(push, to: targets) { result in
            if let date = result.deadSince {
                gone[result.subscription.storedID] = date
            } else if !result.isAccepted {
                failure = result
                failures.withLock { $0.spend(result.subscription.endpoint) }
            }
        }
        if let failure {
            log.note(
                "Push services accepted \(summary.accepted) of \(targets.count) pushes for room \(room): \(failure)")
        }
        guard !gone.isEmpty else { return }
        // Keep a subscription that has been renewed since it was reported as gone.
        try? await store.write { [gone] transaction in
            for (id, date) in gone {
                try transaction.database.execute(
                    "DELETE FROM subscriptions WHERE id = $1 AND registered <= $2", id,
                    Int(exactly: (date.timeIntervalSince1970 * 1000).rounded()))
            }
        }
    }
}

extension FerryWebPushSubscription {
    /// Identifies the subscription in the database and in URL paths, without revealing the secret endpoint.
    var storedID: String { Sodium.hash(token: endpoint.absoluteString) }
}
