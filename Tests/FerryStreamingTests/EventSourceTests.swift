import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@Suite struct EventSourceTests {
    let session = FerrySession()
    let server: FerryFaultyServer
    var options = FerryEventSource.Options()

    init() async throws {
        server = try await FerryFaultyServer()
        options.reconnectionDelay = .zero
    }

    func story(of source: FerryEventSource) async -> [String] {
        let result = await drain(source.updates)
        let told = result.elements.map { update in
            switch update {
            case .connected: "connected"
            case .event(let event): event.data
            case .disconnected(let error, _): "lost: \(error?.code.rawValue ?? "ended")"
            }
        }
        return told + (result.error.map { ["threw: \($0.ferryCode?.rawValue ?? "\($0)")"] } ?? [])
    }

    @Test func resumesFromTheLastWholeEventUntilA204() async throws {
        server.on(
            "/", .events("id: é1\ndata: a\n\nid: 2\ndata: half\n\n").cut(after: 28), .events("data: b\n\nid: 3\n\n"),
            .events("id\n\n"), .reply(status: 204))
        let request = FerryRequest(url: server.url(), headers: ["Last-Event-ID": "0"])
        #expect(
            await story(of: session.eventSource(for: request, options: options)) == [
                "connected", "a", "lost: truncatedBody", "connected", "b", "lost: ended", "connected", "lost: ended",
            ])
        #expect(server.requests.map { $0.headers["Last-Event-ID"] } == ["0", "é1", "3", nil])
        #expect(server.requests.allSatisfy { $0.headers["Accept"] == "text/event-stream" })
        #expect(session.tasks.isEmpty)
    }

    @Test func waitsOnTheSessionsClockAndNeverReplaysACachedStream() async throws {
        let headers: FerryHeaders = ["Content-Type": "text/event-stream", "Cache-Control": "max-age=600"]
        server.on("/", .reply("data: old\n\n", headers: headers), .events("retry: 90000\n\n"), .reply(status: 204))
        let clock = FerryTestClock()
        var configuration = FerrySession.Configuration()
        (configuration.clock, configuration.cachePolicy) = (clock, .returnCacheDataElseLoad)
        let session = FerrySession(configuration: configuration)
        _ = try await session.data(from: server.url())
        async let told = story(of: session.eventSource(from: server.url()))
        #expect(try await clock.advanceToNextWake() == .seconds(90))
        #expect(await told == ["connected", "lost: ended"])
    }

    @Test func reconnectsAfterSilence() async throws {
        server.on("/", .openEvents("data: a\n\n"), .reply(status: 204))
        var request = FerryRequest(url: server.url())
        request.timeouts.idle = .milliseconds(500)
        let told = await story(of: session.eventSource(for: request, options: options))
        #expect(told.contains("lost: idleTimedOut") && told.last?.hasPrefix("threw") == false)
    }

    @Test func stopsAtWhatTryingAgainWouldNotMend() async throws {
        server.on("/status", .reply("busy", status: 503))
        server.on("/type", .reply("data: a\n\n"))
        #expect(await story(of: session.eventSource(from: server.url("/status"))) == ["threw: unacceptableStatus"])
        #expect(await story(of: session.eventSource(from: server.url("/type"))) == ["threw: decodingFailed"])
    }

    @Test mutating func triesChosenStatusesAgainUpToTheLimit() async throws {
        server.on("/", .reply(status: 502))
        (options.retriedStatusCodes, options.maximumFailedAttempts) = ([502], 2)
        let told = await story(of: session.eventSource(from: server.url(), options: options))
        #expect(told == ["lost: unacceptableStatus", "threw: unacceptableStatus"])
    }

    @Test mutating func sendsAPostAgainOnlyWhenAskedTo() async throws {
        let cut = FerryFaultyServer.Script.events("data: a\n\ndata: b\n\n").cut(after: 12)
        server.on("/", cut, cut, cut, .reply(status: 204))
        let request = FerryRequest(url: server.url(), method: .post, body: .text("prompt"))
        let once = await drain(try await session.events(for: request).body)
        #expect(once.elements.map(\.data) == ["a"] && once.error?.ferryCode == .truncatedBody)
        #expect(await story(of: session.eventSource(for: request)) == ["connected", "a", "threw: truncatedBody"])
        #expect(server.requests.count == 2)
        options.resendsUnsafeRequests = true
        #expect(await story(of: session.eventSource(for: request, options: options)).last == "lost: truncatedBody")
        #expect(server.requests.map(\.text) == Array(repeating: "prompt", count: 4))
    }

    @Test func aRefusalCarriesWhatTheServerSaid() async throws {
        server.on("/", .reply("no such model", status: 400))
        let error = await failure { try await session.events(from: server.url()) }
        #expect(error?.response?.body == Data("no such model".utf8))
    }

    @Test func theSessionCancelsASourceThatWaitsToReconnect() async throws {
        server.on("/", .events("retry: 3600000\n\n"))
        var updates = session.eventSource(from: server.url()).updates.makeAsyncIterator()
        _ = try await updates.next()
        guard case .disconnected(nil, .seconds(3600)) = try await updates.next() else {
            throw FixtureError("the server's retry was not taken")
        }
        #expect(session.tasks.count == 1)
        session.cancelAll()
        await #expect(throws: CancellationError.self) { try await updates.next() }
        #expect(session.tasks.isEmpty)
    }

    @Test func anInvalidatedSessionDoesNotReconnect() async throws {
        server.on("/", .events("data: a\n\n"))
        async let told = story(of: session.eventSource(from: server.url(), options: options))
        _ = try await server.request(1)
        await session.finishTasksAndInvalidate()
        #expect(await told.last == "threw: sessionInvalidated")
    }

    #if FERRY_ENGINE
        @Test func readsOnlyAsItIsPulledAndClosesWhenLeft() async throws {
            let event = Data("data: \(String(repeating: "x", count: 65000))\n\n".utf8)
            server.on("/", .events(.stream(Pieces(Array(repeating: event, count: 1000)))))
            for try await _ in session.eventSource(from: server.url()) {
                try await Task.sleep(for: .milliseconds(100))
                #expect(try #require(session.tasks.first).progress.bytesReceived < 2 << 20)
                break
            }
            try await server.wait { $0.openConnectionCount == 0 }
            #expect(session.tasks.isEmpty)
        }
    #endif

    @Test func aSourceThatHasNeverConnectedGivesUp() async throws {
        let port = try ReservedPort()
        var options = FerryEventSource.Options()
        options.reconnectionDelay = .zero
        let told = await story(of: session.eventSource(from: .loopback(port: port.number, path: "/"), options: options))
        #expect(told == Array(repeating: "lost: cannotConnect", count: 3) + ["threw: cannotConnect"])
    }

    @Test func aWebSocketIsKeptAliveByDefault() { #expect(FerryWebSocket.Options().keepAliveInterval == .seconds(30)) }

    @Test func theWaitDoublesUpToItsLimitAndStartsAfreshOnAConnection() {
        var rule = Reconnection(options: .init(), request: FerryRequest(url: server.url()))
        rule.didConnect()
        _ = rule.delay(after: nil, jitter: 0)
        let refused = FerryError(.cannotConnect, "")
        let waits = (0..<100).map { _ in rule.delay(after: refused, jitter: 0) }
        #expect(Array(waits.prefix(4)) == [6, 12, 24, 30].map { .seconds($0) } && waits[99] == .seconds(30))
        #expect(rule.delay(after: refused, jitter: 1) == .milliseconds(22500))
        rule.didConnect()
        #expect(rule.delay(after: nil, jitter: 1) == .seconds(3))
        rule.retry = .seconds(600)
        #expect(rule.delay(after: refused, jitter: 1) == .seconds(600))
        #expect(rule.delay(after: FerryError(.certificateUntrusted, ""), jitter: 0) == nil)
    }
}
