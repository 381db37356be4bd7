import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct HTTP2HealthTests {
    @Test func aDeadConnectionIsLeftAndOnlySafeRequestsAreSentAgain() async throws {
        let server = try await Nghttpd()
        try server.root.write("a", "ok")
        let relay = try await Relay(to: server.port)
        let patient = FerrySession(trusting: server.pki) { $0.cache = nil }
        let hasty = FerrySession(configuration: patient.configuration)
        for session in [patient, hasty] { #expect(try await session.text(relay.url("/a")) == "ok") }
        try await relay.silence()

        let (get, post) = (patient.started(relay.url("/a")), patient.started(.post(relay.url("/a"))))
        // Requests that are given up before any ping is due must still get the connection replaced.
        let quick = FerryRequest(url: relay.url("/a")).limited(total: .milliseconds(400))
        try await eventually("a request to go elsewhere") { (try? await hasty.text(quick)) == "ok" }
        #expect(try await get.value.text() == "ok")
        #expect(try await patient.text(.post(relay.url("/a"))) == "ok")
        #expect(post.state == .running)
        post.cancel()
    }

    @Test(arguments: [[], ["--no-content-length"]])
    func aResponseQueuedBehindAnotherDoesNotTimeOut(flags: [String]) async throws {
        let server = try await Nghttpd(arguments: ["--no-rfc7540-pri"] + flags)
        try server.root.write("large", try await pattern(600_000))
        let relay = try await Relay(to: server.port, bytesPerSecond: 400_000)
        let session = FerrySession(trusting: server.pki) { $0.timeouts.idle = .milliseconds(700) }
        let sizes = try await together(3) { _ in try await session.data(from: relay.url("/large")).body.count }
        #expect(sizes == [600_000, 600_000, 600_000])
    }

    @Test func aRequestThatIsNeverAnsweredStillTimesOutBesideOtherTraffic() async throws {
        let (server, session) = (try await HTTP2Server(), FerrySession.http2())
        let traffic = Task { while true { _ = try await session.text(server.url("/ok")) } }
        let flood = Task {
            try await session.stream(FerryRequest(url: server.url("/endless"))) { for try await _ in $0.body {} }
        }
        defer {
            traffic.cancel()
            flood.cancel()
        }
        try await server.wait(for: "GET /endless")
        try await failure(.idleTimedOut) {
            try await session.data(for: FerryRequest(url: server.url("/never")).limited(idle: .milliseconds(300)))
        }
    }
}
