import Ferry
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

struct StubTransportTests {
    let stub = FerryStubTransport()

    @Test func repliesInOrderByTheClosestPlace() async throws {
        stub.on("/a b", .reply("one"), .reply("two"))
        stub.on("HTTPS://B.test:443/a b", .reply("other host"))
        let session = makeSession(stub)
        var texts: [String] = []
        for place in ["a.test/a%20b?q", "b.test/a%20b", "a.test/a%20b", "a.test/a%20b"] {
            texts.append(try await session.data(from: url("https://\(place)")).text())
        }
        #expect(texts == ["one", "other host", "two", "two"])
        #expect(try await session.data(from: url("https://a.test/else")).status == 404)
    }

    @Test func recordsRequestsUnderAnyConfiguration() async throws {
        stub.on("*") { .reply($0.text.uppercased()) }
        let session = makeSession(stub) { ($0.tls.verifiesServer, $0.maximumConnectionsPerHost) = (false, 1) }
        let request = FerryRequest(url: try url("https://a.test/"), method: .put, body: .stream(FerryBody.text("hi")))
        #expect(try await session.data(for: request).text() == "HI")
        #expect(stub.requests.map(\.method) == [.put])
        #expect(stub.requests.first?.headers["user-agent"]?.hasPrefix("Ferry/") == true)
    }

    @Test func streamsChunksAndThenFails() async throws {
        let chunks = [Data("a".utf8), Data("bc".utf8)]
        stub.on("*", .chunks(chunks, then: .fail(.truncatedBody)))
        var seen: [Data] = []
        let error = try await requireFailure {
            try await makeSession(stub).stream(FerryRequest(url: url("https://a.test/"))) {
                for try await chunk in $0.body { seen.append(chunk) }
            }
        }
        #expect(seen == chunks && error.code == .truncatedBody)
    }

    @Test(arguments: [
        (FerryError.Code.cannotConnect, false), (.pinMismatch, false), (.proxyFailed, false),
        (.meteredPathForbidden, false), (.invalidURL, false), (.connectionLost, true), (.idleTimedOut, true),
    ])
    func failsAsARealTransportWould(code: FerryError.Code, reached: Bool) async throws {
        stub.on("*", .fail(code))
        let error = try await requireFailure { try await makeSession(stub).data(from: url("https://a.test/")) }
        #expect(error.code == code && error.mayHaveReachedServer == reached)
    }

    @Test(arguments: [false, true]) func hangsUntilCancelled(inBody: Bool) async throws {
        stub.on("*", inBody ? .chunks([Data([1])], then: .hang) : .hang)
        let task = Task { try await makeSession(stub).data(from: url("https://a.test/x")) }
        #expect(try await stub.request(1).url.path == "/x")
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(
            try await requireFailure { try await stub.request(2, timeout: .milliseconds(10)) }.code == .totalTimedOut)
    }
}

struct TestClockTests {
    @Test func wakesASleeperOnlyAtItsDeadline() async throws {
        let clock = FerryTestClock()
        let sleeper = Task { try await clock.sleep(for: .seconds(3600)) }
        #expect(try await clock.waitForSleeper() == .seconds(3600))
        clock.advance(by: .seconds(3599))
        clock.advance(by: .seconds(-5))
        #expect(try await clock.advanceToNextWake() == .seconds(1))
        try await sleeper.value
        #expect(clock.now.offset == .seconds(3600) && clock.sleeps == [.seconds(3600)])
    }

    @Test func forgetsACancelledSleeper() async throws {
        let clock = FerryTestClock()
        let sleeper = Task { try await clock.sleep(for: .seconds(1)) }
        try await clock.waitForSleeper()
        sleeper.cancel()
        await #expect(throws: CancellationError.self) { try await sleeper.value }
        #expect(
            try await requireFailure { try await clock.waitForSleeper(timeout: .milliseconds(10)) }.code
                == .totalTimedOut)
    }

    @Test func canAdvanceByItself() async throws {
        let clock = FerryTestClock(advancesAutomatically: true)
        for _ in 0..<2 { try await clock.sleep(for: .seconds(60)) }
        #expect(clock.now.offset == .seconds(120))
    }
}

struct ConformanceTests {
    struct Wrapper: FerryTransport {
        let play: @Sendable (FerryRequest) async throws -> FerryResponse<FerryBody>

        func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { try await play(request) }
    }

    @Test(arguments: FerryTransportCheck.all) func theEngineConforms(check: FerryTransportCheck) async throws {
        try await check.run(on: FerryHTTPTransport())
    }

    @Test(arguments: FerryTransportCheck.all) func theEngineConformsInsideWrappers(check: FerryTransportCheck)
        async throws
    {
        try await check.run(on: PassThrough(inner: PassThrough(inner: FerryHTTPTransport())))
    }

    @Test(arguments: FerryTransportCheck.all) func aTransportThatInventsItsAnswersFails(check: FerryTransportCheck)
        async throws
    {
        let inventor = Wrapper { FerryResponse(status: 200, body: .text("invented"), request: $0) }
        await #expect(throws: FerryTransportCheck.Failure.self) {
            try await check.run(on: inventor, timeout: .seconds(1))
        }
    }

    @Test(arguments: ["followsNoRedirect", "decodesNoContent", "streamsTheResponse"])
    func aTransportThatDoesASessionsWorkFails(name: String) async throws {
        let eager = Wrapper {
            let response = try await FerrySession().data(for: $0)
            return response.replacingBody(with: .data(response.body))
        }
        let check = try #require(FerryTransportCheck.all.first { $0.id == name })
        await #expect(throws: FerryTransportCheck.Failure.self) { try await check.run(on: eager, timeout: .seconds(1)) }
    }

    @Test func aWrappedEngineServesASession() async throws {
        let (server, engine) = (try await FerryFaultyServer(), FerryHTTPTransport())
        server.on("/moved", .reply("here"))
        let mover = Wrapper {
            var request = $0
            request.url = server.url("/moved")
            return try await engine.send(request)
        }
        let response = try await makeSession(mover).data(from: server.url("/"))
        #expect(try response.text() == "here")
        #expect(try await engine.send(response.request).status == 404)
    }
}
