import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct MiddlewareTests {
    /// For transports that send nothing.
    let url = URL.loopback(host: "ferry.test", port: 80, path: "/a")

    @Test func runsInOrderOnceOrForEachHop() async throws {
        let server = try await FerryFaultyServer.playing(.redirect(to: "/b"), .reply("ok"))
        let log = Shared<[String]>([])
        func noting(_ name: String) -> Step {
            Step { request, next in
                log.update { $0.append(name + request.url.path) }
                return try await next.send(request)
            }
        }
        let session = FerrySession {
            ($0.middleware, $0.hopMiddleware) = ([noting("1"), noting("2")], [noting("hop")])
        }
        #expect(try await session.text(server.url("/a")) == "ok")
        #expect(log.value == ["1/a", "2/a", "hop/a", "hop/b"])
    }

    @Test func maySendAgainElsewhereAndTheErrorRemembersTheFirstSending() async throws {
        let (server, port) = (
            try await FerryFaultyServer.playing(.reply(status: 503, body: .endless)), try ReservedPort()
        )
        let failover = Step { request, next in
            _ = try await next.send(request)
            return try await next.send(FerryRequest(url: .loopback(port: port.number, path: "/")))
        }
        let session = FerrySession { $0.middleware = [failover] }
        try await failure(.cannotConnect, reachedServer: true) { try await session.data(for: .post(server.url())) }
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test func mayAnswerOrThrowByItself() async throws {
        let server = try await FerryFaultyServer()
        let step = Step { request, _ in
            guard request.method == .get else { throw Mishap() }
            return FerryResponse(status: 200, body: .once("a", "b"), request: request)
        }
        let session = FerrySession { $0.middleware = [step] }
        #expect(try await session.text(server.url()) == "ab")
        await #expect(throws: Mishap()) { try await session.data(for: .post(server.url())) }
        #expect(server.connectionCount == 0)
    }

    @Test func cannotOutstayTheTotalTimeout() async throws {
        let server = try await FerryFaultyServer.playing(.stall)
        let step = Step { request, next in
            guard request.method == .post else { try await forever() }
            return try await next.send(request)
        }
        let session = FerrySession { ($0.middleware, $0.timeouts.total) = ([step], .milliseconds(500)) }
        try await failure(.totalTimedOut, reachedServer: false) { try await session.data(from: server.url()) }
        try await failure(.totalTimedOut, reachedServer: true) { try await session.data(for: .post(server.url())) }
    }

    @Test func aCustomTransportGetsRedirectsAndKeepsEveryChunk() async throws {
        let session = FerrySession {
            $0.transport = Transport { request in
                request.url.path == "/a"
                    ? FerryResponse(status: 302, headers: ["Location": "/b"], body: .empty, request: request)
                    : FerryResponse(status: 200, body: .once("one ", "two ", "three"), request: request)
            }
        }
        let task = session.started(url)
        #expect(try await task.value.text() == "one two three")
        #expect(task.progress.bytesReceived == 13)
        try await failure(.invalidHeader) { try await session.data(for: .post(url, headers: ["A": "b\nc"])) }
    }

    @Test(arguments: [false, true]) func aCustomTransportCanBeInterrupted(hasAnswered: Bool) async throws {
        let session = FerrySession {
            $0.timeouts.total = .milliseconds(500)
            $0.transport = Transport { request in
                guard hasAnswered else { try await forever() }
                return FerryResponse(status: 200, body: .stream(AsyncStream<Data> { _ in }), request: request)
            }
        }
        try await failure(.totalTimedOut, reachedServer: true) { try await session.data(from: url) }
    }

    @Test(arguments: [(FerryError.Code.cannotConnect, false), (.connectionLost, true), (.idleTimedOut, true)])
    func aCustomTransportsLateFailureMayHaveReachedTheServer(code: FerryError.Code, reached: Bool) async throws {
        let session = FerrySession { $0.transport = Transport { _ in throw FerryError(code, "Failed") } }
        try await failure(code, reachedServer: reached) { try await session.data(for: .post(url)) }
    }

    @Test func aTransportRefusesTheSettingsThatItDoesNotList() async throws {
        let transport = Transport { request in
            try request.refuseConnectionSettings(except: [.maximumConnectionsPerHost])
            return FerryResponse(
                status: 200, body: .text("\(request.connectionSettings?.maximumConnectionsPerHost ?? 0)"),
                request: request)
        }
        #expect(try await makeSession(transport) { $0.maximumConnectionsPerHost = 2 }.text(url) == "2")
        let session = makeSession(transport) { $0.unixSocketPath = "/nowhere" }
        let error = try await failure(.unsupportedSetting, reachedServer: false) { try await session.data(from: url) }
        #expect(error.message.contains("unixSocketPath"))
    }

    @Test func aTransportThatIgnoresASettingGivesNoResponseAndGetsNoSecondRequest() async throws {
        let calls = Shared(0)
        let transport = Transport { request in
            calls.update { $0 += 1 }
            return FerryResponse(status: 200, body: .text("unpinned"), request: request)
        }
        let session = makeSession(transport) {
            $0.tls.roots = .data(Data())
            $0.schemes["reader"] = Transport { request in
                FerryResponse(status: request.connectionSettings == nil ? 500 : 200, body: .text(""), request: request)
            }
        }
        // That another of the session's transports reads them excuses nothing.
        #expect(try await session.data(from: address("reader://a")).status == 200)
        for isFirst in [true, false] {
            let error = try await failure(.unsupportedSetting, reachedServer: isFirst) {
                try await session.data(from: url)
            }
            #expect(error.message.contains("tls"))
        }
        #expect(calls.value == 1)
    }
}
