import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ConnectionQueueTests {
    @Test func twoHundredRequestsAreAllUnderWayAtOnce() async throws {
        let gate = FerryFaultyServer.Gate()
        let (server, session) = (try await FerryFaultyServer.playing(.wait(for: gate) + .reply("ok")), FerrySession())
        async let texts = together(200) { _ in try await session.text(server.url()) }
        _ = try await server.request(200)
        gate.open()
        #expect(try await Set(texts) == ["ok"])
    }

    @Test func streamsThatFeedUploadsToTheSameHostAllFinish() async throws {
        let (server, session, gate) = (try await FerryFaultyServer(), FerrySession(), FerryFaultyServer.Gate())
        server.on("/source", .reply(body: .generated(2000)).after(bytes: 1000, .wait(for: gate)))
        server.on("/sink") { .reply("\($0.bodyLength)") }
        async let lengths = together(12) { _ in
            try await session.stream(FerryRequest(url: server.url("/source"))) {
                try await session.upload(for: FerryRequest(url: server.url("/sink")), from: $0.body).text()
            }
        }
        try await server.wait { $0.connectionCount == 24 }
        gate.open()
        #expect(try await Set(lengths) == ["2000"])
    }

    @Test func aQueueThatDoesNotMoveFailsAndNamesTheSetting() async throws {
        let server = try await FerryFaultyServer.playing(.reply(body: .endless).dripping(every: .milliseconds(10)))
        let session = FerrySession { $0.maximumConnectionsPerHost = 1 }
        let error = try await session.stream(FerryRequest(url: server.url())) { _ in
            try await failure(.idleTimedOut, reachedServer: false) {
                try await session.data(for: FerryRequest(url: server.url()).limited(idle: .milliseconds(100)))
            }
        }
        #expect(error.message.contains("maximumConnectionsPerHost") && server.requests.count == 1)
    }

    @Test func aQueueThatMovesOutlastsTheIdleTimeout() async throws {
        let server = try await FerryFaultyServer.playing(.delay(.milliseconds(100)) + .reply("ok"))
        let session = FerrySession { ($0.maximumConnectionsPerHost, $0.timeouts.idle) = (1, .milliseconds(1500)) }
        #expect(try await together(20) { _ in try await session.text(server.url()) }.count == 20)
    }

    @Test func aBurstQueuesBeforeItUsesUpTheDescriptors() async throws {
        await #expect(processExitsWith: .success) {
            let server = try await PythonServer.httpServer(keepAlive: true)
            var limit = rlimit(rlim_cur: 100, rlim_max: 100)
            try #require(setrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &limit) == 0)
            let session = FerrySession()
            let statuses = try await together(300) { _ in try await session.data(from: server.url()).status.code }
            #expect(Set(statuses) == [200])
        }
    }

    @Test(arguments: [false, true])
    func aBusySessionLooksItsHostUpAgain(isHTTP2: Bool) async throws {
        let (nginx, lookups) = (try await Nginx(server: "location = / { return 200 ok; }"), Shared(0))
        let session = FerrySession(trusting: nginx.pki) {
            $0.httpVersions = [isHTTP2 ? .http2 : .http11]
            $0.maximumConnectionAge = .milliseconds(100)
            $0.resolver = Resolver { _ in
                lookups.update {
                    $0 += 1
                    return ["127.0.0.1"]
                }
            }
        }
        // Each request comes well before nginx or the session would close an idle connection.
        try await eventually("a third look-up", timeout: .seconds(10)) {
            let text = try await session.text(nginx.url("/", on: .http2, host: "a.ferry.test"))
            #expect(text == "ok")
            return lookups.value >= 3
        }
    }

    @Test func aResponseOutlivesItsConnectionsAge() async throws {
        let (server, session) = (
            try await HTTP2Server(), FerrySession.http2 { $0.maximumConnectionAge = .milliseconds(50) }
        )
        try await session.stream(FerryRequest(url: server.url("/endless"))) { response in
            try await Task.sleep(for: .milliseconds(300))
            #expect(try await session.text(server.url("/ok")) == "ok")
            var count = 0
            for try await chunk in response.body where count < 1 << 20 {
                count += chunk.count
                if count >= 1 << 20 { break }
            }
            #expect(count >= 1 << 20)
        }
        #expect(try await server.count("open") == 2)
    }
}
