import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryDownloads

@Suite struct ParallelTests {
    let served = Served(bytes: noise(2 << 20))
    var rig: Rig

    init() async throws {
        rig = try await Rig()
        rig.options.connections = 4
    }

    @Test func sharesAFileEvenlyAndResumesEveryGap() async throws {
        rig.server.on("*") { [served] in served.answer($0).after(bytes: 100_000, .stall) }
        let task = rig.session.downloadTask(for: rig.request, to: rig.file, options: rig.options)
        task.resume()
        try await eventually { task.progress.bytesReceived == 400_000 }
        // What is shared out is the rest of the file, so the bounds depend on how much had come by then.
        let starts = rig.server.requests.compactMap { $0.headers["range"] }
            .compactMap { Int($0.dropFirst("bytes=".count).prefix(while: \.isNumber)) }.sorted()
        try #require(starts.count == 3)
        let shares = zip(starts, starts.dropFirst() + [2 << 20]).map { $1 - $0 }
        #expect(shares.allSatisfy { abs($0 - shares[0]) < 4 })
        #expect((-3...100_003).contains(starts[0] - shares[0]))
        let resumeData = try #require(await task.cancelProducingResumeData())
        #expect(resumeData.bytesReceived == 400_000)

        rig.serve(served)
        try await rig.session.download(resuming: resumeData)
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged.dropFirst(4) == [true, true, true, true])
    }

    @Test(arguments: [Script.reply(status: 503), .reset, .stall, Served.other.whole])
    func fallsBackQuietlyToTheFirstConnection(answer: Script) async throws {
        let gate = FerryFaultyServer.Gate()
        rig.server.on("*", served.whole.after(bytes: 1000, .wait(for: gate)), answer)
        let download = Task { [rig] in try await rig.download() }
        _ = try await rig.server.request(4)
        gate.open()
        _ = try await download.value
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged.count { !$0 } == 1)
    }

    @Test(arguments: [[:], ["ETag": "\"one\"", "Accept-Ranges": "none"]] as [FerryHeaders])
    func doesNotSplitWhatCannotBeJoined(headers: FerryHeaders) async throws {
        rig.serve(Served(bytes: served.bytes, headers: headers))
        try await rig.download()
        #expect(rig.ranged == [false])
    }

    @Test func plansGapsFirstAndThenHalvesTheLongest() {
        #expect(RangePlan.ranges(in: [0..<90], besides: [0], count: 2, minimum: 10) == [30..<60, 60..<90])
        #expect(RangePlan.ranges(in: [0..<19], besides: [0], count: 2, minimum: 10).isEmpty)
        #expect(RangePlan.ranges(in: [10..<90, 95..<96], besides: [0], count: 1, minimum: 10) == [95..<96])
        #expect(RangePlan.ranges(in: [10..<30, 60..<100], besides: [0, 30], count: 1, minimum: 10) == [80..<100])
    }

    @Test func aRateLimitIsSharedAndSavesUpLittle() {
        let limit = FerryRateLimit(bytesPerSecond: 1000)
        let start = Uptime(nanoseconds: 0)
        #expect(limit.delay(for: 500, at: start) == .milliseconds(500))
        #expect(limit.delay(for: 500, at: start) == .seconds(1))
        #expect(limit.delay(for: 500, at: start.after(.seconds(60))) == .milliseconds(400))
    }
}
