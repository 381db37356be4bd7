import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct RetryTests {
    let served = Served()
    let clock = FerryTestClock(advancesAutomatically: true)
    var rig: Rig

    init() async throws {
        rig = try await Rig { [clock] in ($0.retryPolicy, $0.clock) = (.transient(limit: 2), clock) }
        rig.options.isResumable = false
    }

    @Test func goesOnForAsLongAsBytesComeIn() async throws {
        rig.server.on("*") { [served] in served.answer($0).cut(after: 3000) }
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged == [false] + Array(repeating: true, count: 9))
    }

    @Test(arguments: [
        Served(headers: [:]).whole.cut(after: 3000), Served().whole.cut(after: 3000), .reply(status: 503),
    ])
    func givesUpOnAServerThatGetsNoFurther(script: Script) async throws {
        rig.server.on("*", script)
        await #expect(throws: FerryError.self) { try await rig.download() }
        #expect(rig.server.requests.count == 3)
        #expect(try rig.folder.names().isEmpty)
    }

    @Test func givesUpOnAFileThatIsNewEachTime() async throws {
        rig.server.on("*") { Served(headers: ["ETag": "\"\($0.number)\""]).whole.cut(after: 3000) }
        try await failure(.truncatedBody) { try await rig.download() }
        #expect(rig.server.requests.count <= 9)
    }

    @Test func waitsAsLongAsTheServerAsks() async throws {
        let busy = Script.reply(status: 503, headers: ["Retry-After": "20"])
        rig.server.on("*", served.whole.cut(after: 3000), busy, served.part(3000..<20_000))
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(try #require(clock.sleeps.last) >= .seconds(20))
    }

    @Test func resumesAfterAStall() async throws {
        rig.server.on("*", served.whole.after(bytes: 3000, .stall), served.part(3000..<20_000))
        var request = rig.request
        request.timeouts.idle = .seconds(2)
        try await rig.session.download(for: request, to: rig.file)
        try rig.expectOnlyFile(served.bytes)
    }

    @Test func doesNotWaitOnceTheHookHasUsedUpTheTime() async throws {
        rig.server.on("*", .reply(status: 503))
        var request = rig.request
        request.retryPolicy = .transient { retry in
            retry.request.load?.noteDeadline(.now)
            return true
        }
        try await failure(.unacceptableStatus) { try await rig.session.download(for: request, to: rig.file) }
        #expect(rig.server.requests.count == 1)
    }

    @Test func repeatsNeitherAPostNorARefusal() async throws {
        rig.server.on("*", served.whole.cut(after: 3000), .reply(status: 404))
        let post = FerryRequest(url: rig.request.url, method: .post, body: .text("once"))
        try await failure(.truncatedBody) { try await rig.session.download(for: post, to: rig.file) }
        try await failure(.unacceptableStatus) { try await rig.download() }
        #expect(rig.server.requests.count == 2)
    }
}
