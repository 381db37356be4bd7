import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ConnectionTests {
    let session = FerrySession()

    @Test func keepsToThePerHostLimit() async throws {
        let gate = FerryFaultyServer.Gate()
        let server = try await FerryFaultyServer.playing(.wait(for: gate) + .reply("ok"))
        let session = FerrySession { $0.maximumConnectionsPerHost = 3 }
        let tasks = (0..<20).map { _ in session.started(server.url()) }
        try await server.request(3)
        #expect(try await steadyValue { server.requests.count } == 3)
        gate.open()
        for task in tasks { #expect(try await task.value.status == 200) }
        #expect(server.connectionCount == 3)
    }

    @Test func closesIdleConnectionsBeyond256() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"))
        let session = FerrySession {
            $0.resolver = Resolver { _ in ["127.0.0.1"] }
            $0.idleConnectionLifetime = .seconds(3600)
        }
        for number in 1...270 {
            _ = try await session.text(try #require(URL(string: "http://host\(number).test:\(server.port)/")))
        }
        try await server.wait(timeout: .seconds(20)) { $0.openConnectionCount <= 256 }
        #expect(server.connectionCount == 270)
        withExtendedLifetime(session) {}
    }

    @Test func closesAConnectionThatHasBeenIdle() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"))
        let session = FerrySession { $0.idleConnectionLifetime = .milliseconds(20) }
        for _ in 0..<2 {
            #expect(try await session.text(server.url()) == "ok")
            try await server.wait(timeout: .seconds(20)) { $0.openConnectionCount == 0 }
        }
    }

    @Test func aDroppedSessionFinishesItsLoadsAndClosesItsConnections() async throws {
        let gate = FerryFaultyServer.Gate()
        let server = try await FerryFaultyServer.playing(.reply("a\nb").after(bytes: 1, .wait(for: gate)))
        var session: FerrySession? = FerrySession { $0.idleConnectionLifetime = .seconds(999) }
        let isAlive = { [weak session] in session != nil }
        let lines = try await session?.lines(from: server.url()).body
        let task = session?.started(server.url())
        session = nil
        gate.open()
        #expect(try await lines?.reduce("", +) == "ab")
        #expect(try await task?.value.status == 200)
        try await eventually { !isAlive() && server.openConnectionCount == 0 }
    }

    @Test(arguments: [
        FerryFaultyServer.Script.close, .reset, .reply(status: 408, headers: ["Connection": "close"]),
    ])
    func resendsAnIdempotentRequestWhoseConnectionWasStale(ending: FerryFaultyServer.Script) async throws {
        let server = try await FerryFaultyServer.playing(.reply("first"), ending, .reply("ok"))
        _ = try await session.data(from: server.url())
        #expect(try await session.text(FerryRequest(url: server.url(), method: .put, body: .generated(9))) == "ok")
        #expect(server.requests.map(\.connection) == [1, 1, 2])
        #expect(server.requests.last?.body == (try await pattern(9)))
    }

    @Test(arguments: [FerryMethod.post, .patch, .put])
    func doesNotResendWhatIsUnsafeToRepeat(method: FerryMethod) async throws {
        let server = try await FerryFaultyServer.playing(.reply("first"), .close, .reply("ok"))
        _ = try await session.data(from: server.url())
        let request = FerryRequest(url: server.url(), method: method, body: method == .put ? .once("a") : .text("a"))
        try await failure(.connectionLost, reachedServer: true) { try await session.data(for: request) }
        #expect(server.requests.count == 2)
    }

    @Test func resendsOnlyOnceAndRemembersThatTheFirstMayHaveArrived() async throws {
        let server = try await FerryFaultyServer.playing(.reply("first"), .close)
        _ = try await session.data(from: server.url())
        try await failure(.connectionLost, reachedServer: true) { try await session.data(from: server.url()) }
        #expect(server.requests.count == 3)

        let secure = try await FerryFaultyServer.playing(.reply("first"), .close, options: .init(tls: .selfSigned))
        secure.on(connection: 2, .close)
        let trusting = FerrySession { $0.tls.roots = secure.roots }
        _ = try await trusting.data(from: secure.url())
        try await failure(.tlsFailed, reachedServer: true) { try await trusting.data(from: secure.url()) }
    }

    @Test func sendsAPostAfreshWhenTheServerHasClosedTheIdleConnection() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"))
        for _ in 0..<20 {
            #expect(try await session.text(.post(server.url(), .once("a"))) == "ok")
            await server.closeIdleConnections()
        }
        #expect(server.requests.count == 20)
    }

    @Test(arguments: [Set<FerryHTTPVersion>([.http11]), [.http2]])
    func failsEveryWaiterWhenNobodyListens(versions: Set<FerryHTTPVersion>) async throws {
        let port = try ReservedPort()
        let session = FerrySession { $0.httpVersions = versions }
        _ = try await together(50) { _ in
            try await failure(.cannotConnect, reachedServer: false) {
                try await session.data(for: .post(.loopback(port: port.number, path: "/")))
            }
        }
    }

    @Test func dialsForTheNextWaiterWhenAnotherDialTimesOut() async throws {
        let server = try await FerryFaultyServer.playing(.reply("ok"), options: .init(tls: .selfSigned))
        server.on(connection: 1, .stall)
        let session = FerrySession { $0.tls.roots = server.roots }
        let hasty = session.started(FerryRequest(url: server.url()).limited(connect: .seconds(2)))
        try await server.wait { $0.connectionCount == 1 }
        #expect(try await session.text(server.url()) == "ok")
        try await failure(.connectTimedOut, reachedServer: false) { try await hasty.value }
    }

    #if !FERRY_HTTP3
        @Test func withoutItsTraitHTTP3IsLeftOutOrNamedAsMissing() async throws {
            let server = try await FerryFaultyServer.playing(.reply("ok"))
            let hopeful = FerrySession { ($0.httpVersions, $0.assumesHTTP3Capable) = ([.http11, .http3], true) }
            #expect(try await hopeful.data(from: server.url()).version == .http11)
            let error = await failure { try await FerrySession { $0.httpVersions = [.http3] }.data(from: server.url()) }
            #expect(error?.code == .unsupportedSetting && error?.message.contains("HTTP3 trait") == true)
        }
    #endif

    @Test func aDialThatHangsHoldsUpNobodyAndEndsWithItsSession() async throws {
        let gate = FerryFaultyServer.Gate()
        let server = try await FerryFaultyServer.playing(
            .wait(for: gate) + .reply("ok"), .reply("ok"), .stall, .reply("ok"), options: .init(tls: .selfSigned))
        server.on(connection: 2, .stall)
        let session = FerrySession { ($0.tls.roots, $0.timeouts.connect) = (server.roots, nil) }
        let first = session.started(server.url())
        try await server.request(1)
        let second = session.started(server.url())
        try await server.wait { $0.connectionCount == 2 }
        gate.open()
        _ = try await (first.value, second.value)

        _ = session.started(server.url())
        try await server.request(3)
        #expect(try await session.text(FerryRequest(url: server.url()).limited(total: .seconds(20))) == "ok")
        session.invalidateAndCancel()
        try await eventually { server.openConnectionCount == 0 }
    }

    @Test func stopsDiallingForARequestThatIsCancelled() async throws {
        let server = try await FerryFaultyServer(.init(tls: .selfSigned))
        server.on(connection: 1, .stall)
        let session = FerrySession { ($0.tls.roots, $0.timeouts.connect) = (server.roots, nil) }
        let task = session.started(server.url())
        try await server.wait { $0.connectionCount == 1 }
        task.cancel()
        await cancellation { try await task.value }
        try await server.wait { $0.openConnectionCount == 0 }
    }
}
