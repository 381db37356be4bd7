import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct TimeoutTests {
    enum Owner: CaseIterable { case session, request }

    static let brief = Duration.milliseconds(150)

    @Test(arguments: [FerryFaultyServer.Script.stall, .reply("cargo").after(bytes: 2, .stall)])
    func idleEndsASilenceOnEitherTransport(script: FerryFaultyServer.Script) async throws {
        let server = try await FerryFaultyServer.playing(script)
        let session = FerrySession { $0.timeouts.idle = .seconds(1) }
        try await failure(.idleTimedOut) { try await session.data(from: server.url()) }
    }

    /// Expects `code` from a load whose only limits are `timeouts`, and not before its time.
    private func expect(
        _ code: FerryError.Code, reachedServer: Bool?, _ request: FerryRequest, _ timeouts: FerryTimeouts,
        on owner: Owner, configure: (inout FerrySession.Configuration) -> Void = { _ in }
    ) async throws {
        let session = FerrySession {
            $0.timeouts = owner == .session ? timeouts : FerryTimeouts()
            configure(&$0)
        }
        var request = request
        if owner == .request { request.timeouts = timeouts }
        let start = ContinuousClock.now
        let error = try await failure(code, reachedServer: reachedServer) { try await session.data(for: request) }
        #expect(ContinuousClock.now - start >= Self.brief)
        #expect(error.message.contains("150 ms"))
        #expect(error.url != nil)
    }

    #if FERRY_ENGINE
        @Test(arguments: Owner.allCases) func connectCoversTheResolverAndTheHandshake(owner: Owner) async throws {
            let server = try await FerryFaultyServer(.init(tls: .selfSigned))
            server.on(connection: 1, .stall)
            let timeouts = FerryTimeouts(connect: Self.brief)
            try await expect(.connectTimedOut, reachedServer: false, .post(server.url()), timeouts, on: owner) {
                $0.tls.roots = server.roots
            }
            let named = URL.loopback(host: "localhost", port: server.port, path: "/")
            try await expect(.connectTimedOut, reachedServer: false, .post(named), timeouts, on: owner) {
                $0.resolver = Resolver { _ in try await forever() }
            }
        }

        @Test func connectCoversTheWaitForAnHTTP2ServersSettings() async throws {
            let server = try await FerryFaultyServer()
            server.on(connection: 1, .stall)
            let session = FerrySession.http2()
            let first = session.started(server.url())
            try await server.wait { $0.connectionCount == 1 }
            let request = FerryRequest(url: server.url()).limited(connect: Self.brief, total: .seconds(20))
            try await failure(.connectTimedOut, reachedServer: false) { try await session.data(for: request) }
            first.cancel()
        }

        @Test(
            arguments: Owner.allCases,
            [FerryFaultyServer.Script.stall, .reply("all of it").after(bytes: 3, .stall), .stopReading(after: 10)])
        func idleCoversEverySilence(owner: Owner, script: FerryFaultyServer.Script) async throws {
            let server = try await FerryFaultyServer()
            server.on("*", script)
            let request = FerryRequest.post(server.url(), .generated(8 << 20))
            try await expect(.idleTimedOut, reachedServer: true, request, FerryTimeouts(idle: Self.brief), on: owner)
            await server.stop()
        }

        @Test(arguments: Owner.allCases) func totalCoversADripAndRedirects(owner: Owner) async throws {
            let server = try await FerryFaultyServer()
            server.on("/drip", .reply(body: .endless).dripping(every: .milliseconds(5)))
            server.on("/loop", .delay(.milliseconds(20)) + .redirect(to: "/loop"))
            for path in ["/drip", "/loop"] {
                let request = FerryRequest(url: server.url(path))
                try await expect(
                    .totalTimedOut, reachedServer: nil, request, FerryTimeouts(total: Self.brief), on: owner)
            }
        }
    #endif

    @Test func totalReachesSuspendedTasksAndEscapedBodies() async throws {
        let server = try await FerryFaultyServer.playing(.reply("a\nb").after(bytes: 2, .stall))
        let (session, request) = (FerrySession(), FerryRequest(url: server.url()).limited(total: .seconds(2)))
        let task = session.started(request)
        try await eventually { task.progress.bytesReceived == 2 }
        task.suspend()
        try await failure(.totalTimedOut, reachedServer: true) {
            try await session.lines(for: request).body.reduce("", +)
        }
        try await failure(.totalTimedOut, reachedServer: true) { try await task.value }
    }

    #if FERRY_ENGINE
        @Test func waitingForABusyConnectionIsNoConnectTimeout() async throws {
            let gate = FerryFaultyServer.Gate()
            let server = try await FerryFaultyServer.playing(.wait(for: gate) + .reply("ok"), .reply("ok"))
            let session = FerrySession { $0.maximumConnectionsPerHost = 1 }
            let first = session.started(server.url())
            try await server.request(1)
            let patient = session.started(FerryRequest(url: server.url()).limited(connect: Self.brief))
            try await failure(.totalTimedOut, reachedServer: false) {
                try await session.data(for: .post(server.url()).limited(total: .milliseconds(1200)))
            }
            gate.open()
            #expect(try await [first.value.status, patient.value.status] == [200, 200])
            #expect(server.requests.count == 2)
        }
    #endif

    @Test func aSlowCallerOrASteadyDripIsNotIdleness() async throws {
        let server = try await FerryFaultyServer()
        server.on("/drip", .reply(body: .generated(30)).dripping(every: .milliseconds(50)))
        server.on("/large", .reply(body: .generated(4 << 20)))
        let session = FerrySession { $0.timeouts.idle = .seconds(1) }
        let late = FerryBody.restartable {
            try await Task.sleep(for: .milliseconds(1500))
            return FerryBody.text("late")
        }
        async let dripped = session.data(from: server.url("/drip")).body.count
        async let uploaded = session.data(for: .post(server.url("/large"), late)).body.count
        let read = try await session.stream(FerryRequest(url: server.url("/large"))) { response in
            try await Task.sleep(for: .milliseconds(1500))
            return try await response.body.collect(upTo: .max).count
        }
        #expect(try await [dripped, uploaded, read] == [30, 4 << 20, 4 << 20])
    }

    @Test func aRequestCanLiftTheSessionsLimits() async throws {
        let server = try await FerryFaultyServer.playing(.delay(.milliseconds(50)) + .reply("ok"))
        let session = FerrySession { $0.timeouts = FerryTimeouts(connect: .zero, idle: .zero, total: .seconds(-1)) }
        try await failure(.totalTimedOut, reachedServer: false) { try await session.data(from: server.url()) }
        let never = FerryTimeouts.never
        let request = FerryRequest(url: server.url()).limited(connect: never, idle: never, total: never)
        #expect(try await session.text(request) == "ok")
    }
}
