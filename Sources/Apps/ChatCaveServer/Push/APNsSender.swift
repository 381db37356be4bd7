import FerryCore
import FerryPush
import FerrySQLite
import FoundationEssentials

/// Pushes a message through APNs to the devices of the members who are away.
struct APNsSender: Sendable {
    /// What the app needs to open the message.
    private struct Reference: Codable {
        let room: String
        let message: String
    }

    let provider: FerryPushProvider
    let presence: Presence
    let store: Store
    let log: ServerLog

    func push(_ message: MessageRecord) async throws {
        let tokens: [FerryDeviceToken] =
            try await presence
            .addressesOfAbsentMembers(for: message, in: "SELECT chatter, token AS address FROM devices")
            .map { try FerryDeviceToken($0.address) }
        guard !tokens.isEmpty, let alert = try await store.reader.run({ try PushAlert(of: message, in: $0) }) else {
            return
        }
        var payload = FerryAlertPayload(
            alert: FerryAlert(
                title: alert.roomName, subtitle: alert.isDirect ? nil : message.author.name, body: alert.excerpt),
            sound: .default, data: Reference(room: String(message.room), message: String(message.id)))
        payload.threadID = String(message.room)

        var failure: FerryPushResult?
        var dead: [FerryDeviceToken: Date] = [:]
        let summary: FerryPushSummary = try await provider.send(FerryNotification(payload), to: tokens) {
            token, result in
            if let date = result.deadSince { dead[token] = date } else if !result.isAccepted { failure = result }
        }
        if let failure {
            log.note("APNs accepted \(summary.accepted) of \(tokens.count) pushes for room \(message.room): \(failure)")
        }
        guard !dead.isEmpty else { return }
        // Keep a device that has registered again since APNs found its token invalid.
        try? await store.write { [dead] transaction in
            for (token, date) in dead {
                try transaction.database.execute(
                    "DELETE FROM devices WHERE token = $1 AND registered <= $2", token.hex,
                    Int(exactly: (date.timeIntervalSince1970 * 1000).rounded()))
            }
        }
    }
}
