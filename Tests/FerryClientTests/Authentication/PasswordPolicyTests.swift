import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct PasswordPolicyTests {
    /// A server that never asks, and answers with the credential that it got.
    private func open() async throws -> FerryFaultyServer {
        let server = try await FerryFaultyServer()
        server.on("*") { .reply($0.headers["Authorization"] ?? "anonymous") }
        return server
    }

    @Test func aServerThatNeverAsksGetsThePasswordFromEverySource() async throws {
        let (server, folder) = (try await open(), try TemporaryDirectory())
        let netrc = try folder.write("netrc", "machine 127.0.0.1 login bob password builder")
        let (plain, listed, told) = (makeSession(), makeSession { $0.netrc = .file(netrc) }, makeSession())
        try await told.remember(bob, for: server.home)
        let answers = [
            try await plain.data(for: request(server.url(), as: bob)),
            try await plain.data(from: #require(URL(string: "http://bob:builder@127.0.0.1:\(server.port)/"))),
            try await listed.data(from: server.url()),
            try await listed.data(from: #require(URL(string: "http://bob@127.0.0.1:\(server.port)/"))),
            try await told.data(from: server.url("/a/b")),
        ]
        #expect(answers.map(\.string) == Array(repeating: bob.authorization, count: 5))
        #expect(try await plain.data(from: server.url()).string == "anonymous")
        var patient = FerryRequest(url: server.url())
        patient.passwordPolicy = .afterChallenge
        #expect(try await told.data(for: patient).string == "anonymous")
    }

    @Test func theDefaultEntryOfANetrcWaitsToBeAsked() async throws {
        let (server, folder) = (try await open(), try TemporaryDirectory())
        let netrc = try folder.write("netrc", "default login bob password builder")
        #expect(try await makeSession { $0.netrc = .file(netrc) }.data(from: server.url()).string == "anonymous")
    }

    @Test func aWrongPasswordIsSentOnce() async throws {
        let server = try await FerryFaultyServer.guarded()
        #expect(try await makeSession().data(for: request(server.url(), as: wrong)).status == 401)
        #expect(server.authorizations == [wrong.authorization])
    }

    @Test(arguments: [
        (FerryPasswordPolicy.preemptive, ["Basic", "Basic", "Digest"], 200),
        (.afterChallenge, ["", "Basic", "", "Digest"], 200), (.digestOnly, ["", "", "Digest"], 401),
    ])
    func apacheIsAnsweredAsThePolicySays(policy: FerryPasswordPolicy, sent: [String], basicStatus: Int) async throws {
        struct Spy: FerryMiddleware {
            let methods = Log<String>()
            func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
                methods.add(String(request.headers["Authorization"]?.prefix { $0 != " " } ?? ""))
                return try await next.send(request)
            }
        }
        let (apache, spy) = (try await Apache(), Spy())
        let session = makeSession { ($0.passwordPolicy, $0.hopMiddleware) = (policy, [spy]) }
        #expect(try await session.data(for: request(apache.url("/basic/a.txt"), as: alice)).status.code == basicStatus)
        #expect(try await session.data(for: request(apache.url("/digest/a.txt"), as: alice)).string == "digest")
        #expect(spy.methods.all == sent)
    }
}
