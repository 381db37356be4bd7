import FerryTestSupport
import FerryTesting
import FerryTransfers
import Foundation
import Testing

@Suite(.timeLimit(.minutes(2))) struct DaemonTests {
    @Test func anAppGetsEachMissedCompletionUntilItAcknowledgesIt() async throws {
        try await Scene.withDaemon { scene in
            let gate = FerryFaultyServer.Gate()
            scene.server.on("/a", .wait(for: gate) + .reply("ok"))
            let record = "echo \"$FERRY_SESSION $FERRY_TRANSFER_STATE $1\" >> \"$0\""
            scene.configuration.completionCommand = [
                "/bin/sh", "-c", record, scene.folder.file("log").path, "$HOME; *",
            ]
            var app = try await FerryTransferQueue.background(identifier: "app", configuration: scene.configuration)
            let ids = try await app.add([scene.download("/a", to: "1"), scene.download("/a", to: "2")])
            #expect(!app.isInProcess)
            await app.close()
            gate.open()
            let expected = Data(String(repeating: "app succeeded $HOME; *\n", count: 2).utf8)
            try await eventually { (try? scene.folder.read("log")) == expected }

            app = try await FerryTransferQueue.background(identifier: "app", configuration: scene.configuration)
            let missed = try await app.firstCompletions(2)
            #expect(Set(missed.map(\.transfer.id)) == Set(ids))
            #expect(try await app.progress().totalBytes == 4)
            try await app.acknowledge(missed[0])
            try await scene.ferry("daemon", "stop").checked()
            #expect(try await app.firstCompletions(1).map(\.id) == [missed[1].id])
            #expect(try scene.folder.read("log") == expected)
            #expect(try await scene.listing().isEmpty)
        }
    }

    @Test func postsANotificationWhoseTextStaysText() async throws {
        try await Scene.withDaemon { scene in
            let tool = try scene.folder.write("tool", "#!/bin/sh\nprintf '%s|' \"$@\" > \"$HOME/shown\"\n")
            // Another test's child may inherit a file that is written here, and then it cannot be run.
            try await ChildProcess.run("install", [tool.path, scene.folder.file("notify-send").path]).checked()
            let daemon = try await scene.startDaemon(environment: ["PATH": scene.folder.path])
            scene.server.on("/a", .reply("ok"))
            scene.configuration.postsNotifications = true
            let app = try await FerryTransferQueue.background(identifier: "app", configuration: scene.configuration)
            try await app.add(scene.download("/a", to: "-<b>"))
            let expected = Data("--app-name=app|--|Download finished|-&lt;b&gt;|".utf8)
            try await eventually { (try? scene.folder.read("shown")) == expected }
            #expect(try await daemon.stop(with: SIGTERM).status == 0)
        }
    }

    @Test(arguments: ["/no/such/ferry", "/bin/false"]) func runsInProcessWithoutADaemon(program: String) async throws {
        try await Scene.withDaemon { scene in
            scene.server.stallOnce(at: "/a")
            scene.configuration.daemonExecutable = URL(filePath: program)
            let app = try await FerryTransferQueue.background(identifier: "app", configuration: scene.configuration)
            #expect(app.isInProcess)
            let id = try await app.add(scene.download("/a"))
            try await app.stalls(id)
            await app.close()
            try await scene.ferry("transfers", "wait", "--session", "app", id).checked()
            #expect(try scene.folder.read("file") == content)
        }
    }

    @Test func aListingInJSONCannotSteerATerminal() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .reply("ok"))
            let name = "é\u{9B}\u{202E}"
            try await scene.ferry("download", "--background", "-o", name, "\(scene.server.url("/a"))").checked()
            let output = try await scene.ferry("transfers", "list", "--json").checked().output
            #expect(output.contains(#"é\u009b\u202e""#))
            #expect(try await (scene.listing().first?["file"] as? String)?.hasSuffix(name) == true)
        }
    }

    @Test func racingClientsShareOneDaemon() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .reply("ok"))
            let clients = try (1...5).map {
                try scene.start(["download", "--background", "-o", "\($0)", "\(scene.server.url("/a"))"])
            }
            var ids: [String] = []
            for client in clients { ids.append(try await client.wait().checked().line) }
            try await scene.start(["transfers", "wait"] + ids).wait().checked()
            #expect(try await scene.listing().count == 5 && scene.server.requests.count == 5)
            #expect(
                try mode(of: scene.socket) == 0o600 && mode(of: scene.folder.path + "/state/ferry/transfers") == 0o700)
            let second = try await scene.ferry("daemon")
            #expect(second.status == 1 && second.errors.contains("already running"))
        }
    }

    @Test(arguments: [true, false]) func aDownloadOutlastsTheDaemon(isKilled: Bool) async throws {
        try await Scene.withDaemon { scene in
            scene.server.stallOnce(at: "/a")
            let daemon = try await scene.startDaemon()
            let id = try await scene.ferry("download", "--background", "\(scene.server.url("/a?key=hush"))").checked()
                .line
            try await eventually { try await scene.listing().first?["bytes"] as? Int == 100_000 }
            let line = try #require(await scene.listing().first)
            #expect(
                line["id"] as? String == id && line["state"] as? String == "running" && line["total"] as? Int == 300_000
            )
            #expect(line["url"] as? String == "\(scene.server.url("/a"))")
            if isKilled { daemon.send(SIGKILL) } else { try await scene.ferry("daemon", "stop").checked() }
            #expect(try await (daemon.wait().status == 0) != isKilled)
            try await scene.ferry("transfers", "wait", id).checked()
            #expect(try scene.folder.read("a") == content)
            #expect(try await !scene.journalHolds("hush"))
        }
    }

    @Test func aPostThatACrashCutOffIsSentAgainOnlyWhenAsked() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .stall, .reply("ok"))
            try scene.folder.write("sent", "cargo")
            let daemon = try await scene.startDaemon()
            let id = try await scene.ferry("upload", "--background", "-X", "POST", "sent", "\(scene.server.url("/a"))")
                .checked().line
            _ = try await scene.server.request(1)
            #expect(try await scene.ferry("transfers", "pause", id).errors.contains("not safe to repeat"))
            try await daemon.stop()
            let result = try await scene.ferry("transfers", "wait", id)
            #expect(result.status == 1 && result.errors.contains("may have acted") && scene.server.requests.count == 1)
            try await scene.ferry("transfers", "resume", id).checked()
            try await scene.ferry("transfers", "wait", id).checked()
            #expect(scene.server.requests.last?.text == "cargo")
        }
    }

    @Test(arguments: [true, false]) func stoppingWaitsForAPostAndAnswersMeanwhile(bySignal: Bool) async throws {
        try await Scene.withDaemon { scene in
            let gate = FerryFaultyServer.Gate()
            scene.server.on("/kept", .wait(for: gate) + .reply("ok"))
            scene.server.on("/dropped", .stall)
            scene.server.on("/later", .reply("ok"))
            try scene.folder.write("sent", "cargo")
            let daemon = try await scene.startDaemon()
            let post = { [scene] (path: String) in
                try await scene.ferry("upload", "--background", "-X", "POST", "sent", "\(scene.server.url(path))")
                    .checked().line
            }
            let (kept, dropped) = (try await post("/kept"), try await post("/dropped"))
            _ = try await scene.server.request(2)
            let stopper = bySignal ? daemon : try scene.start(["daemon", "stop"])
            if bySignal { daemon.send(SIGTERM) }
            try await stopper.waitUntil("it says why it waits") { stopper.errors.contains(kept) }

            let later = try await post("/later")
            try await scene.ferry("transfers", "cancel", dropped).checked()
            #expect(try await scene.listing().map { $0["state"] as? String } == ["running", "cancelled", "queued"])
            gate.open()
            try await stopper.wait().checked()
            try await daemon.wait().checked()
            try await scene.ferry("transfers", "wait", kept, later).checked()
            #expect(scene.server.requests.count == 3)
        }
    }

    @Test func theCommandsSteerTransfersAndTellHowTheyEnded() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/slow", .stall)
            scene.server.on("/gone", .reply(status: 404))
            scene.server.on("/locked") {
                $0.headers["authorization"] == "Basic YTpi" && $0.headers["x-own"] == "1"
                    ? .reply("ok") : .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
            }
            let urls = ["/slow", "/gone", "/locked"].map { "\(scene.server.url($0))" }
            let ids = try await scene.start(["download", "--background", "-H", "X-Own: 1"] + urls).wait().checked().line
                .components(separatedBy: "\n")
            try #require(ids.count == 3)
            try await scene.ferry("transfers", "pause", ids[0]).checked()
            #expect(try await scene.ferry("transfers", "list").output.contains("\(ids[0])  paused"))
            try await scene.ferry("transfers", "cancel", ids[0]).checked()
            for (id, status, words) in [
                (ids[0], 1, "cancelled"), (ids[1], 22, "404"), (ids[2], 22, "resume -u"), ("x", 1, "no transfer"),
            ] {
                let result = try await scene.ferry("transfers", "wait", id)
                #expect(result.status == status && result.errors.contains(words), "\(result)")
            }
            #expect(try await scene.ferry("transfers", "resume", ids[1]).errors.contains("forgotten"))
            try await scene.ferry("transfers", "resume", "-u", "a:b", ids[2]).checked()
            try await scene.ferry("transfers", "wait", ids[2]).checked()
        }
    }

    @Test func carriesTrustToTheDaemonAndRefusesFlagsThatItCannotCarry() async throws {
        try await Scene.withDaemon { scene in
            let server = try await FerryFaultyServer(.init(tls: .selfSigned))
            server.on("/a", .reply("ok"))
            try scene.folder.write("ca.pem", #require(server.certificate))
            let pin = "sha256//" + Data(count: 32).base64EncodedString()
            for (flags, status) in [([], 60), (["--cacert", "ca.pem"], 0), (["-k", "--pinnedpubkey", pin], 90)] {
                let id = try await scene.start(["download", "--background", "\(server.url("/a"))"] + flags).wait()
                    .checked().line
                #expect(try await scene.ferry("transfers", "wait", id).status == status)
            }
            for flags in [["-d", "a"], ["--cache", "c"], ["-H", "Accept:"], ["--no-resume"]] {
                let result = try await scene.start(["download", "--discretionary", "\(server.url("/a"))"] + flags)
                    .wait()
                #expect(result.status == 2 && result.errors.contains("background"), "\(result)")
            }
            #expect(try await scene.ferry("transfers", "list", "--session", "../up").errors.contains("identifier"))
        }
    }

    @Test func exitsWhenIdleButNotWhileItHasWork() async throws {
        try await Scene.withDaemon { scene in
            scene.server.on("/a", .stall, .delay(.seconds(1)) + .reply("ok"))
            try await scene.ferry("download", "--background", "\(scene.server.url("/a"))").checked()
            _ = try await scene.server.request(1)
            try await scene.ferry("daemon", "stop").checked()
            try await scene.ferry("daemon", "--idle-exit", "0.1").checked()
            #expect(
                try scene.folder.read("a") == Data("ok".utf8) && !FileManager.default.fileExists(atPath: scene.socket))
        }
    }

    @Test func refusesAnotherVersionOfTheProtocolOrTheJournal() async throws {
        try await Scene.withDaemon { scene in
            _ = try await scene.listing()
            for (path, body, words) in [
                ("v2", #"{"list":{"after":0}}"#, #""transfers":[]"#),
                ("v1", #"{"list":{"after":0}}"#, "daemonIncompatible"),
                ("v2", "[", "daemonIncompatible"),
            ] {
                let arguments = [
                    "-s", "--unix-socket", scene.socket, "-d", body, "http://localhost/\(path)/sessions/ferry",
                ]
                #expect(try await ChildProcess.run("curl", arguments).output.contains(words))
            }
            try await scene.ferry("daemon", "stop").checked()
            let name = "state/ferry/transfers/ferry.sqlite"
            var journal = try scene.folder.read(name)
            journal[63] += 1
            try scene.folder.write(name, journal)
            let result = try await scene.ferry("transfers", "list")
            #expect(result.status == 1 && result.errors.contains("newer"), "\(result)")
            try await scene.ferry("daemon", "stop").checked()
            #expect(try scene.folder.read(name) == journal)
        }
    }

    @Test func worksInAFolderTooDeepForASocketsPath() async throws {
        let scene = try await Scene()
        let deep = String(repeating: "d", count: 150)
        #expect(try await scene.ferry("transfers", "list", "--state-dir", deep).status == 0)
        try await scene.ferry("daemon", "stop", "--state-dir", deep).checked()
        #expect(!FileManager.default.fileExists(atPath: scene.folder.file(deep + "/daemon.socket").path))
    }

    @Test func survivesSomeRoundsOfFaults() async throws {
        let script = URL(filePath: #filePath).appending(path: "../../../scripts/faults").standardized.path
        let ferry = try TestProcess.builtProduct("ferry").path
        let result = try await ChildProcess.run(
            script, [ferry, "--only", "downloads", "--rounds", "5"], timeout: .seconds(110)
        ).checked()
        #expect(result.output.contains(#""background rounds": 3"#), "\(result)")
    }
}
