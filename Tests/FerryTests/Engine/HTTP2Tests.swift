import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct HTTP2Tests {
    let session = FerrySession.http2()
    let server: HTTP2Server

    init() async throws { server = try await HTTP2Server() }

    @Test func resendsAPostThatTheServerNeverTook() async throws {
        for path in ["/refuse?2", "/goaway-before?2"] {
            #expect(try await session.text(.post(server.url(path))) == "order")
            #expect(try await server.count("POST \(path)") == 3)
        }
    }

    @Test func givesUpOnAServerThatAlwaysRefuses() async throws {
        for path in ["/refuse", "/goaway-before"] {
            try await failure(.requestRefused, reachedServer: false) {
                try await FerrySession.http2().data(for: .post(server.url(path)))
            }
            #expect(try await server.count("POST \(path)") == 17)
        }
    }

    @Test func doesNotResendAOneShotBodyThatWasRead() async throws {
        try await failure(.requestRefused, reachedServer: false) {
            try await session.data(for: .post(server.url("/refuse?1"), .once("a")))
        }
    }

    @Test func neverResendsAPostThatTheServerMayHaveTaken() async throws {
        for path in ["/reset?1", "/drop?1", "/goaway-drop?1"] {
            #expect(try await session.text(server.url("/ok")) == "ok")
            try await failure(.connectionLost, reachedServer: true) {
                try await session.data(for: .post(server.url(path)))
            }
            #expect(try await server.count("POST \(path)") == 1)
        }
    }

    @Test func resendsAGetOnceWhenItsConnectionWasStale() async throws {
        #expect(try await session.text(server.url("/ok")) == "ok")
        #expect(try await session.text(server.url("/drop?1")) == "ok")
        try await failure(.connectionLost, reachedServer: true) { try await session.text(server.url("/drop")) }
        #expect(try await server.count("GET /drop") == 2)
    }

    @Test func finishesItsStreamsAndLeavesAfterGoAway() async throws {
        #expect(try await session.text(.post(server.url("/goaway-after"))) == "ok")
        try await server.wait(for: "closed")
        #expect(try await session.text(server.url("/ok")) == "ok")
        #expect(try await server.count("open") == 2)
    }

    @Test func failsOnlyTheStreamThatWasDamaged() async throws {
        let faults: KeyValuePairs<String, FerryError.Code> = [
            "/part-NO_ERROR": .truncatedBody, "/part-CANCEL": .truncatedBody, "/part-REFUSED_STREAM": .truncatedBody,
            "/short": .malformedMessage, "/long": .malformedMessage,
        ]
        for (path, code) in faults {
            try await failure(code, reachedServer: true) { try await session.data(from: server.url(path)) }
            #expect(try await session.text(server.url("/ok")) == "ok")
        }
        #expect(try await server.count("open") == 1)
    }

    @Test func failsEveryStreamOfABrokenConnection() async throws {
        try await failure(.truncatedBody, reachedServer: true) { try await session.text(server.url("/part-drop")) }
        let neighbour = session.started(.post(server.url("/silent")))
        try await server.wait(for: "POST /silent")
        try await failure(.malformedMessage) { try await session.text(server.url("/garbage")) }
        try await failure(.malformedMessage, reachedServer: true) { try await neighbour.value }
        #expect(try await session.text(server.url("/ok")) == "ok")
    }

    @Test func handlesInterimAndEarlyReplies() async throws {
        let response = try await session.data(from: server.url("/interim"))
        #expect(response.body == Data("ok".utf8))
        #expect(response.headers.isEmpty)
        #expect(try await session.text(.post(server.url("/continue"), headers: ["Expect": "100-continue"])) == "order")
        #expect(try await session.data(for: .post(server.url("/too-large"), .endless)).status == 413)
    }

    @Test func leavesOutTheFieldsOfHTTP1() async throws {
        let headers: FerryHeaders = ["Connection": "keep-alive", "Keep-Alive": "5", "TE": "gzip", "Host": "shop"]
        let names = try await session.text(FerryRequest(url: server.url("/fields"), headers: headers))
        #expect(names == ":authority :method :path :scheme accept accept-encoding user-agent")
    }

    @Test func limitsHeaderBytes() async throws {
        #expect(try await session.data(from: server.url("/large-head")).headers.count == 200)
        let strict = FerrySession.http2 { $0.maximumHeaderBytes = 100_000 }
        try await failure(.headersTooLarge) { try await strict.data(from: server.url("/large-head")) }
    }

    @Test func resetsAStreamThatIsGivenUpAndKeepsTheConnection() async throws {
        try await session.stream(FerryRequest(url: server.url("/endless"))) { _ in }
        try await server.wait(for: "cancelled")
        #expect(try await session.text(server.url("/ok")) == "ok")
        #expect(try await server.count("open") == 1)
    }

    /// nghttp2 1.67 and 1.68 count such frames against the connection.
    @Test func keepsOtherStreamsWhenACancelledDownloadHadManyFramesInFlight() async throws {
        let neighbour = session.started(.post(server.url("/silent")))
        try await server.wait(for: "POST /silent")
        try await session.stream(FerryRequest(url: server.url("/part-in-flight"))) { _ in }
        try await server.wait(for: "cancelled")
        #expect(try await session.text(server.url("/ok")) == "ok")
        #expect(try await server.count("open") == 1)
        #expect(neighbour.state == .running)
        neighbour.cancel()
    }

    @Test func closesAConnectionThatIsCloggedWithAnAbandonedUpload() async throws {
        try await failure(.idleTimedOut, reachedServer: true) {
            try await session.data(for: .post(server.url("/deaf?1"), .endless).limited(idle: .milliseconds(500)))
        }
        try await server.wait(for: "closed")

        let task = session.started(.post(server.url("/deaf"), .endless))
        try await eventually { task.progress.bytesSent > 100_000 }
        _ = try await steadyValue { Int(task.progress.bytesSent) }
        task.cancel()
        await cancellation { try await task.value }
        #expect(try await session.text(FerryRequest(url: server.url("/ok")).limited(idle: .seconds(10))) == "ok")
        try await server.wait(for: "closed", count: 2)
    }

    @Test func timesOutOneSilentStreamAmongLiveOnes() async throws {
        let neighbour = session.started(server.url("/silent"))
        for path in ["/silent?9", "/part-stall"] {
            let request = FerryRequest(url: server.url(path)).limited(idle: .milliseconds(300))
            try await failure(.idleTimedOut, reachedServer: true) { try await session.data(for: request) }
        }
        #expect(neighbour.state == .running)
        neighbour.cancel()
    }

    @Test func closesAConnectionThatHasBeenIdleOrLostItsSession() async throws {
        let brief = FerrySession.http2 { $0.idleConnectionLifetime = .milliseconds(20) }
        #expect(try await brief.text(server.url("/ok")) == "ok")
        try await server.wait(for: "closed")
        #expect(try await brief.text(server.url("/ok")) == "ok")
        #expect(
            try await FerrySession.http2 { $0.idleConnectionLifetime = .seconds(999) }.text(server.url("/ok")) == "ok")
        try await server.wait(for: "closed", count: 3)
    }
}

@Suite struct HTTP1RequiredTests {
    @Test func fallsBackOnlyForARequestThatWasNotTaken() async throws {
        let pki = try await TestPKI.shared
        let (server, session) = (try await HTTP2Server(pki: pki), FerrySession(trusting: pki))
        for path in ["/http1-reset", "/http1-goaway"] {
            #expect(try await session.data(for: .post(server.url(path))).version == .http11)
        }
        try await failure(.connectionLost, reachedServer: true) {
            try await session.data(for: .post(server.url("/http1-too-late")))
        }
        #expect(try await server.count("HTTP/1.1") == 2)
    }
}
