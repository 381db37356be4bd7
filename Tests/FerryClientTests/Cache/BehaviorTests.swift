import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct BehaviorTests {
    @Test(arguments: Medium.allCases)
    func aResourceWithAnOldDateIsRevalidatedAtEachPoll(medium: Medium) async throws {
        let old: FerryHeaders = ["Last-Modified": date(-1e7)]
        for (behavior, outcomes) in [
            (FerryCache.Behavior.strict, ["miss one", "revalidated one", "miss two"]),
            (.browser, ["miss one", "hit one", "hit one"]),
        ] {
            let rig = try await Rig(medium) { $0.cacheBehavior = behavior }
            rig.server.on("/", .reply("one", headers: old), .reply(status: 304), .reply("two", headers: old))
            #expect(try await [rig.get().outcome, rig.get().outcome, rig.get().outcome] == outcomes)
        }
    }

    @Test(arguments: Medium.allCases, ["X-Tenant-Id", "Organization", "Prefer"])
    func anyFieldOfTheCallersSetsRequestsApart(medium: Medium, field: String) async throws {
        let rig = try await Rig(medium)
        rig.server.on("/") { .reply($0.headers[field] ?? "none", headers: ["Cache-Control": "private, max-age=60"]) }
        var outcomes: [String] = []
        for value in ["a", "b", nil, "a"] {
            var headers: FerryHeaders = ["traceparent": "\(outcomes.count)", "X-Request-ID": "\(outcomes.count)"]
            headers[field] = value
            outcomes.append(try await rig.get("/", headers).outcome)
        }
        #expect(outcomes == ["miss a", "miss b", "miss none", "hit a"])
    }

    @Test func aBrowsersEntriesGoByVaryAloneAndNeverReachAStrictSession() async throws {
        let rig = try await Rig(.disk) { $0.cacheBehavior = .browser }
        rig.server.on("/", .reply("ann's", headers: anHour), .reply("nobody's", headers: anHour))
        try await rig.get("/", ["X-Tenant-Id": "a", "Authorization": "ann", "Cookie": "a=1"])
        #expect(try await rig.get().outcome == "hit ann's")
        var strict = rig.session.configuration
        strict.cacheBehavior = .strict
        #expect(try await FerrySession(configuration: strict).data(from: rig.server.url()).outcome == "miss nobody's")
    }

    @Test func aLargeDiskCacheIsKeptWithinItsCapacityAndKeepsTheNewest() async throws {
        let rig = try await Rig(.disk, capacity: 300 * 8192)
        rig.server.on("*", .reply("x", headers: anHour))
        for number in 0..<500 { try await rig.get("/\(number)") }
        #expect(try await rig.cache.storedBytes <= 300 * 8192)
        #expect((200...302).contains(rig.directory.cacheFiles().count))
        #expect(try await [rig.holds("/0"), rig.holds("/499")] == [false, true])
    }

    @Test func aStoppedHolderOfTheLockStopsOnlyTheStoringAndOnlyMeanwhile() async throws {
        let rig = try await Rig(.disk)
        rig.server.on("*", .reply("x", headers: anHour))
        try await rig.get()
        _ = try await rig.cache.storedBytes
        let ledger = open(rig.directory.file("ferry-cache-1/ledger").path, O_RDWR | O_CLOEXEC)
        defer { close(ledger) }
        #expect(flock(ledger, LOCK_EX) == 0)
        // It is stored although the lock was never to be had, so the load cannot have waited for that.
        #expect(try await [rig.get("/a").outcome, rig.get("/a").outcome] == ["miss x", "hit x"])
        var count = 0
        try await eventually("storing to stop") {
            count += 1
            try await rig.get("/\(count)")
            return try await !rig.holds("/\(count)")
        }
        flock(ledger, LOCK_UN)
        #expect(try await [rig.get("/b").outcome, rig.get("/b").outcome] == ["miss x", "hit x"])
        #expect(try await rig.cache.storedBytes == Int64(rig.directory.cacheFiles().count) * 8192)
    }
}
