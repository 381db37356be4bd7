import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct DiskTests {
    @Test func filesArePrivateAndHoldNoSecretOfTheRequest() async throws {
        let rig = try await Rig(.disk)
        try rig.directory.write("mine.txt", "kept")
        rig.server.on("/", .reply("one", headers: ["Cache-Control": "max-age=60", "Vary": "Cookie"]))
        try await rig.get("/?key=hunter2", ["Authorization": "hunter2", "Cookie": "a=hunter2"])
        #expect(rig.directory.cacheFiles().count == 1)
        for file in rig.directory.cacheFiles(in: "") + [rig.directory.file("ferry-cache-1")] {
            let mode = try #require(
                try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int)
            #expect(mode & 0o077 == 0 && (try? Data(contentsOf: file))?.range(of: Data("hunter2".utf8)) == nil)
        }
        try await rig.cache.removeAll()
        #expect(try rig.directory.names() == ["ferry-cache-1", "mine.txt"])
    }

    @Test func anEntryDamagedAtAnyByteIsDroppedAndTheLoadGoesOn() async throws {
        let rig = try await Rig(.disk)
        rig.server.on("/", .reply("one", headers: anHour))
        try await rig.get()
        let file = try #require(rig.directory.cacheFiles().first)
        let good = try Data(contentsOf: file)
        for index in good.indices {
            var flipped = good
            flipped[index] ^= 0x81
            try (index % 4 == 3 && index > 30 ? good.prefix(index) : flipped).write(to: file)
            #expect(try await rig.get().outcome == "miss one", "at byte \(index)")
        }
        try Data().write(to: file)
        #expect(try await !rig.holds() && rig.directory.cacheFiles().isEmpty)
    }

    @Test func damageDeepInABodyIsFoundEvenAfterA304() async throws {
        let (rig, body) = (try await Rig(.disk), noise(900_000))
        let full = FerryFaultyServer.Script.reply(headers: ["ETag": "\"1\""], body: .data(body))
        rig.server.on("/", full, .reply(status: 304), full)
        try await rig.get()
        let file = try #require(rig.directory.cacheFiles().first)
        var bytes = try Data(contentsOf: file)
        bytes[890_000] ^= 1
        try bytes.write(to: file)
        let response = try await rig.get()
        #expect(response.cacheVerdict == .miss && response.body == body && rig.server.requests.count == 3)
    }

    @Test func anEntryMovedToAnotherURLIsNotServed() async throws {
        let rig = try await Rig(.disk)
        for path in ["/a", "/b"] {
            rig.server.on(path, .reply(path, headers: anHour))
            try await rig.get(path)
        }
        let files = rig.directory.cacheFiles()
        for (file, bytes) in zip(files, try files.reversed().map { try Data(contentsOf: $0) }) {
            try bytes.write(to: file)
        }
        #expect(try await rig.get("/a").outcome == "miss /a")
    }

    @Test func recountsAfterALostLedgerAndRecoversFromALostFolder() async throws {
        let rig = try await Rig(.disk)
        rig.server.on("/", .reply("one", headers: anHour))
        try await rig.get()
        try rig.directory.write("ferry-cache-1/ledger", "not the size at all")
        #expect(try await rig.cache.storedBytes == 8192)
        try FileManager.default.removeItem(at: rig.directory.url)
        #expect(try await [rig.get().outcome, rig.get().outcome] == ["miss one", "hit one"])
    }

    @Test func aPlaceThatCannotBeUsedIsNamed() async throws {
        let directory = try TemporaryDirectory()
        try FileManager.default.createSymbolicLink(
            at: directory.file("ferry-cache-1"), withDestinationURL: directory.url)
        let places = [try directory.write("file", ""), directory.url, try #require(URL(string: "http://a.test/"))]
        for storage in places.map({ FerryCache.Storage.disk(at: $0) }) + [.memory(capacity: 0)] {
            let rig = try await Rig { $0.cache = storage }
            #expect(await errorCode { try await rig.get() } == .invalidConfiguration)
        }
    }

    #if FERRY_ENGINE
        @Test func whatAnUnverifiedServerSaidIsNotServedToASessionThatVerifies() async throws {
            let (server, directory) = (try await FerryFaultyServer(.init(tls: .selfSigned)), try TemporaryDirectory())
            server.on("/", .reply("forged", headers: anHour))
            var configuration = FerrySession.Configuration()
            (configuration.cache, configuration.tls.verifiesServer) = (.disk(at: directory.url), false)
            _ = try await FerrySession(configuration: configuration).data(from: server.url())
            configuration.tls.verifiesServer = true
            let session = FerrySession(configuration: configuration)
            #expect(await errorCode { try await session.data(from: server.url()) } == .certificateUntrusted)
        }

        @Test func sessionsOnDifferentSocketsShareNothing() async throws {
            let directory = try TemporaryDirectory()
            for name in ["a", "b"] {
                let server = try await FerryFaultyServer(.init(unixSocketPath: directory.file(name).path))
                server.on("/", .reply(name, headers: anHour))
                var configuration = FerrySession.Configuration()
                (configuration.cache, configuration.unixSocketPath) = (
                    .disk(at: directory.url), directory.file(name).path
                )
                let url = try #require(URL(string: "http://localhost/"))
                #expect(try await FerrySession(configuration: configuration).data(from: url).outcome == "miss \(name)")
                await server.stop()
            }
        }
    #endif
}
