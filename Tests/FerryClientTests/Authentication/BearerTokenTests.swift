import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct BearerTokenTests {
    private func api(accepting token: String) async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer()
        server.on("*") { .reply("", status: $0.headers["Authorization"] == "Bearer \(token)" ? 200 : 401) }
        return server
    }

    @Test func oneRefreshServesEveryRequestOfEverySession() async throws {
        let (server, calls) = (try await api(accepting: "new1"), Log<Int>())
        let token = FerryBearerToken(for: server.url(), token: "old") { "new\(calls.add(0))" }
        async let first = makeSession { $0.bearerTokens = [token] }.statuses(of: server.url(), count: 40)
        async let second = makeSession { $0.bearerTokens = [token] }.statuses(of: server.url(), count: 40)
        let statuses = try await first + second
        #expect(statuses == Array(repeating: 200, count: 80))
        #expect(calls.all.count == 1 && token.token == "new1")
    }

    @Test func newRequestsWaitForARefreshThatOutlivesTheRequestThatStartedIt() async throws {
        let (server, events) = (try await api(accepting: "new"), Log<String>())
        let token = FerryBearerToken(for: server.url(), token: "old") {
            events.add("refresh")
            try await eventually { events.all.contains("go") }
            return "new"
        }
        let session = makeSession { $0.bearerTokens = [token] }
        let first = Task { try await session.data(from: server.url()) }
        try await eventually { !events.all.isEmpty }
        first.cancel()
        await #expect(throws: CancellationError.self) { try await first.value }
        async let second = session.data(from: server.url())
        try await eventually { session.activeRequestCount == 1 }
        events.add("go")
        #expect(try await second.status == 200)
        #expect(server.authorizations == ["Bearer old", "Bearer new"] && events.all == ["refresh", "go"])
    }

    @Test func aFreshTokenThatIsRefusedGivesThe401() async throws {
        let server = try await api(accepting: "none")
        let session = makeSession { $0.bearerTokens = [FerryBearerToken(for: server.url(), token: "old") { "new" }] }
        #expect(try await session.data(from: server.url()).status == 401)
        #expect(server.authorizations == ["Bearer old", "Bearer new"])
    }

    @Test func aFailedRefreshIsThrownAndTriedAgainLater() async throws {
        struct Offline: Error {}
        let (server, calls) = (try await api(accepting: "new"), Log<Int>())
        let token = FerryBearerToken(for: server.url()) {
            if calls.add(0) == 1 { throw Offline() }
            return "new"
        }
        let session = makeSession { $0.bearerTokens = [token] }
        await #expect(throws: Offline.self) { try await session.data(from: server.url()) }
        #expect(try await session.data(from: server.url()).status == 200)
    }

    @Test func theRefreshMayUseTheSameSessionAndOrigin() async throws {
        let (server, sessions) = (try await api(accepting: "new"), Log<FerrySession>())
        server.on("/token", .reply("new"))
        let token = FerryBearerToken(for: server.url()) {
            try await sessions.all[0].data(from: server.url("/token")).string
        }
        sessions.add(makeSession { $0.bearerTokens = [token] })
        #expect(try await sessions.all[0].data(from: server.url()).status == 200)
        #expect(server.authorizations == [nil, "Bearer new"])
    }

    @Test func aTokenStaysOnItsOrigin() async throws {
        let (server, storage) = (try await FerryFaultyServer(), try await api(accepting: "t"))
        server.on("/", .reply("", status: 302, headers: ["Location": storage.url().absoluteString]))
        let session = makeSession { $0.bearerTokens = [FerryBearerToken(for: server.url(), token: "t")] }
        _ = try await session.data(from: server.url())
        #expect(server.authorizations == ["Bearer t"] && storage.authorizations == [nil])
    }

    @Test func aTokenWithALineBreakIsRefusedWithoutBeingShown() async throws {
        let server = try await FerryFaultyServer()
        let error = await failure {
            try await makeSession().data(for: request(server.url(), as: .init(token: "hush\r\nA: b")))
        }
        #expect(error?.code == .invalidHeader && error?.description.contains("hush") == false)
    }
}
