import Ferry
import FerryTesting
import Foundation
import Testing

@Suite struct FreshnessTests {
    static let lifetimes: [(FerryHeaders, Double)] = [
        (["Cache-Control": "max-age=60"], 60),
        (["Cache-Control": "private, MAX-AGE=\"0060\""], 60),
        (["Cache-Control": "x=\"a, max-age=9999\", max-age=60"], 60),
        (["Cache-Control": "max-age=60", "Cache-Control": "max-age=9999, s-maxage=9999"], 60),
        (["Cache-Control": "max-age=60", "Expires": "0"], 60),
        (["Cache-Control": "max-age=60, no-store, must-understand"], 60),
        (["Cache-Control": "max-age=99999999999999999999999"], 2_147_483_648),
        (["Cache-Control": "max-age=60", "Age": "20, 0"], 40),
        (["Cache-Control": "max-age=60", "Age": "-20"], 60),
        (["Cache-Control": "max-age=60", "Date": date(-20)], 40),
        (["Expires": date(60)], 60),
        (["Expires": date(60), "Date": "soon"], 60),
        (["Expires": date(560), "Date": date(500)], 60),
        (["Last-Modified": date(-600)], 60),
        (["Last-Modified": date(-1e8)], 86400),
    ]

    @Test(arguments: lifetimes) func servesUntilTheLifetimeEnds(headers: FerryHeaders, lifetime: Double) async throws {
        let rig = try await Rig { if headers.contains("Last-Modified") { $0.cacheBehavior = .browser } }
        rig.server.on("/", .reply("one", headers: headers), .reply("two"))
        #expect(try await rig.get().outcome == "miss one")
        rig.time.advance(lifetime - 1)
        #expect(try await rig.get().outcome == "hit one")
        rig.time.advance(1)
        #expect(try await rig.get().outcome == "miss two")
    }

    static let unusable: [(Int, FerryHeaders)] = [
        (200, [:]), (200, ["Cache-Control": "max-age=60, No-Store"]), (200, ["Cache-Control": "max-age=60, no-cache"]),
        (200, ["Cache-Control": "max-age=-60"]), (200, ["Cache-Control": "max-age='60'", "Expires": date(60)]),
        (200, ["Cache-Control": "s-maxage=60"]), (200, ["Expires": "0", "Last-Modified": date(-600)]),
        (200, ["Expires": date(60), "Expires": date(61)]), (200, ["Cache-Control": "max-age=60", "Age": "2147483649"]),
        (200, ["Cache-Control": "max-age=60", "Vary": "a, *"]), (201, ["Last-Modified": date(-600)]),
        (200, ["Cache-Control": "max-age=60", "Content-Type": "text/event-stream"]),
        (599, ["Cache-Control": "max-age=60, no-store, must-understand"]), (401, anHour), (429, anHour), (206, anHour),
    ]

    @Test(arguments: unusable) func loadsAgainWhatMayNotBeReused(status: Int, headers: FerryHeaders) async throws {
        let rig = try await Rig()
        rig.server.on("/", .reply("one", status: FerryStatus(code: status), headers: headers), .reply("two"))
        try await rig.get()
        #expect(try await rig.get().outcome == "miss two")
    }

    #if FERRY_ENGINE
        @Test(arguments: Medium.allCases) func keepsTheHeadButNotWhatConcernsOneExchange(medium: Medium) async throws {
            let rig = try await Rig(medium) { $0.cookieJar = nil }
            let headers: FerryHeaders = [
                "Cache-Control": "max-age=60", "Age": "5", "Connection": "x-hop", "X-Hop": "1", "Set-Cookie": "a=b",
                "Link": "é", "Link": "2",
            ]
            rig.server.on("/", .reply("gone", status: FerryStatus(code: 410, reason: "Left"), headers: headers))
            #expect(try await rig.get().headers["set-cookie"] == "a=b")
            rig.time.advance(10)
            let hit = try await rig.get()
            #expect(hit.outcome == "hit gone" && hit.status.description == "410 Left" && hit.version == .http11)
            #expect(hit.headers["age"] == "15" && hit.headers["date"] == date(0))
            #expect(hit.headers.values(for: "link") == ["é", "2"])
            #expect(["connection", "x-hop", "set-cookie"].filter(hit.headers.contains) == [])
        }
    #endif

    @Test func aClockSetBackMakesNothingYounger() async throws {
        let rig = try await Rig()
        rig.server.on("/", .reply("one", headers: anHour), .reply("two"))
        try await rig.get()
        rig.time.advance(-86400)
        #expect(try await rig.get().outcome == "miss two")
    }

    static let demands: [(FerryHeaders, Double, String)] = [
        (["Cache-Control": "no-cache"], 0, "miss two"), (["Pragma": "no-cache"], 0, "miss two"),
        (["Cache-Control": "no-store"], 0, "miss two"), (["Cache-Control": "max-age=0"], 0, "miss two"),
        (["Cache-Control": "max-age=20"], 10, "hit one"), (["Cache-Control": "max-age=20"], 30, "miss two"),
        (["Cache-Control": "min-fresh=20"], 30, "hit one"), (["Cache-Control": "min-fresh=20"], 50, "miss two"),
        (["Cache-Control": "max-stale=20"], 70, "stale one"), (["Cache-Control": "max-stale=20"], 90, "miss two"),
        (["Cache-Control": "max-stale"], 1e6, "stale one"), (["Cache-Control": "only-if-cached"], 10, "hit one"),
        (["Cache-Control": "only-if-cached"], 70, "miss "), (["If-None-Match": "\"x\""], 0, "miss two"),
    ]

    @Test(arguments: demands) func heedsTheRequest(headers: FerryHeaders, age: Double, outcome: String) async throws {
        let rig = try await Rig()
        rig.server.on("/", .reply("one", headers: ["Cache-Control": "max-age=60"]), .reply("two"))
        try await rig.get()
        rig.time.advance(age)
        let response = try await rig.get("/", headers)
        #expect(response.outcome == outcome)
        #expect(response.status == (response.body.isEmpty ? 504 : 200))
    }
}
