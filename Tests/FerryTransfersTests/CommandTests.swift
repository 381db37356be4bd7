import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTransfers

@Suite(.timeLimit(.minutes(2))) struct CommandTests {
    static let stalling = FerryFaultyServer.Script.reply(headers: ["ETag": "\"1\""], body: .generated(1 << 20))
        .after(bytes: 300_000, .stall)

    @Test func waitSaysWhyATransferIsNotRunning() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .stall, .reply("ok"))
            scene.configuration.maximumConcurrentTransfers = 1
            let queue = try await FerryTransferQueue.background(identifier: "ferry", configuration: scene.configuration)
            let ids = try await queue.add([scene.download("/a"), scene.download("/a", to: "other")])
            try await scene.server.request(1)
            let wait = try scene.start(["transfers", "wait", ids[1]])
            try await wait.waitUntil("say so") { wait.errors.contains("is queued behind") }
            try await queue.pause(ids[1])
            try await wait.waitUntil("say so") { wait.errors.contains("is paused. 'ferry transfers resume \(ids[1])'") }
            try await queue.cancel(ids[0])
            try await queue.resume(ids[1])
            try await wait.wait().checked()
        }
    }

    @Test func clearingPartialFilesSparesThoseThatAreHeld() async throws {
        try await Scene.withDaemon { scene in
            let folder = try TemporaryDirectory()
            scene.server.on("*", Self.stalling)
            func start(_ command: String, _ name: String) throws -> ChildProcess {
                try scene.start([command, "-o", folder.file(name).path, "\(scene.server.url("/" + name))"])
            }
            func saves(_ name: String) async throws {
                try await eventually("bytes of \(name)") {
                    try await FerryResumeData.find(at: folder.file(name)) != nil
                }
            }
            func states(_ action: String) async throws -> [String] {
                let output = try await scene.ferry("partials", action, folder.path).checked().output
                return output.split(separator: "\n").map { String($0.prefix { $0 != "\t" }) }.sorted()
            }

            let killed = [try start("get", "a"), try start("download", "b")]
            let running = [try start("get", "c"), try start("download", "d")]
            try await scene.server.request(4)
            // The daemon knows nothing of a queue in this process.
            let own = try await scene.open()
            let background = try await FerryTransferQueue.background(
                identifier: "app", configuration: scene.configuration)
            for (queue, name) in [(own, "e"), (background, "f")] {
                let id = try await queue.add(.download(from: scene.server.url("/" + name), to: folder.file(name)))
                try await saves(name)
                try await queue.pause(id)
            }
            try await saves("b")
            for process in killed { _ = try await process.stop(with: SIGKILL) }
            // A transfer that has not started yet will go on from what a foreground download has left.
            let taken = try start("download", "g")
            try await saves("g")
            _ = try await taken.stop(with: SIGKILL)
            var later = FerryTransferRequest.download(from: scene.server.url("/g"), to: folder.file("g"))
            later.earliestStart = Date() + 3600
            try await background.add(later)
            let mine = [".ferry-\(String(repeating: "0", count: 32)).journal", ".ferry-notes.part", "a.part"]
            for name in mine { try folder.write(name, "mine") }

            let held = ["queued", "queued", "queued", "running", "running"]
            #expect(try await states("list") == (held + ["abandoned", "resumable"]).sorted())
            #expect(try await states("clear") == ["abandoned", "resumable"])
            #expect(try await states("list") == held)
            #expect(try Set(folder.names()).isSuperset(of: mine))
            for process in running { _ = try await process.stop() }
            await own.close()
        }
    }

    @Test func theDaemonHonoursAddressFlagsAndContinuesAFile() async throws {
        try await Scene.withDaemon { scene in
            let date = "Sun, 06 Nov 1994 08:49:37 GMT"
            scene.server.on(
                "/a", .reply("cdef", status: 206, headers: ["Content-Range": "bytes 2-5/6", "Last-Modified": date]))
            let file = try scene.folder.write("a", "abcd")
            let id = try await scene.ferry(
                "download", "--background", "-4RC-", "--connect-to", "::b.test:\(scene.server.port)", "--resolve",
                "b.test:\(scene.server.port):127.0.0.1", "-o", file.path, "http://a.test/a"
            ).checked().output
            try await scene.ferry("transfers", "wait", String(id.dropLast())).checked()
            #expect(try scene.folder.read("a") == Data("abcdef".utf8))
            #expect(fileStatus(at: file.path)?.modificationTime.tv_sec == 784_111_777)
        }
    }

    @Test func anAddressPolicyIsStoredAndApplied() async throws {
        let scene = try await Scene()
        scene.server.on("/a", .reply("ok"))
        let queue = try await scene.open()
        var transfer = scene.download("/a")
        transfer.addressPolicy = try .publicOnly.allowing("127.0.0.0/8").denying("127.0.0.1")
        #expect(try await queue.wait(for: queue.add(transfer)).error?.code == .addressForbidden)
        #expect(scene.server.connectionCount == 0)
        transfer.addressPolicy = try .publicOnly.allowing("127.0.0.1")
        #expect(try await queue.wait(for: queue.add(transfer)).state == .succeeded)
        transfer.addressPolicy = try .custom(named: "any") { _, _ in true }.denying("10.0.0.0/8")
        let code = await failure { try await queue.add(transfer) }
        #expect(code == .invalidConfiguration)
        await queue.close()
    }

    @Test func connectionSettingsSurviveTheJournal() throws {
        var transfer = FerryTransferRequest.download(
            from: try #require(URL(string: "https://a.test/")), to: URL(filePath: "/a"))
        transfer.tls.maximumVersion = .tls12
        transfer.addressFamily = .ipv6
        transfer.hostOverrides = [
            try .resolve(nil, port: 1, to: [#require(FerryIPAddress("::1"))]),
            try .connect("a", port: nil, toHost: nil, port: 2),
        ]
        let job = try JSONDecoder().decode(Job.self, from: Coding.encode(Job(transfer, proxies: .direct, umask: nil)))
        var settings = FerrySession.Configuration()
        try job.connection.apply(to: &settings)
        #expect(settings.tls.maximumVersion == .tls12 && settings.addressFamily == .ipv6)
        #expect(settings.hostOverrides == transfer.hostOverrides)
    }
}
