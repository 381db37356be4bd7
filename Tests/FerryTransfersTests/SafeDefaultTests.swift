import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTransfers

@Suite(.timeLimit(.minutes(2))) struct SafeDefaultTests {
    static let inOrder = ["a.txt": "1", "a (1).txt": "2", "a (2).txt": "3"]

    /// "/N" gives N under the name a.txt, and "/1" waits for `gate`.
    func serveSharedName(in scene: Scene, gate: FerryFaultyServer.Gate) {
        scene.server.on("*") { request in
            let reply = FerryFaultyServer.Script.reply(
                String(request.path.dropFirst()), headers: ["Content-Disposition": "attachment; filename=a.txt"])
            return request.path == "/1" ? .wait(for: gate) + reply : reply
        }
    }

    func files(in folder: TemporaryDirectory) throws -> [String: String] {
        try Dictionary(
            uniqueKeysWithValues: folder.names().map { ($0, String(decoding: try folder.read($0), as: UTF8.self)) })
    }

    @Test(arguments: ["--no-clobber", "--clobber", "--skip-existing", "--if-changed"])
    func backgroundNamesFollowTheListAndSurviveARerun(mode: String) async throws {
        try await Scene.withDaemon { scene in
            let folder = try TemporaryDirectory()
            let gate = FerryFaultyServer.Gate()
            serveSharedName(in: scene, gate: gate)
            let words =
                ["download", "--background", mode, "--output-dir", folder.path]
                + (1...3).map { "\(scene.server.url("/\($0)"))" }
            for _ in 0..<2 {
                let ids = try await scene.start(words).wait().checked().output.split(separator: "\n").map(String.init)
                try await scene.server.request(3)
                gate.open()
                try await scene.start(["transfers", "wait"] + ids).wait()
                #expect(try files(in: folder) == Self.inOrder)
            }
        }
    }

    @Test func aQueuedUploadFailsAtARedirectAndKeepsItsPasswordPolicy() async throws {
        try await Scene.withDaemon { scene in
            let folder = try TemporaryDirectory()
            defer { withExtendedLifetime(folder) {} }
            let file = try folder.write("file", "content")
            scene.server.on("/old", .reply(status: 302, headers: ["Location": "/new"]))
            scene.server.on("/new", .reply("a sign-in page"))
            for flags in [["-X", "POST"], ["--digest"]] {
                let words = ["upload", "--background", "-u", "a:b", file.path, "\(scene.server.url("/old"))"] + flags
                let id = try await scene.start(words).firstLine()
                let result = try await scene.start(["transfers", "wait", id]).wait()
                #expect(result.status == 1 && result.errors.contains("\(scene.server.url("/new"))"), "\(result)")
            }
            #expect(scene.server.requests.map { $0.headers["Authorization"] } == ["Basic YTpi", nil])
        }
    }

    @Test func aListKeepsItsNamesAcrossALaunchAndAPause() async throws {
        var scene = try await Scene()
        scene.configuration.maximumConcurrentTransfers = 2
        let folder = try TemporaryDirectory()
        let gate = FerryFaultyServer.Gate()
        serveSharedName(in: scene, gate: gate)
        var queue = try await scene.open()
        let ids = try await queue.add(
            (1...3).map {
                var request = FerryTransferRequest.download(from: scene.server.url("/\($0)"), into: folder.url)
                request.options.existingFile = .replace
                return request
            })
        // The third starts although the second is waiting for its name.
        try await scene.server.request(3)
        try await queue.pause(ids[0])
        for id in ids[1...] { #expect(try await queue.wait(for: id).state == .succeeded) }
        await queue.close()
        // The two that have ended are old enough to be dropped, but the first still needs to know of them.
        try await age(scene)
        queue = try await scene.open()
        for completion in try await queue.pendingCompletions() { try await queue.acknowledge(completion) }
        await queue.close()
        queue = try await scene.open()
        #expect(try await queue.transfers().count == 3)
        gate.open()
        try await queue.resume(ids[0])
        #expect(try await queue.wait(for: ids[0]).state == .succeeded)
        #expect(try files(in: folder) == ["a.txt": "2", "a (1).txt": "3", "a (2).txt": "1"])
    }

    @Test func aQueueUsesSixConnectionsToAHost() async throws {
        var scene = try await Scene()
        scene.configuration.maximumConcurrentTransfers = 64
        let gate = FerryFaultyServer.Gate()
        scene.server.on("/a", .wait(for: gate) + .reply("ok"))
        let queue = try await scene.open()
        let ids = try await queue.add(
            (0..<20).map { try $0 % 2 == 0 ? scene.download("/a", to: "\($0)") : scene.upload("/a", .put) })
        try await scene.server.request(6)
        gate.open()
        for id in ids { #expect(try await queue.wait(for: id).state == .succeeded) }
        #expect(scene.server.connectionCount == 6)
    }

    @Test func aCompressedFileKeepsItsBytesInTheBackground() async throws {
        try await Scene.withDaemon { scene in
            let plain = Data("cargo".utf8)
            let packed = try await ChildProcess.run("gzip", input: plain).checked().outputData
            scene.server.on("*", .reply(headers: ["Content-Encoding": "gzip"], body: .data(packed)))
            for (flag, path, wanted) in [
                ("-s", "/a.gz", packed), ("--no-compressed", "/a", packed), ("--compressed", "/a.gz", plain),
            ] {
                let id = try await scene.ferry(
                    "download", "--background", flag, "-o", "file", "\(scene.server.url(path))"
                ).checked().line
                try await scene.ferry("transfers", "wait", id).checked()
                #expect(try scene.folder.read("file") == wanted, "\(flag)")
            }
        }
    }

    @Test func aBackgroundTryThatTimesOutIsRetriedWithinTheRetryLimit() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .stall, .reply("ok"))
            scene.server.on("/b", .stall)
            for (path, limit, status) in [("/a", "0", 0), ("/b", "0.5", 28)] as [(String, String, Int32)] {
                let id = try await scene.ferry(
                    "download", "--background", "-m", "1", "--retry-delay", "0.01", "--retry-max-time", limit,
                    "\(scene.server.url(path))"
                ).checked().line
                #expect(try await scene.ferry("transfers", "wait", id).status == status)
            }
            #expect(scene.server.requests.count { $0.path == "/b" } == 1)
        }
    }

    @Test func aFileGetsTheMaskOfTheProcessThatAskedForIt() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .reply("ok"))
            let line = """
                export XDG_STATE_HOME="$PWD/state"; umask 022; "$0" transfers list
                umask 077; "$0" transfers wait $("$0" download --background \(scene.server.url("/a")))
                """
            try await ChildProcess.run(
                "sh", ["-c", line, TestProcess.builtProduct("ferry").path], directory: scene.folder.url
            ).checked()
            #expect(try mode(of: scene.folder.file("a").path) == 0o600)
        }
    }

    @Test func aFailedDownloadTakesItsBytesAlongWhenItIsDropped() async throws {
        let scene = try await Scene()
        scene.server.on("/a", .reply(headers: ["ETag": "\"1\""], body: .data(content)).cut(after: 1000))
        var queue = try await scene.open()
        try await queue.add(scene.download("/a", retries: 0))
        try await queue.acknowledge(queue.firstCompletions(1)[0])
        await queue.close()
        let hasBytes = { try scene.folder.names().contains { $0.hasPrefix(".ferry") } }
        #expect(try hasBytes())
        try await age(scene)
        queue = try await scene.open()
        try await eventually { try !hasBytes() }
        await queue.close()
    }

    /// Makes the transfers that have ended old enough to be dropped.
    func age(_ scene: Scene) async throws {
        let script = """
            import sqlite3
            sqlite3.connect('journal', isolation_level=None).execute('UPDATE transfers SET ended = 1 WHERE ended')
            """
        try await ChildProcess.run("/usr/bin/python3", ["-c", script], directory: scene.folder.url).checked()
    }
}
