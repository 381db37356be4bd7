import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct PolicyTests {
    static let rows: [(FerryCachePolicy, [String], String?)] = [
        (.useProtocolCachePolicy, ["hit one", "revalidated one"], nil),
        (.returnStaleDataOnError, ["hit one", "revalidated one"], nil),
        (.reloadIgnoringLocalCacheData, ["miss one", "miss one"], nil),
        (.reloadIgnoringLocalAndRemoteCacheData, ["miss one", "miss one"], "no-cache"),
        (.reloadRevalidatingCacheData, ["revalidated one", "revalidated one"], "max-age=0"),
        (.returnCacheDataElseLoad, ["hit one", "stale one"], nil),
        (.returnCacheDataDontLoad, ["hit one", "stale one"], nil),
    ]

    @Test(arguments: rows)
    func treatsFreshAndStaleCopies(policy: FerryCachePolicy, outcomes: [String], control: String?) async throws {
        let rig = try await Rig { $0.cachePolicy = policy }
        let full = FerryFaultyServer.Script.reply("one", headers: ["Cache-Control": "max-age=60", "ETag": "\"1\""])
        let isReload = outcomes[0] == "miss one"
        rig.server.on("/", full, isReload ? full : .reply(status: 304))
        try await rig.get(policy: .useProtocolCachePolicy)
        #expect(try await rig.get().outcome == outcomes[0])
        rig.time.advance(100)
        #expect(try await rig.get().outcome == outcomes[1])
        #expect(rig.server.requests.last?.headers["cache-control"] == control)
        #expect(rig.server.requests.dropFirst().allSatisfy { $0.headers.contains("if-none-match") != isReload })
    }

    @Test func forbiddenLoadsAreNotMadeEvenWithoutACache() async throws {
        for rig in [try await Rig(), try await Rig { $0.cache = nil }] {
            for method: FerryMethod in [.get, .post] {
                #expect(
                    await errorCode { try await rig.get(policy: .returnCacheDataDontLoad, method: method) }
                        == .notCached)
            }
            #expect(rig.server.connectionCount == 0)
        }
    }

    @Test(arguments: Medium.allCases) func showsTheLastGoodCopyOffline(medium: Medium) async throws {
        let rig = try await Rig(medium) { $0.cachePolicy = .returnStaleDataOnError }
        rig.server.on("/old", .reply(status: 301, headers: ["Location": "/"]))
        rig.server.on(
            "/", .reply("one", headers: ["Cache-Control": "max-age=0, private, must-revalidate"]),
            .reply("no", status: 403, headers: ["Cache-Control": "private"]))
        #expect(try await !rig.get("/old").cacheVerdict.isStale)
        #expect(try await rig.get().status == 403)
        await rig.server.stop()
        rig.time.advance(500)
        let copy = try await rig.get("/old")
        #expect(copy.outcome == "stale-if-error one" && copy.cacheVerdict.isStale && copy.headers["age"] == "500")
        #expect(await errorCode { try await rig.get(policy: .useProtocolCachePolicy) } == .cannotConnect)
        #expect(await errorCode { try await rig.get("/never") } == .cannotConnect)
    }

    @Test func theHookRefusesOrAltersWhatIsStored() async throws {
        struct Objection: Error {}
        let rig = try await Rig {
            $0.cacheHook = { response in
                if response.url.path == "/throws" { throw Objection() }
                return response.url.path == "/refused"
                    ? nil : ["Cache-Control": "max-age=60", "Content-Encoding": "br"]
            }
        }
        for path in ["/refused", "/throws"] { rig.server.on(path, .reply("one", headers: anHour)) }
        rig.server.on("/", .reply("one", headers: ["Cache-Control": "no-store", "X-Secret": "1"]))
        try await rig.get("/refused")
        #expect(try await !rig.holds("/refused"))
        #expect(try await rig.get().headers["x-secret"] == "1")
        let hit = try await rig.get()
        #expect(hit.outcome == "hit one" && hit.headers["x-secret"] == nil)
        await #expect(throws: Objection.self) { try await rig.get("/throws") }
    }

    @Test func aHookThatHangsEndsWithItsLoad() async throws {
        let rig = try await Rig {
            $0.timeouts.total = .milliseconds(100)
            $0.cacheHook = { _ in
                try await Task.sleep(for: .seconds(600))
                return nil
            }
        }
        rig.server.on("/", .reply("one"))
        #expect(await errorCode { try await rig.get() } == .totalTimedOut)
    }

    @Test(arguments: [FerrySession.Configuration.default, .ephemeral])
    func thePresetsGiveEachSessionItsOwnMemory(configuration: FerrySession.Configuration) async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reply("one", headers: anHour), .reply("two"))
        let session = FerrySession(configuration: configuration)
        _ = try await session.data(from: server.url())
        #expect(try await session.data(from: server.url()).outcome == "hit one")
        #expect(try await FerrySession(configuration: configuration).data(from: server.url()).outcome == "miss two")
        #expect(configuration.cache == .memory())
    }
}
