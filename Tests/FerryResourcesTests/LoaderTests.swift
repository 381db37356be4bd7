import Ferry
import FerryResources
import FerryTestSupport
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

/// A resource that is no image.
private struct Text: FerryResource {
    let url: URL
    var byteCount = 1000

    func decode(_ response: FerryResponse<Data>) -> String { String(decoding: response.body, as: UTF8.self) }
    func byteCount(of value: String) -> Int { byteCount }
}

@Suite struct LoaderTests {
    private let server: FerryFaultyServer
    private let gate = FerryFaultyServer.Gate()
    private let clock = FerryTestClock()

    init() async throws {
        server = try await FerryFaultyServer()
        server.on("*") { [gate] in .wait(for: gate) + .reply($0.path) }
    }

    private var paths: [String] { server.requests.map(\.path) }

    private func text(_ path: String) -> Text { Text(url: server.url(path)) }

    private func makeLoader(
        _ change: (inout FerryResourceLoader<Text>.Configuration) -> Void = { _ in }
    ) -> FerryResourceLoader<Text> { makeLoader(of: Text.self, change) }

    private func makeLoader<Resource>(
        of type: Resource.Type,
        _ change: (inout FerryResourceLoader<Resource>.Configuration) -> Void = { _ in }
    ) -> FerryResourceLoader<Resource> {
        var session = FerrySession.Configuration()
        (session.clock, session.retryPolicy) = (clock, .transient())
        var configuration = FerryResourceLoader<Resource>.Configuration()
        configuration.retryPolicy.jitter = 0
        change(&configuration)
        return FerryResourceLoader(session: FerrySession(configuration: session), configuration: configuration)
    }

    // MARK: Sharing

    @Test func askersShareOneLoadAndLaterOnesGetItAtOnce() async throws {
        let loader = makeLoader()
        let tickets = (0..<100).map { _ in loader.request(text("/a")) }
        #expect(tickets[0].heldValue == nil && loader.cachedValue(for: text("/a")) == nil)
        try await server.request(1)
        for ticket in tickets[..<99] { ticket.cancel() }
        gate.open()
        #expect(try await tickets[99].value() == "/a")
        await #expect(throws: CancellationError.self) { try await tickets[0].value() }
        #expect(loader.request(text("/a")).heldValue == "/a" && paths == ["/a"])
    }

    @Test(arguments: ["cancel", "drop", "task", "viewport"])
    func aLoadStopsWhenTheLastAskerLeavesAndCanStartAgain(way: String) async throws {
        let (loader, resource) = (makeLoader(), text("/a"))
        var ticket = ["cancel", "drop"].contains(way) ? loader.request(resource) : nil
        var viewport = way == "viewport" ? FerryViewport(loader: loader) : nil
        viewport?.show(visible: [resource], prefetching: [resource])
        let task = way == "task" ? Task { try await loader.value(for: resource) } : nil
        try await server.request(1)

        if way == "drop" { ticket = nil }
        ticket?.cancel()
        task?.cancel()
        viewport = nil
        try await server.wait { $0.openConnectionCount == 0 }
        gate.open()
        #expect(try await loader.value(for: resource) == "/a" && paths == ["/a", "/a"])
        withExtendedLifetime(ticket) {}
    }

    @MainActor @Test func aCancelledTicketNeverGivesAValueThatHadJustCome() async throws {
        let ticket = makeLoader().request(text("/a"))
        let row = Task { try await ticket.value() }
        try await server.request(1)
        gate.open()
        // Holds the main actor, so that the row cannot resume between the value and the cancellation.
        let deadline = ContinuousClock.now + .seconds(60)
        while ticket.heldValue == nil, ContinuousClock.now < deadline { usleep(1000) }
        #expect(ticket.heldValue == "/a")
        ticket.cancel()
        await #expect(throws: CancellationError.self) { try await row.value }
    }

    // MARK: Order

    @Test func visibleRowsGoFirstByTheirPresentPriority() async throws {
        let loader = makeLoader { $0.maximumConcurrentLoads = 1 }
        var tickets = [loader.request(text("/first"))]
        tickets += ["/ahead", "/promoted", "/shared"].map { loader.request(text($0), priority: .prefetch) }
        tickets += ["/demoted", "/visible", "/shared"].map { loader.request(text($0)) }
        tickets[2].setPriority(.visible)
        tickets[4].setPriority(.prefetch)
        gate.open()
        for ticket in tickets { _ = try await ticket.value() }
        #expect(paths == ["/first", "/visible", "/shared", "/promoted", "/ahead", "/demoted"])
    }

    @Test func aVisibleRowTakesTheTurnOfTheLatestPrefetch() async throws {
        server.on("/visible", .reply("seen"))
        let loader = makeLoader { $0.maximumConcurrentLoads = 2 }
        let ahead = ["/early", "/late"].map { loader.request(text($0), priority: .prefetch) }
        try await server.request(2)
        #expect(try await loader.value(for: text("/visible")) == "seen")
        gate.open()
        #expect(try await [ahead[0].value(), ahead[1].value()] == ["/early", "/late"])
        #expect(paths.dropFirst(2) == ["/visible", "/late"])
    }

    // MARK: Failures

    @Test func failuresAreRetriedWithBackOffWhileOthersGoOn() async throws {
        server.on(
            "/a", .reset, .reply(status: 500), .reply("whole").cut(after: 2),
            .reply(status: 503, headers: ["Retry-After": "60"]), .reply("whole"))
        gate.open()
        let loader = makeLoader { $0.maximumConcurrentLoads = 1 }
        let ticket = loader.request(text("/a"))
        try await clock.advanceToNextWake()
        try await clock.waitForSleeper()
        #expect(try await loader.value(for: text("/b")) == "/b")
        for _ in 0..<3 { try await clock.advanceToNextWake() }
        #expect(try await ticket.value() == "whole")
        #expect(clock.sleeps == [.milliseconds(500), .seconds(1), .seconds(2), .seconds(60)])
    }

    @Test func retriesEndWhenNobodyWantsTheResource() async throws {
        server.on("/a", .reply(status: 503))
        weak var survivor: FerryResourceLoader<Text>?
        do {
            let loader = makeLoader()
            survivor = loader
            let ticket = loader.request(text("/a"))
            try await clock.waitForSleeper()
            ticket.cancel()
        }
        try await eventually("the loader's tasks to end") { survivor == nil }
        #expect(paths == ["/a"])
    }

    @Test func theHookSeesEachRetryAndCanRefuseIt() async throws {
        server.on("/a", .reply(status: 503))
        let ticket = makeLoader { $0.retryPolicy.hook = { $0.number < 2 } }.request(text("/a"))
        try await clock.advanceToNextWake()
        #expect(await failure { try await ticket.value() }?.response?.status == 503 && paths.count == 2)
    }

    @Test func aLastingFailureIsToldAtOnceAndNotRemembered() async throws {
        server.on(
            "/a", .reply(status: 404), .reply("too long"), .reply(body: .text("too long"), framing: .chunked),
            .reply("fits"))
        let loader = makeLoader { $0.maximumDownloadBytes = 4 }
        for code in [FerryError.Code.unacceptableStatus, .bodyTooLarge, .bodyTooLarge] {
            let error = await failure { try await loader.value(for: text("/a")) }
            #expect(error?.code == code && error?.url == server.url("/a"))
        }
        #expect(try await loader.value(for: text("/a")) == "fits" && clock.sleeps.isEmpty)
    }

    // MARK: Caches

    @Test func theValueUsedLongestAgoGoesFirstAndAHugeOneIsNotKept() async throws {
        gate.open()
        let loader = makeLoader { $0.maximumCachedBytes = 3000 }
        for path in ["/a", "/b", "/a", "/c"] { _ = try await loader.value(for: text(path)) }
        for byteCount in [3000, .max] {
            let huge = Text(url: server.url("/huge"), byteCount: byteCount)
            #expect(try await loader.value(for: huge) == "/huge" && loader.cachedValue(for: huge) == nil)
        }
        #expect(["/a", "/b", "/c"].map { loader.cachedValue(for: text($0)) } == ["/a", nil, "/c"])
        loader.removeCachedValue(for: text("/a"))
        #expect(["/a", "/c"].map { loader.cachedValue(for: text($0)) } == [nil, "/c"])
    }

    @Test(arguments: [false, true]) func aRemovalIsNotUndoneByADownloadUnderWay(removesAll: Bool) async throws {
        server.on("/a", .wait(for: gate) + .reply("old"), .reply("new"))
        let loader = makeLoader()
        let ticket = loader.request(text("/a"))
        try await server.request(1)
        if removesAll { loader.removeCachedValues() } else { loader.removeCachedValue(for: text("/a")) }
        gate.open()
        #expect(try await ticket.value() == "new" && loader.cachedValue(for: text("/a")) == "new")
    }

    /// Its decoder gives a value only once it is cancelled.
    private struct Late: FerryResource {
        static let hasStarted = Atomic(false)
        let url: URL

        func decode(_ response: FerryResponse<Data>) -> Int {
            Self.hasStarted.store(true, ordering: .relaxed)
            while !Task.isCancelled { usleep(1000) }
            return 1
        }

        func byteCount(of value: Int) -> Int { 8 }
    }

    @Test func aLoadThatWasLeftPutsNothingInTheCache() async throws {
        gate.open()
        let loader = makeLoader(of: Late.self)
        let ticket = loader.request(Late(url: server.url("/a")))
        try await eventually(timeout: .seconds(60)) { Late.hasStarted.load(ordering: .relaxed) }
        ticket.cancel()
        try await eventually { loader.runningCount == 0 }
        #expect(loader.cachedBytes == 0)
    }

    // MARK: Threads

    private struct Endless: FerryResource {
        static let running = Atomic(0)
        let url: URL

        func decode(_ response: FerryResponse<Data>) throws {
            Self.running.add(1, ordering: .relaxed)
            defer { Self.running.subtract(1, ordering: .relaxed) }
            while !Task.isCancelled { usleep(1000) }
            throw CancellationError()
        }

        func byteCount(of value: Void) -> Int { 0 }
    }

    @Test func decodersThatBlockEveryCoreStarveNoTaskAndAreCancelled() async throws {
        gate.open()
        let cores = ProcessInfo.processInfo.activeProcessorCount
        let loader = makeLoader(of: Endless.self) { $0.maximumConcurrentLoads = cores * 2 }
        let tickets = (0..<cores * 2).map { loader.request(Endless(url: server.url("/\($0)"))) }
        try await eventually(timeout: .seconds(60)) { Endless.running.load(ordering: .relaxed) == cores }
        #expect(try await FerrySession().data(from: server.url("/alive")).body == Data("/alive".utf8))
        for ticket in tickets { ticket.cancel() }
        try await eventually { loader.runningCount == 0 }
        #expect(Endless.running.load(ordering: .relaxed) == 0)
    }
}
