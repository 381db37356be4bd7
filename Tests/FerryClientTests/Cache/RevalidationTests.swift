import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct RevalidationTests {
    private let tagged: FerryHeaders = ["Cache-Control": "no-cache", "ETag": "\"1\"", "Last-Modified": date(-5)]

    @Test(arguments: Medium.allCases) func a304UpdatesAllButTheLength(medium: Medium) async throws {
        let rig = try await Rig(medium) { $0.cookieJar = nil }
        rig.server.on(
            "/",
            .raw(
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nETag: \"1\"\r\nAge: 99\r\nA: old\r\nB: kept\r\n\r\n"
                    + "3\r\none\r\n0\r\n\r\n"),
            .raw(
                "HTTP/1.1 304 Not Modified\r\nContent-Length: 0\r\nContent-Encoding: gzip\r\nA: new\r\n"
                    + "Cache-Control: max-age=60\r\nSet-Cookie: a=b\r\n\r\n"))
        try await rig.get()
        let (confirmed, hit) = (try await rig.get(), try await rig.get())
        #expect(confirmed.outcome == "revalidated one" && hit.outcome == "hit one")
        #expect(confirmed.headers["set-cookie"] == "a=b" && hit.headers["set-cookie"] == nil)
        for response in [confirmed, hit] {
            #expect(response.status == 200 && response.headers["content-length"] == nil)
            #expect(response.headers["a"] == "new" && response.headers["b"] == "kept")
        }
    }

    @Test func sendsBothValidators() async throws {
        let rig = try await Rig()
        rig.server.on("/", .reply("one", headers: tagged), .reply(status: 304))
        try await rig.get()
        #expect(try await rig.get().request.headers["if-none-match"] == nil)
        let sent = try await rig.server.request(2).headers
        #expect(sent["if-none-match"] == "\"1\"" && sent["if-modified-since"] == date(-5))
    }

    @Test func theCallersOwnConditionGetsThe304() async throws {
        let rig = try await Rig()
        rig.server.on("/", .reply("one", headers: tagged), .reply(status: 304))
        try await rig.get()
        #expect(try await rig.get("/", ["If-None-Match": "\"2\""]).status == 304)
        #expect(try await rig.holds())
    }

    @Test func a304AboutAnotherVersionLeadsToAPlainLoad() async throws {
        let rig = try await Rig()
        rig.server.on(
            "/", .reply("one", headers: tagged), .reply(status: 304, headers: ["ETag": "\"2\""]), .reply("two"))
        try await rig.get()
        #expect(try await rig.get().outcome == "miss two")
        #expect(try await rig.server.request(3).headers["if-none-match"] == nil)
    }

    @Test(
        arguments: Medium.allCases, [(200, false), (304, false), (404, false), (302, true), (403, true), (500, true)])
    func onlyAnAnswerAboutTheResourceDropsTheOldCopy(medium: Medium, row: (status: Int, isKept: Bool)) async throws {
        let rig = try await Rig(medium)
        let answer = FerryFaultyServer.Script.reply(
            status: FerryStatus(code: row.status), headers: ["Cache-Control": "no-store"])
        rig.server.on("/", .reply("one", headers: tagged), answer)
        try await rig.get()
        #expect(try await rig.get().status.code == (row.status == 304 ? 200 : row.status))
        #expect(try await rig.holds() == row.isKept)
    }

    @Test func atMost64RenewalsRunAtOnce() async throws {
        let (rig, gate) = (try await Rig { $0.maximumConnectionsPerHost = 100 }, FerryFaultyServer.Gate())
        let reply = FerryFaultyServer.Script.reply(
            "a", headers: ["Cache-Control": "max-age=10, stale-while-revalidate=60"])
        for number in 1...70 {
            rig.server.on("/\(number)", reply, .wait(for: gate) + reply)
            try await rig.get("/\(number)")
        }
        rig.time.advance(20)
        for number in 1...70 { #expect(try await rig.get("/\(number)").outcome == "stale-while-revalidate a") }
        gate.open()
        await rig.session.finishTasksAndInvalidate()
        #expect(rig.server.requests.count == 70 + 64)
    }

    @Test(arguments: Medium.allCases) func staleWhileRevalidateRenewsOnceInTheBackground(medium: Medium) async throws {
        let (rig, gate) = (try await Rig(medium), FerryFaultyServer.Gate())
        let headers: FerryHeaders = ["Cache-Control": "max-age=10, stale-while-revalidate=60"]
        rig.server.on(
            "/", .reply("one", headers: headers),
            .wait(for: gate) + .reply("two", headers: headers).dripping(every: .milliseconds(1)), .reply("three"))
        try await rig.get()
        rig.time.advance(20)
        for _ in 1...3 { #expect(try await rig.get().outcome == "stale-while-revalidate one") }
        gate.open()
        try await eventually { try await rig.get(policy: .returnCacheDataDontLoad).outcome == "hit two" }
        #expect(rig.server.requests.count == 2)
        rig.time.advance(70)
        #expect(try await rig.get().outcome == "miss three")
    }

    @Test func invalidatingASessionFinishesOrCancelsItsRefreshes() async throws {
        let headers: FerryHeaders = ["Cache-Control": "max-age=0, stale-while-revalidate=60", "ETag": "\"1\""]
        let rig = try await Rig(.disk)
        rig.server.on(
            "/", .reply("one", headers: headers), .delay(.milliseconds(50)) + .reply(status: 304, headers: anHour))
        try await rig.get()
        try await rig.get()
        await rig.session.finishTasksAndInvalidate()
        let next = FerrySession(configuration: rig.session.configuration)
        #expect(try await next.data(from: rig.server.url()).outcome == "hit one")

        let stalled = try await Rig()
        stalled.server.on("/", .reply("one", headers: headers), .delay(.seconds(600)))
        try await stalled.get()
        try await stalled.get()
        _ = try await stalled.server.request(2)
        stalled.session.invalidateAndCancel()
        try await eventually { stalled.server.openConnectionCount == 0 }
    }

    @Test func staleIfErrorCoversOutagesWithinItsWindow() async throws {
        let rig = try await Rig()
        rig.server.on(
            "/", .reply("one", headers: ["Cache-Control": "max-age=10, stale-if-error=60"]),
            .reply("busy", status: 503), .reply("no", status: 403))
        rig.server.on("/strict", .reply("one", headers: ["Cache-Control": "stale-if-error=60, must-revalidate"]))
        try await rig.get()
        try await rig.get("/strict")
        rig.time.advance(20)
        #expect(try await rig.get().outcome == "stale-if-error one")
        #expect(try await rig.get().outcome == "miss no")
        await rig.server.stop()
        #expect(try await rig.get().outcome == "stale-if-error one")
        #expect(await errorCode { try await rig.get("/strict") } == .cannotConnect)
        rig.time.advance(60)
        #expect(await errorCode { try await rig.get() } == .cannotConnect)
    }
}
