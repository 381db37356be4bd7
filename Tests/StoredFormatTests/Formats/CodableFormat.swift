import ChatCaveKit
import FerryPush
import FerryTestSupport
import FerryTransfers
import Foundation
import Testing

/// The public `Codable` types that an app may store inside its own. They have no version, so they can only grow.
struct CodableFormat: StoredFormat {
    private struct Values: Codable, Equatable {
        var room = Chatroom(id: "1", name: "Lobby", chatters: [Chatter(id: "2", name: "Zoë")], creatorID: "2")
        var message = Message(id: "3", kind: .chat, text: "Hello", author: "Zoë", timestamp: longAgo + 0.25)
        var registration: FerryPushRegistration
        var alert = FerryAlert(title: "title", subtitle: "subtitle", body: "body")
        var sounds = [FerryPushSound.default, FerryPushSound(name: "siren", criticalVolume: 0.5)]
        var levels: [FerryInterruptionLevel] = [.passive, .active, .timeSensitive, .critical]
        var events: [FerryLiveActivityEvent] = [.start, .update, .end]
        var liveAlert = FerryLiveActivityAlert(title: "title", body: "body", sound: "chime")
        var nothing = FerryNoPushData()
        var states: [FerryTransfer.State] = [
            .queued, .running, .paused, .waitingForNetwork, .waitingForPower, .waitingForCredential, .succeeded,
            .failed, .cancelled,
        ]

        init() throws {
            registration = FerryPushRegistration(token: try FerryDeviceToken("ab01"))
            (alert.launchImage, alert.titleKey, alert.subtitleKey, alert.bodyKey) = ("image", "T", "S", "B")
            (alert.titleArguments, alert.subtitleArguments, alert.bodyArguments) = (["t"], ["s"], ["b"])
        }
    }

    let name = "codable-types"

    private let file = "values.json"

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.prettyPrinted, .sortedKeys]
        try folder.write(file, encoder.encode(Values()))
        return 1
    }

    func check(_ folder: TemporaryDirectory) async throws {
        #expect(try JSONDecoder().decode(Values.self, from: folder.read(file)) == Values())
    }

    /// Here a later release's keys are passed over.
    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.replace("{", with: #"{"later": 1,"#, in: file)
        try folder.write(file, folder.text(file).replacing(/,\s*\}/, with: "}"))
        try await check(folder)
    }
}
