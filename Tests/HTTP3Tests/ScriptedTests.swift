import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// An origin over TCP that advertises aioquic, which does what real servers seldom do.
@Suite struct ScriptedTests {
    let origin: FerryFaultyServer
    let quic: ChildProcess
    let quicPort: Int
    let roots: FerryTLSConfiguration.Roots

    init() async throws {
        let pki = try await TestPKI.shared
        let script = URL(fileURLWithPath: #filePath).deletingLastPathComponent().appendingPathComponent("scripted.py")
        quic = try ChildProcess(
            requiredVariable("FERRY_HTTP3_PYTHON"), [script.path, pki.certificate(.good).path, pki.key(.good).path])
        quicPort = try #require(Int(try await quic.firstLine()))
        origin = try await FerryFaultyServer(.init(tls: .selfSigned))
        origin.on("*", .reply("tcp", headers: ["Alt-Svc": "h3=\":\(quicPort)\"; ma=60"]))
        roots = origin.roots + .file(pki.ca)
    }

    func upgradedSession(_ change: (inout FerrySession.Configuration) -> Void = { _ in }) async throws -> FerrySession {
        let session = makeSession {
            $0.tls.roots = roots
            change(&$0)
        }
        try await session.upgrade(with: origin.url())
        return session
    }

    func post(_ path: String) -> FerryRequest { FerryRequest(url: origin.url(path), method: .post, body: .text("!")) }

    func count(of path: String) -> Int { quic.output.split(separator: "\n").count { $0 == path } }

    @Test func sendsARejectedPostAgainButNotForEver() async throws {
        let session = try await upgradedSession()
        #expect(try await session.data(for: post("/reject-once")).body == Data("quic!".utf8))
        try await failure(.requestRefused, reachedServer: false) { try await session.data(for: post("/reject")) }
    }

    @Test func neverSendsAPostAgainAfterAReset() async throws {
        let session = try await upgradedSession()
        try await failure(.connectionLost, reachedServer: true) { try await session.data(for: post("/reset")) }
        try await eventually { count(of: "/reset") == 1 }
        #expect(!origin.requests.contains { $0.path == "/reset" })
    }

    /// With "/reordered", the stream is reset while ngtcp2 hands over data that it had buffered for it.
    @Test(arguments: ["/fallback", "/misdirected", "/reordered"]) func goesBackToTCPWhenTheServerAsks(path: String)
        async throws
    {
        let session = try await upgradedSession()
        #expect(try await session.data(for: post(path)).body == Data("tcp".utf8))
        #expect(try await session.data(from: origin.url()).version == .http11)
    }

    @Test func aMalformedResponseIsLoadedAgainOverTCP() async throws {
        #expect(try await upgradedSession().data(from: origin.url("/malformed")).body == Data("tcp".utf8))
        try await failure(.malformedMessage) { try await upgradedSession().data(for: post("/malformed")) }
    }

    @Test func aShortBodyOrALargeHeadIsAnError() async throws {
        let session = try await upgradedSession { $0.maximumHeaderBytes = 1000 }
        try await failure(.headersTooLarge) { try await session.data(from: origin.url("/large-head")) }
        try await failure(.malformedMessage) { try await session.data(for: post("/short")) }
    }

    @Test func carriesTrailersAndWaitsForContinue() async throws {
        var request = post("/trailers")
        request.headers["Expect"] = "100-continue"
        request.trailers = { ["X-Sum": "7"] }
        let response = try await upgradedSession().data(for: request)
        #expect(response.body == Data("quic!".utf8) && response.trailers["x-sum"] == "7")
    }

    @Test func theAddressPolicyJudgesTheAdvertisedPort() async throws {
        let judged = FerryFaultyServer.Gate()
        let session = makeSession { [quicPort] in
            $0.tls.roots = roots
            $0.addressPolicy = .custom(named: "tcp only") { _, port in
                if port == quicPort { judged.open() }
                return port != quicPort
            }
        }
        origin.on("/later", .wait(for: judged) + .reply("tcp"))
        for path in ["/", "/later", "/", "/"] {
            #expect(try await session.data(from: origin.url(path)).version == .http11)
        }
    }
}
