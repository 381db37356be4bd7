import FerryCore
import FerryPush
import FerrySQLite
import FerrySockets
import FoundationEssentials

/// Pushes each message that this server stores to the devices of members who are not listening to its room.
///
/// No post waits for it. A push is a hint, and is kept only in memory: the history is what counts.
@LoopActor
final class AwayNotifier {
    /// What the app needs to open the message.
    private struct Reference: Codable {
        let room: String
        let message: String
    }

    private static let maximumSenders: Int = 16
    private static let maximumWaiting: Int = 10_000
    /// Fits APNs' 4,096 bytes with every character escaped.
    private static let excerptLength: Int = 400

    let presence: Presence

    private let provider: FerryPushProvider
    private let store: Store
    private let log: ServerLog
    private var waiting: Queue<(message: MessageRecord, room: Int)> = Queue()
    private var senderCount: Int = 0
    private var drained: LoopSignal = LoopSignal()

    init(provider: FerryPushProvider, store: Store, log: ServerLog) {
        (self.provider, self.store, self.log, presence) = (provider, store, log, Presence(store: store))
    }

    func announce(_ message: MessageRecord, in room: Int) {
        guard waiting.count < Self.maximumWaiting else {
            return log.note("Message \(message.id) of room \(room) is not pushed: too many are waiting")
        }
        waiting.append((message, room))
        guard senderCount < Self.maximumSenders else { return }
        senderCount += 1
        Task {
            while let (message, room) = waiting.popFirst() {
                do { try await push(message, in: room) } catch {
                    log.note("Message \(message.id) of room \(room) is not pushed: \(error)")
                }
            }
            senderCount -= 1
            if senderCount == 0 { drained.notify() }
        }
    }

    /// Gives the pushes under way a moment.
    func finish() async {
        if senderCount > 0 { try? await drained.next().value(until: Uptime.now.after(.seconds(2))) }
        await presence.withdraw()
    }

    private func push(_ message: MessageRecord, in room: Int) async throws {
        let tokens: [FerryDeviceToken] = try await presence.devices(in: room)
            .filter { $0.chatter != message.author.id && !presence.isHere(.init(room: room, chatter: $0.chatter)) }
            .map { try FerryDeviceToken($0.token) }
        guard !tokens.isEmpty else { return }
        let roomName: String? = try await store.reader.run {
            try $0.query("SELECT name FROM rooms WHERE id = $1 AND name IS NOT NULL", room) { $0.text(0) }.first
        }
        guard let roomName else { return }

        var failure: FerryPushResult?
        var dead: [FerryDeviceToken: Date] = [:]
        let summary: FerryPushSummary = try await provider.send(
            Self.notification(of: message, in: room, named: roomName), to: tokens
        ) { token, result in
            if let date = result.deadSince { dead[token] = date } else if !result.isAccepted { failure = result }
        }
        if let failure {
            log.note("APNs took \(summary.accepted) of \(tokens.count) pushes for room \(room): \(failure)")
        }
        guard !dead.isEmpty else { return }
        // A device that has registered again since then is alive.
        try? await store.write { [dead] transaction in
            for (token, date) in dead {
                try transaction.database.execute(
                    "DELETE FROM devices WHERE token = $1 AND registered <= $2", token.hex,
                    Int(exactly: (date.timeIntervalSince1970 * 1000).rounded()))
            }
        }
    }

    private static func notification(of message: MessageRecord, in room: Int, named roomName: String) throws
        -> FerryNotification
    {
        var excerpt: String = String(message.text.unicodeScalars.prefix(excerptLength))
        if excerpt.utf8.count < message.text.utf8.count { excerpt += "…" }
        var payload: FerryAlertPayload<Reference> = FerryAlertPayload(
            alert: FerryAlert(title: roomName, subtitle: message.author.name, body: excerpt), sound: .default,
            data: Reference(room: String(room), message: String(message.id)))
        payload.threadID = String(room)
        return try FerryNotification(payload)
    }
}
