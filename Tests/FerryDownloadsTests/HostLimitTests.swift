import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryDownloads

@Suite(.timeLimit(.minutes(2))) struct HostLimitTests {
    let rig: Rig
    let gate = FerryFaultyServer.Gate()

    /// The pool is large whatever the session's default is, so only the downloads' own limit can hold them back.
    init() async throws {
        rig = try await Rig { configuration in
            var engine = FerrySession.Configuration()
            engine.maximumConnectionsPerHost = 300
            configuration.transport = FerryHTTPTransport(configuration: engine)
        }
        rig.server.on("/quick", .reply("ok"))
        rig.server.on("/held", .reply("ok").after(bytes: 1, .wait(for: gate)))
    }

    func start(_ count: Int, _ url: URL, connections: Int = 1, idle: Duration? = nil) -> [FerryTask<FerryResponse<URL>>]
    {
        var options = FerryDownloadOptions()
        options.connections = connections
        var request = FerryRequest(url: url)
        request.timeouts.idle = idle
        return (0..<count).map { _ in
            let task = rig.session.downloadTask(for: request, to: URL(filePath: "/dev/null"), options: options)
            task.resume()
            return task
        }
    }

    #if FERRY_ENGINE
        @Test(arguments: [(1, 6), (10, 10)]) func manyDownloadsShareFewConnections(asked: Int, used: Int) async throws {
            let tasks = start(200, rig.server.url("/held"), connections: asked)
            try await rig.server.request(used)
            // Other requests are not held back.
            #expect(try await rig.session.data(from: rig.server.url("/quick")).status == 200)
            gate.open()
            for task in tasks { _ = try await task.value }
            #expect(rig.server.connectionCount == used + 1)
        }
    #endif

    @Test func theLimitHoldsForTheHostThatRedirectsLeadTo() async throws {
        let doors = [try await FerryFaultyServer(), try await FerryFaultyServer()]
        let tasks = doors.flatMap { door in
            door.on("/", .reply(status: 302, headers: ["Location": "\(rig.server.url("/held"))"]))
            return start(10, door.url())
        }
        for door in doors { try await door.request(10) }
        gate.open()
        for task in tasks { _ = try await task.value }
        #expect(rig.server.connectionCount <= 6)
    }

    @Test func aChangedSettingIsTheLimit() async throws {
        let session = try await Rig { $0.maximumConnectionsPerHost = 9 }.session
        let tasks = (0..<12).map {
            session.downloadTask(for: FerryRequest(url: rig.server.url("/held")), to: rig.folder.file("\($0)"))
        }
        for task in tasks { task.resume() }
        try await rig.server.request(9)
        gate.open()
        for task in tasks { _ = try await task.value }
        #expect(rig.server.connectionCount == 9)
    }

    @Test func rangesOfManyDownloadsDoNotWaitForEachOther() async throws {
        let served = Served(bytes: noise(1 << 20))
        rig.serve(served)
        var options = FerryDownloadOptions()
        options.connections = 4
        let tasks = (0..<10).map {
            rig.session.downloadTask(for: rig.request, to: rig.folder.file("\($0)"), options: options)
        }
        for task in tasks { task.resume() }
        for task in tasks { #expect(try Data(contentsOf: await task.value.body) == served.bytes) }
    }

    @Test func aWaitCanBeCancelled() async throws {
        let holders = start(6, rig.server.url("/held"))
        try await rig.server.request(6)
        let handle = start(1, rig.server.url("/quick"))[0]
        let call = Task { [rig] in try await rig.session.download(from: rig.server.url("/quick"), to: rig.file) }
        try await eventually { try !rig.folder.names().isEmpty }
        handle.cancel()
        call.cancel()
        await #expect(throws: CancellationError.self) { try await handle.value }
        await #expect(throws: CancellationError.self) { try await call.value }
        gate.open()
        for task in holders { _ = try await task.value }
        #expect(try rig.server.requests.count == 6 && rig.folder.names().isEmpty)
    }

    @Test func suspendedDownloadsHoldNobodyBack() async throws {
        let holders = start(6, rig.server.url("/held"))
        try await rig.server.request(6)
        let waiter = start(1, rig.server.url("/quick"))[0]
        for task in holders { task.suspend() }
        _ = try await waiter.value
        rig.session.cancelAll()
    }

    @Test func endlessDownloadsHoldNobodyBackForGood() async throws {
        rig.server.on("/endless", .reply(body: .endless).dripping(bytes: 10, every: .milliseconds(20)))
        let holders = start(6, rig.server.url("/endless"))
        try await rig.server.request(6)
        for task in start(5, rig.server.url("/quick"), idle: .seconds(1)) { _ = try await task.value }
        #expect(rig.server.connectionCount == 7 && holders.allSatisfy { $0.state == .running })
        rig.session.cancelAll()
    }

    @Test func aQueueBehindMovingDownloadsWaitsAsLongAsItTakes() {
        var queue = HostQueue()
        let limits = HostQueue.Limits(connections: 1, hasSpareConnections: true, stallTimeout: .seconds(60))
        let loads = (0..<2).map { _ in LoadControl(request: rig.request) }
        var now = Uptime(nanoseconds: 0)
        for (id, load) in loads.enumerated() {
            queue.enqueue(HostQueue.Waiter(id: id, load: load, limits: limits, admission: Promise()), at: now)
        }
        #expect(queue.admit(at: now).count == 1)
        for count in 1...10 as ClosedRange<Int64> {
            now = now.after(.seconds(50))
            loads[0].noteSaved((count, 100))
            queue.review(at: now)
            #expect(queue.admit(at: now).isEmpty)
        }
        queue.review(at: now.after(.seconds(60)))
        #expect(queue.admit(at: now).count == 1)
    }

    #if FERRY_ENGINE
        @Test func downloadsOverHTTP2AreNotLimitedToSix() async throws {
            let nginx = try await Nginx(server: "location /slow { echo a; echo_flush; echo_sleep 100; }")
            let session = try await Rig { $0.tls.roots = .file(nginx.pki.ca) }.session
            let tasks = (0..<12).map {
                session.downloadTask(
                    for: FerryRequest(url: nginx.url("/slow", on: .http2)), to: rig.folder.file("\($0)"))
            }
            for task in tasks { task.resume() }
            try await eventually { tasks.allSatisfy { $0.progress.bytesReceived > 0 } }
            session.cancelAll()
            for task in tasks { _ = try? await task.value }
        }
    #endif
}
