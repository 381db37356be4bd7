import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Testing

/// Sends to the stand-in of FerryPush's tests, where py-vapid checks each signature and http-ece decrypts each body.
@Suite struct WebPushTests {
    struct Service {
        let process: ChildProcess
        let greeting: FerryJSONValue
        let ca: URL

        init(for cave: Cave) async throws {
            let root = URL(filePath: #filePath).appending(path: "../../..").standardized
            let venv = try await ChildProcess.run(
                root.appending(path: "scripts/venv").path, ["http-ece==1.2.1", "py-vapid==1.9.6"],
                timeout: .seconds(600)
            ).checked()
            let pki = try await TestPKI.shared
            let key = try await cave.anonymous.get("/server").text("web_push_key")
            let script = root.appending(path: "Tests/FerryPushTests/webpush.py").path
            process = try ChildProcess(
                venv.output.dropLast() + "/bin/python",
                ["-I", script, pki.certificate(.good).path, pki.key(.good).path, key])
            greeting = try FerryJSONValue(parsing: await process.firstLine())
            ca = pki.ca
        }

        var origin: String { "https://127.0.0.1:\(greeting["port"] ?? 0)" }

        /// Returns the subscription's id. Its pushes get the status `answer`.
        @discardableResult
        func subscribe(_ visitor: Visitor, as name: String, answer: Int = 201) async throws -> String {
            let body: FerryJSONValue = [
                "endpoint": .string("\(origin)/push/0/\(answer)/\(name)"), "expirationTime": .null,
                "keys": greeting["browsers"]?[0] ?? .null,
            ]
            return try await visitor.send("PUT /subscriptions", body).expecting(201).text("id")
        }

        /// The payloads so far, by the name of their subscription.
        func payloads() async throws -> [String: [FerryJSONValue]] {
            let reply = try await Visitor.session(trusting: ca).data(from: #require(URL(string: origin + "/log")))
            var payloads: [String: [FerryJSONValue]] = [:]
            for push in try reply.expecting(200)["pushes"]?.array ?? [] {
                let payload = try FerryJSONValue(parsing: Data(base64Encoded: push.text("payload")) ?? Data())
                payloads[String(push.text("path").split(separator: "/")[3]), default: []].append(payload)
            }
            return payloads
        }
    }

    @Test(arguments: Backend.allCases)
    func onlyMembersWhoAreAwayArePushedTo(on backend: Backend) async throws {
        let team = try await Team(
            on: backend, "--web-push-allow", "127.0.0.1", "--web-push-cacert", TestPKI.shared.ca.path)
        let service = try await Service(for: team.bob.cave)
        let room = try await team.room("plans", isPrivate: true)
        for _ in 0..<2 { try await service.subscribe(team.bob.inBrowser, as: "browser") }
        try await service.subscribe(team.bob, as: "gone", answer: 410)
        try await service.subscribe(team.ann, as: "author")
        let outsiders = try await service.subscribe(team.eve, as: "outsider")
        #expect(try await team.bob.status("DELETE /subscriptions/\(outsiders)") == 404)

        let hidden = try await team.bob.listen("/events?presence=false")
        let text = "@Bob " + String(repeating: "\u{1}", count: 3000)
        try await team.ann.post(text, to: room)
        try await eventually { try await service.payloads()["browser"] != nil }
        try await eventually { try await team.database.run("SELECT count(*) FROM subscriptions") == "3\n" }
        hidden.close()

        let visible = try await team.bob.listen("/events")
        try await visible.wait(for: "ready")
        if backend == .postgres {
            try await eventually { try await team.database.run("SELECT count(*) FROM presence") == "1\n" }
        }
        try await team.ann.post("heard", to: room)
        try await visible.wait(for: "message 1 heard")
        // Shutting down ends Bob's stream, so the server must first have seen that he was there. Ann is away.
        try await team.bob.post("later", to: room)
        try await eventually { try await service.payloads()["author"] != nil }
        // Shutting down lets the pushes under way finish.
        try await team.ann.cave.process.stop(with: SIGTERM)
        let expected: FerryJSONValue = [
            "room": "1", "room_name": "plans", "direct": false, "message": "3", "author": "Ann",
            "text": .string("\(text.prefix(400))…"), "mentioned": true,
        ]
        var payloads = try await service.payloads()
        #expect(payloads.removeValue(forKey: "author")?.map { $0.text("text") } == ["later"])
        #expect(payloads == ["browser": [expected], "gone": [expected]])
    }

    @Test func byDefaultNothingIsSentToLoopbackAndASubscriptionEndsWithItsSession() async throws {
        let team = try await Team(on: .sqlite, "--web-push-cacert", TestPKI.shared.ca.path)
        let service = try await Service(for: team.bob.cave)
        try await service.subscribe(team.bob.inBrowser, as: "secret")
        try await team.ann.post("hello", to: team.room())
        let server = team.ann.cave.process
        try await server.waitUntil("log the refusal") { server.errors.contains("accepted 0 of 1 pushes") }
        #expect(try await service.payloads() == [:] && !server.errors.contains("secret"))
        try await team.bob.inBrowser.send("DELETE /account").expecting(200)
        #expect(try await team.database.run("SELECT count(*) FROM subscriptions") == "0\n")
        #expect(try await Cave(.sqlite, "--no-web-push").anonymous.get("/server") == ["signup": "open"])
    }
}
