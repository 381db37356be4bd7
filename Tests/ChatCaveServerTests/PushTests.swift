import Ferry
import FerryJSON
import FerryPush
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct PushTests {
    let apns: FerryStandInAPNs
    let folder: TemporaryDirectory
    let options: [String]

    init() async throws {
        (apns, folder) = (try await FerryStandInAPNs(), try TemporaryDirectory())
        options = [
            "--push-key", try folder.write("key.p8", apns.keyFile).path, "--push-key-id", apns.key.keyID,
            "--push-team-id", apns.key.teamID, "--push-topic", apns.bundleID, "--push-server", apns.url.absoluteString,
            "--push-cacert", try folder.write("ca.pem", apns.certificate).path,
        ]
    }

    func device(of owner: Visitor) async throws -> FerryStandInAPNs.Device {
        let device = apns.makeDevice()
        try await owner.send("PUT /devices/\(device.token)").expecting(201)
        return device
    }

    @Test(arguments: Backend.allCases)
    func onlyMembersWhoAreAwayArePushedToAndOnlyOnce(on backend: Backend) async throws {
        let cave = try await Cave(on: Database(backend), options)
        var people: [Visitor] = []
        var devices: [FerryStandInAPNs.Device] = []
        for name in ["Ann", "away", "listening", "outsider"] {
            people.append(try await cave.signUp(name))
            devices.append(try await device(of: people[people.count - 1]))
        }
        let room = try await people[0].createRoom()
        for member in people[1...2] { try await member.join(room) }
        let listener = try await people[2].listen("\(room)/events")
        let text = String(repeating: "\u{1}", count: 4000)
        for _ in 0..<2 { try await people[0].post(text, to: room, with: ["Idempotency-Key": "k"]) }

        let payload = try FerryJSONValue(parsing: await devices[1].next().payload)
        let alert = try #require(payload["aps"]?["alert"])
        #expect(alert.text("title") == "lobby" && alert.text("subtitle") == "Ann")
        #expect(alert.text("body") == "\(text.prefix(400))…")
        #expect(payload.text("room") == "1" && payload.text("message") == "4")
        try await listener.wait(for: 4)
        try await cave.process.stop(with: SIGTERM)
        #expect(devices.map(\.received.count) == [0, 1, 0, 0])
    }

    @Test func aListenerOnAnotherServerIsNotAwayUntilItGoes() async throws {
        let database = try await Database(.postgres)
        let ann = try await Cave(on: database, options).signUp("Ann")
        let bob = try await Cave(on: database, options).signUp("Bob")
        let eve = try await ann.cave.signUp("Eve")
        let (bobs, eves) = (try await device(of: bob), try await device(of: eve))
        let room = try await ann.createRoom()
        for member in [bob, eve] { try await member.join(room) }
        let listener = try await bob.listen("\(room)/events")
        try await eventually { try await database.run("SELECT count(*) FROM presence") == "1\n" }
        try await ann.post("heard", to: room)
        _ = try await eves.next()
        listener.close()
        try await eventually { try await database.run("SELECT count(*) FROM presence") == "0\n" }
        try await ann.post("missed", to: room)
        #expect(try FerryJSONValue(parsing: await bobs.next().payload)["aps"]?["alert"]?.text("body") == "missed")
    }

    @Test(arguments: Backend.allCases)
    func aDeadTokenIsForgottenAndARefusalIsLogged(on backend: Backend) async throws {
        let cave = try await Cave(on: Database(backend), options)
        let (ann, bob) = (try await cave.signUp("Ann"), try await cave.signUp("Bob"))
        let phone = try await device(of: bob)
        let room = try await ann.createRoom()
        try await bob.join(room)
        apns.refuseNext(status: 400, reason: .topicDisallowed)
        try await ann.post("refused", to: room)
        try await cave.process.waitUntil("log the refusal") { cave.process.errors.contains("TopicDisallowed") }
        #expect(try await cave.database.run("SELECT count(*) FROM devices") == "1\n")
        phone.uninstall()
        try await ann.post("to nobody", to: room)
        try await eventually { try await cave.database.run("SELECT count(*) FROM devices") == "0\n" }
        #expect(!cave.process.errors.contains(phone.token.hex))
    }

    @Test func aTildeThatTheShellLeftIsPartOfTheKeysPath() async throws {
        let result = try await Cave.refusal(
            "--database", folder.file("chat.db").path, "--push-key", "~/absent.p8", "--push-key-id", "A",
            "--push-team-id", "B", "--push-topic", "com.example.app")
        #expect(result.status != 0 && result.errors.contains("~/absent.p8"))
    }

    @Test func halfASetUpIsRefused() async throws {
        let result = try await Cave.refusal(
            "--database", folder.file("chat.db").path, "--push-topic", "com.example.app")
        #expect(result.status == 2 && result.errors.contains("--push-key is required"))
    }
}
