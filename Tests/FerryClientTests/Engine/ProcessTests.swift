import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// Another process with a cache on disk.
private struct Peer {
    let process: ChildProcess
    private let port: String
    private let session: FerrySession

    init(server: FerryFaultyServer, directory: TemporaryDirectory, capacity: Int = 16 << 20, fileLimit: Int? = nil)
        async throws
    {
        // With the signal ignored, a write past the limit fails as one to a full disk does.
        let limit = fileLimit.map { "trap '' XFSZ; ulimit -f \($0); " } ?? ""
        let program = try TestProcess.builtProduct("CacheFrontEnd").path
        process = try ChildProcess(
            "sh",
            [
                "-c", limit + "exec \"$@\"", "sh", program, "http://127.0.0.1:\(server.port)", directory.path,
                "\(capacity)",
            ])
        port = try await process.firstLine()
        var configuration = FerrySession.Configuration()
        configuration.cache = nil
        session = FerrySession(configuration: configuration)
    }

    @discardableResult
    func load(_ path: String = "/", method: FerryMethod = .get) async throws -> (verdict: String?, body: Data) {
        let url = try #require(URL(string: "http://127.0.0.1:\(port)\(path)"))
        let response = try await session.data(for: FerryRequest(url: url, method: method))
        return (response.headers["cache-verdict"], response.body)
    }
}

@Suite struct ProcessTests {
    @Test func processesSeeEachOthersEntriesAndInvalidations() async throws {
        let (server, directory) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("/", .reply("one", headers: anHour))
        let one = try await Peer(server: server, directory: directory)
        let other = try await Peer(server: server, directory: directory)
        #expect(try await [one.load().verdict, other.load().verdict] == ["miss", "hit"])
        try await one.load(method: .put)
        #expect(try await [other.load().verdict, one.load().verdict] == ["miss", "hit"])
    }

    @Test func aProcessKilledWhileWritingLeavesNothingBehind() async throws {
        let (server, directory, body) = (try await FerryFaultyServer(), try TemporaryDirectory(), noise(900_000))
        let full = FerryFaultyServer.Script.reply(headers: anHour, body: .data(body))
        server.on("/", full.after(bytes: 800_000, .stall), full)
        server.on("/other", .reply("other"))
        let victim = try await Peer(server: server, directory: directory)
        async let interrupted = try? victim.load()
        try await eventually { !directory.cacheFiles(in: "drafts").isEmpty }
        try await Peer(server: server, directory: directory).load("/other")
        #expect(directory.cacheFiles(in: "drafts").count == 1, "a living writer's draft stays")
        try await victim.process.stop()
        #expect(await interrupted == nil)

        let heir = try await Peer(server: server, directory: directory)
        #expect(try await heir.load() == ("miss", body))
        #expect(try await heir.load() == ("hit", body))
        try await eventually { directory.cacheFiles(in: "drafts").isEmpty }
    }

    @Test func racingAndDyingProcessesServeRightBodiesWithinTheCapacity() async throws {
        let (server, directory, capacity) = (try await FerryFaultyServer(), try TemporaryDirectory(), 1_500_000)
        let bodies = (0..<16).map { noise(1000 + $0 * 20_000, seed: UInt64($0)) }
        for (number, body) in bodies.enumerated() {
            server.on("/\(number)", .reply(headers: anHour, body: .data(body)))
        }
        func hammer(_ peer: Peer, seed: UInt64, count: Int) async throws -> Int {
            var (random, hits) = (SeededGenerator(seed: seed), 0)
            for step in 0..<count {
                let number = Int.random(in: bodies.indices, using: &random)
                let (verdict, body) = try await peer.load("/\(number)", method: step % 7 == 6 ? .put : .get)
                #expect(body == bodies[number])
                if verdict == "hit" { hits += 1 }
            }
            return hits
        }
        let survivor = try await Peer(server: server, directory: directory, capacity: capacity)
        for round: UInt64 in 0..<4 {
            let victim = try await Peer(server: server, directory: directory, capacity: capacity)
            async let first = try? hammer(victim, seed: 100 + round, count: .max)
            async let second = try? hammer(victim, seed: 200 + round, count: .max)
            #expect(try await hammer(survivor, seed: round, count: 40) > 0)
            try await victim.process.stop()
            _ = await (first, second)
        }
        var configuration = FerrySession.Configuration()
        configuration.cache = .disk(at: directory.url, capacity: Int64(capacity))
        let booked = try #require(try await FerrySession(configuration: configuration).cache?.storedBytes)
        let actual = try directory.cacheFiles().reduce(0) { try $0 + Data(contentsOf: $1).count }
        // A process that dies, or removes an entry during a count, can leave that one out of the ledger.
        #expect(actual <= capacity + 2 * 310_000 && booked <= capacity)
    }

    @Test func aDiskThatTakesNoMoreFailsNoLoad() async throws {
        let (server, directory, body) = (try await FerryFaultyServer(), try TemporaryDirectory(), noise(900_000))
        server.on("/", .reply(headers: anHour, body: .data(body)))
        let peer = try await Peer(server: server, directory: directory, fileLimit: 600)
        for _ in 1...2 { #expect(try await peer.load() == ("miss", body)) }
        try await eventually { directory.cacheFiles(in: "drafts").isEmpty }
    }

    @Test func aLockThatIsNeverFreedHoldsUpNoHitAndKeepsNothingInvalid() async throws {
        let rig = try await Rig(.disk)
        rig.server.on("/", .reply("one", headers: anHour))
        try await rig.get()
        _ = try await rig.cache.storedBytes
        let ledger = open(rig.directory.file("ferry-cache-1/ledger").path, O_RDWR | O_CLOEXEC)
        defer { close(ledger) }
        #expect(flock(ledger, LOCK_EX) == 0)
        #expect(try await rig.get().outcome == "hit one")
        try await rig.get(method: .put)
        #expect(try await !rig.holds())
    }
}
