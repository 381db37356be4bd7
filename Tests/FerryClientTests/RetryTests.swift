import Ferry
import FerryTesting
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

struct RetryScheduleTests {
    /// The waits that a policy gives a GET which is always answered with 503 and `headers`.
    private func delays(
        _ policy: FerryRetryPolicy = .transient(), headers: FerryHeaders = [:], chance: Double,
        timeLeft: Duration? = nil
    ) throws -> [Duration] {
        let request = FerryRequest(url: try url("https://a.test/"))
        let attempt = RetrySchedule.Attempt(
            outcome: .success(FerryResponse(status: 503, headers: headers, body: (), request: request)),
            hasReachedServer: true, timeLeft: timeLeft, now: Date(timeIntervalSince1970: 784_111_777))
        var schedule = RetrySchedule(policy: policy, request: request)
        return Array(AnyIterator { schedule.retry(after: attempt, chance: chance)?.delay })
    }

    @Test func doublesUpToTheMaximum() throws {
        #expect(try delays(.transient(limit: 8), chance: 1) == [0.5, 1, 2, 4, 8, 16, 30, 30].map { .seconds($0) })
        #expect(try delays(chance: 0) == [0.25, 0.5, 1].map { .seconds($0) })
    }

    @Test(arguments: [
        ("7", 7.0), ("1.5", 1.5), ("120", 120), ("0", 0.25), ("-5", 0.25), ("soon", 0.25), ("", 0.25), ("nan", 0.25),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30), ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0.25),
    ])
    func waitsAsRetryAfterSays(value: String, seconds: Double) throws {
        #expect(try delays(headers: ["Retry-After": value], chance: 0).first == .seconds(seconds))
    }

    @Test func spreadsClientsThatWereGivenTheSameTime() throws {
        #expect(try delays(headers: ["Retry-After": "60"], chance: 1).first == .seconds(60.25))
    }

    @Test func readsADateByTheServersClock() throws {
        let headers: FerryHeaders = [
            "Date": "Fri, 01 Jan 2100 00:00:00 GMT", "Retry-After": "Fri, 01 Jan 2100 00:00:09 GMT",
        ]
        #expect(try delays(headers: headers, chance: 0).first == .seconds(9))
    }

    @Test(arguments: ["121", String(repeating: "9", count: 400), "Fri, 31 Dec 9999 23:59:59 GMT"])
    func givesUpRatherThanComeBackEarly(value: String) throws {
        #expect(try delays(headers: ["Retry-After": value], chance: 0).isEmpty)
    }

    @Test func theWaitsTogetherStayWithinTheTimeLeft() throws {
        #expect(try delays(chance: 1, timeLeft: .seconds(3)) == [.seconds(0.5), .seconds(1)])
    }

    @Test(arguments: [FerryTimeouts.never, .seconds(-1), .zero]) func survivesExtremeSettings(delay: Duration) throws {
        var policy = FerryRetryPolicy.transient(limit: 200)
        (policy.initialDelay, policy.maximumDelay) = (delay, delay)
        let waits = try delays(policy, chance: 1)
        #expect(waits.count == 200 && waits.allSatisfy { $0 >= .zero })
    }
}

struct RetryTests {
    let stub = FerryStubTransport()
    let clock = FerryTestClock(advancesAutomatically: true)

    private func session(_ policy: FerryRetryPolicy = .transient()) -> FerrySession {
        makeSession(stub) { ($0.retryPolicy, $0.clock) = (policy, clock) }
    }

    private func request(_ method: FerryMethod = .get, body: FerryBody? = nil) throws -> FerryRequest {
        FerryRequest(url: try url("https://a.test/"), method: method, body: body)
    }

    @Test func recoversFromARealServersFaults() async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reset, .reply(status: 503, headers: ["Retry-After": "9"], body: .endless), .reply("ok"))
        let session = makeSession { ($0.retryPolicy, $0.clock) = (.transient(), clock) }
        let put = FerryRequest(url: server.url(), method: .put, body: .text("same"))
        #expect(try await session.data(for: put).text() == "ok")
        #expect(server.requests.map(\.text) == ["same", "same", "same"])
        #expect(try #require(clock.sleeps.last) >= .seconds(9))
        try await server.wait { $0.openConnectionCount == 1 }
    }

    @Test func isOffUnlessTheSessionOrTheRequestAsks() async throws {
        stub.on("*", .reply("busy", status: 503))
        var request = try request()
        let plain = makeSession(stub) { $0.clock = clock }
        #expect(try await plain.data(for: request).metrics.hops.count == 1)
        request.retryPolicy = .transient(limit: 2)
        let last = try await plain.data(for: request)
        #expect(try last.metrics.hops.count == 3 && last.text() == "busy")
        request.retryPolicy = .never
        #expect(try await session().data(for: request).metrics.hops.count == 1)
    }

    @Test(arguments: [
        (FerryMethod.get, FerryError.Code.connectionLost, 4), (.delete, .idleTimedOut, 4), (.post, .cannotConnect, 4),
        (.post, .connectionLost, 1), (.patch, .idleTimedOut, 1), (.get, .certificateUntrusted, 1),
    ])
    func repeatsOnlyWhatIsSafeAndMayPass(method: FerryMethod, code: FerryError.Code, count: Int) async throws {
        stub.on("*", .fail(code))
        #expect(try await requireFailure { try await session().data(for: request(method)) }.code == code)
        #expect(stub.requests.count == count)
    }

    @Test func repeatsAnAnsweredPostOnlyWithAnIdempotencyKey() async throws {
        stub.on("*", .reply(status: 503))
        var post = try request(.post)
        #expect(try await session().data(for: post).metrics.hops.count == 1)
        post.headers["Idempotency-Key"] = "42"
        #expect(try await session().data(for: post).metrics.hops.count == 4)
    }

    @Test func doesNotRepeatAPostWhoseRedirectFailed() async throws {
        stub.on("/", .reply(status: 303, headers: ["Location": "/receipt"]))
        stub.on("/receipt", .fail(.cannotConnect))
        _ = try await requireFailure { try await session().data(for: request(.post)) }
        #expect(stub.requests.map(\.method) == [.post, .get])
    }

    @Test func doesNotRepeatAOneShotBody() async throws {
        stub.on("*", .reply(status: 503))
        #expect(try await session().data(for: request(.put, body: .stream(FerryBody.text("a")))).status == 503)
        #expect(stub.requests.count == 1)
    }

    @Test func aFailureInTheBodyIsThrown() async throws {
        stub.on("*", .chunks([Data([1])], then: .fail(.idleTimedOut)), .reply("whole"))
        #expect(try await requireFailure { try await session().data(for: request()) }.code == .idleTimedOut)
        #expect(stub.requests.count == 1)
    }

    @Test func returnsTheResponseRatherThanWaitPastTheTotalTimeout() async throws {
        stub.on("*", .reply("later", status: 429, headers: ["Retry-After": "100"]))
        var request = try request()
        request.timeouts.total = .seconds(90)
        #expect(try await session().data(for: request).text() == "later")
        #expect(clock.sleeps.isEmpty)
    }

    @Test(arguments: [false, true]) func aWaitEndsOnCancellation(byHandle: Bool) async throws {
        stub.on("*", .reply(status: 503))
        let still = FerryTestClock()
        let session = makeSession(stub) { ($0.retryPolicy, $0.clock) = (.transient(), still) }
        let task = Task { try await session.data(for: request()) }
        try await still.waitForSleeper()
        if byHandle { session.cancelAll() } else { task.cancel() }
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(stub.requests.count == 1)
    }

    @Test func theHookSeesEachRetryAndMayRefuse() async throws {
        stub.on("*", .reply(status: 502), .reply("kept", status: 504))
        let seen = Mutex<[Int?]>([])
        let policy = FerryRetryPolicy.transient { retry in
            seen.withLock { $0.append(try? retry.outcome.get().status.code) }
            return retry.number < 2
        }
        #expect(try await session(policy).data(for: request()).text() == "kept")
        #expect(seen.withLock { $0 } == [502, 504])
    }
}
