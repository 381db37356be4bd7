import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ChallengeTests {
    @Test func withoutACredentialThe401ComesBackWithItsBody() async throws {
        let server = try await FerryFaultyServer.guarded()
        let response = try await makeSession().data(from: server.url())
        #expect(response.status == 401 && response.string == "who?")
        #expect(server.requests.count == 1)
    }

    @Test(arguments: [nil, "", "Negotiate", "Digest realm=x", #"Digest nonce=1, qop="auth-int""#, "=,\"", "NTLM a=="])
    func a401ThatCannotBeAnsweredIsAnOrdinaryResponse(challenge: String?) async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reply("no", status: 401, headers: challenge.map { ["WWW-Authenticate": $0] } ?? [:]))
        let session = makeSession { $0.challengeHandler = { _ in .cancel } }
        #expect(try await session.data(for: request(server.url(), as: alice)).string == "no")
        #expect(server.requests.count == 1)
    }

    @Test(arguments: ["basic", "digest"])
    func apacheAcceptsTheRightPasswordOnly(folder: String) async throws {
        let apache = try await Apache()
        let (session, url) = (makeSession(), apache.url("/\(folder)/a.txt?q=1,2"))
        for _ in 0..<3 { #expect(try await session.data(for: request(url, as: alice)).string == folder) }
        #expect(try await session.data(for: request(url, as: wrong)).status == 401)
        #expect(try await session.data(from: url).status == 401)
    }

    @Test func aUserInTheURLAnswersAndSurvivesARedirectOnTheSameOrigin() async throws {
        let server = try await FerryFaultyServer.guarded()
        server.on("/old", .reply("", status: 302, headers: ["Location": server.url("/new").absoluteString]))
        let url = try #require(URL(string: "http://alice:wonder%3Aland%20%C3%A9@127.0.0.1:\(server.port)/old"))
        #expect(try await makeSession().data(from: url).string == "alice")
    }

    @Test func theHandlerSeesTheSpaceTheProposalAndTheFailures() async throws {
        let (server, seen) = (try await FerryFaultyServer.guarded(), Log<FerryChallenge>())
        let session = makeSession { $0.challengeHandler = { .use(seen.add($0) == 1 ? wrong : alice) } }
        #expect(try await session.data(from: server.url()).string == "alice")
        #expect(seen.all.map(\.protectionSpace) == [server.home, server.home])
        #expect(seen.all.map(\.previousFailureCount) == [0, 1])
        #expect(seen.all.map(\.proposedCredential) == [nil, wrong])
        #expect(seen.all.allSatisfy { !$0.protectionSpace.isSecure && $0.response?.status == 401 })
    }

    @Test func rejectingASpaceOffersTheNext() async throws {
        let server = try await FerryFaultyServer.guarded(by: #"Basic realm="home", Digest realm="d", nonce="n""#)
        let seen = Log<FerryProtectionSpace.Method>()
        let session = makeSession {
            $0.challengeHandler = { seen.add($0.protectionSpace.method) == 1 ? .rejectProtectionSpace : .use(bob) }
        }
        #expect(try await session.data(from: server.url()).string == "bob")
        #expect(seen.all == [.digest, .basic])
    }

    @Test(arguments: [
        FerryChallenge.Answer.continueWithoutCredential, .performDefaultHandling, .rejectProtectionSpace, .use(wrong),
        .use(FerryCredential(token: "unsuitable")),
    ])
    func anAnswerThatGetsNowhereEndsWithThe401(answer: FerryChallenge.Answer) async throws {
        let server = try await FerryFaultyServer.guarded()
        let response = try await makeSession { $0.challengeHandler = { _ in answer } }.data(from: server.url())
        #expect(response.status == 401 && response.string == "who?")
        #expect(server.requests.count <= 2)
    }

    @Test func cancellingFailsTheRequest() async throws {
        let server = try await FerryFaultyServer.guarded()
        let session = makeSession { $0.challengeHandler = { _ in .cancel } }
        #expect(await failure { try await session.data(from: server.url()) }?.code == .authenticationCancelled)
    }

    @Test func aRefusalTooLongToHoldWhileTheHandlerThinksCannotBeRead() async throws {
        let server = try await FerryFaultyServer()
        let page = FerryBody.data(Data(count: 1 << 20 + 1))
        server.on(
            "/", .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=a"], body: page, framing: .chunked))
        let session = makeSession { $0.challengeHandler = { _ in .continueWithoutCredential } }
        #expect(await failure { try await session.data(from: server.url()) }?.code == .bodyTooLarge)
    }

    /// The first attempt, 20 credentials, and 3 renewals if the nonce is called stale before the realms begin to change.
    @Test(arguments: [(0, 21), (3, 24)])
    func aServerThatNamesANewRealmEveryTimeIsGivenUp(renewals: Int, attempts: Int) async throws {
        let (server, asked, made) = (try await FerryFaultyServer(), Log<Void>(), Log<Void>())
        server.on("*") { _ in
            let count = asked.add(())
            let realm = max(0, count - 1 - renewals)
            return .reply(
                status: 401, headers: ["WWW-Authenticate": "Digest realm=r\(realm), nonce=n\(count), stale=true"])
        }
        let session = makeSession { $0.challengeHandler = { _ in .use(.init(user: "u", password: "\(made.add(()))")) } }
        #expect(try await session.data(from: server.url()).status == 401)
        #expect(server.requests.count == attempts)
    }

    @Test func aHandlerThatNeverRunsOutIsStopped() async throws {
        let server = try await FerryFaultyServer.guarded()
        let session = makeSession {
            $0.challengeHandler = { .use(.init(user: "u", password: "\($0.previousFailureCount)")) }
        }
        #expect(try await session.data(from: server.url()).status == 401)
        #expect(server.requests.count == 21)
    }

    @Test(arguments: [true, false])
    func manyRequestsAskOnce(signsIn: Bool) async throws {
        let (server, asked) = (try await FerryFaultyServer.guarded(), Log<Int>())
        let session = makeSession {
            $0.challengeHandler = { _ in
                asked.add(0)
                try await server.wait { $0.requests.count >= 50 }
                return signsIn ? .use(alice) : .continueWithoutCredential
            }
        }
        #expect(
            try await session.statuses(of: server.url(), count: 50) == Array(repeating: signsIn ? 200 : 401, count: 50))
        #expect(asked.all.count == 1)
    }

    @Test func aRequestThatWasAlreadyOnItsWayTakesTheAnswerGivenMeanwhile() async throws {
        let (server, asked, gate) = (try await FerryFaultyServer.guarded(), Log<Int>(), FerryFaultyServer.Gate())
        server.on(
            "/slow", .wait(for: gate) + .reply("", status: 401, headers: ["WWW-Authenticate": "Basic realm=home"]))
        let session = makeSession {
            $0.challengeHandler = { _ in asked.add(0) > 0 ? .continueWithoutCredential : .cancel }
        }
        async let slow = session.data(from: server.url("/slow"))
        _ = try await server.request(1)
        _ = try await session.data(from: server.url())
        gate.open()
        #expect(try await slow.status == 401)
        #expect(asked.all.count == 1)
        _ = try await session.data(from: server.url())
        #expect(asked.all.count == 2)
    }

    @Test func aSessionCredentialIsSentUnaskedWithinItsFolder() async throws {
        let server = try await FerryFaultyServer.guarded()
        server.on("/public", .reply("open"))
        let session = makeSession { $0.challengeHandler = { _ in .use(alice) } }
        for path in ["/a/1", "/a/2", "/public"] { _ = try await session.data(from: server.url(path)) }
        #expect(server.authorizations == [nil, alice.authorization, alice.authorization, nil])
    }

    @Test func aCredentialForOneRequestServesNoOther() async throws {
        let server = try await FerryFaultyServer.guarded()
        let session = makeSession {
            $0.challengeHandler = { .use($0.request.url.path == "/alice" ? alice : bob, persistence: .request) }
        }
        try await withThrowingTaskGroup { group in
            for name in ["alice", "bob", "alice", "bob", "bob", "alice"] {
                group.addTask {
                    let response = try await session.data(from: server.url("/\(name)"))
                    #expect(response.string == name)
                }
            }
            try await group.waitForAll()
        }
    }

    @Test func aRequestThatNamesItsUserNeverBecomesTheSessions() async throws {
        let (server, session) = (try await FerryFaultyServer.guarded(), makeSession())
        try await session.remember(bob, for: server.home)
        #expect(try await session.data(from: server.url()).string == "bob")
        #expect(try await session.data(for: request(server.url(), as: alice)).string == "alice")
        #expect(try await session.data(for: request(server.url(), as: wrong)).status == 401)
        try await session.forgetCredential(for: server.home)
        #expect(try await session.data(from: server.url()).status == 401)
    }

    @Test(arguments: [alice, FerryCredential(token: "t")])
    func credentialsDoNotFollowARedirectToAnotherOrigin(credential: FerryCredential) async throws {
        let (first, second) = (try await FerryFaultyServer(), try await FerryFaultyServer.guarded())
        first.on("/") {
            $0.headers["Authorization"] == credential.authorization
                ? .reply("", status: 307, headers: ["Location": second.url().absoluteString])
                : .reply("", status: 401, headers: ["WWW-Authenticate": "Basic realm=home"])
        }
        #expect(try await makeSession().data(for: request(first.url(), as: credential)).status == 401)
        #expect(second.authorizations == [nil])
    }

    @Test func theCallersOwnAuthorizationIsLeftAlone() async throws {
        let server = try await FerryFaultyServer.guarded()
        var own = request(server.url(), as: alice)
        own.headers["Authorization"] = "Custom 1"
        #expect(try await makeSession().data(for: own).status == 401)
        #expect(server.authorizations == ["Custom 1"])
    }

    @Test func aBodyIsSentAgainUnlessItIsOneShot() async throws {
        let server = try await FerryFaultyServer.guarded()
        var post = request(server.url(), as: alice)
        post.passwordPolicy = .afterChallenge
        #expect(try await makeSession().upload(for: post, from: Data("note".utf8)).string == "alice")
        #expect(server.requests.map(\.text) == ["note", "note"])
        let error = await failure { try await makeSession().upload(for: post, from: .stream(FerryBody.text("note"))) }
        #expect(error?.code == .bodyAlreadyRead)
    }

    @Test func theHandlerMayUseTheSessionAndItsOnlyConnection() async throws {
        let (server, sessions) = (try await FerryFaultyServer.guarded(), Log<FerrySession>())
        let page = String(repeating: "x", count: 600_000)
        server.on(request: 1, .reply(page, status: 401, headers: ["WWW-Authenticate": "Basic realm=home"]))
        let session = makeSession {
            $0.maximumConnectionsPerHost = 1
            $0.challengeHandler = { _ in
                try await sessions.all[0].data(from: server.url()).status == 401 ? .use(bob) : .cancel
            }
        }
        sessions.add(session)
        #expect(try await session.data(from: server.url()).string == "bob")
    }

    @Test func theHandlerIsCancelledWhenTheLastRequestLeaves() async throws {
        let (server, events) = (try await FerryFaultyServer.guarded(), Log<String>())
        let session = makeSession {
            $0.challengeHandler = { _ in
                events.add("asked")
                try? await Task.sleep(for: .seconds(60))
                events.add("cancelled")
                return .cancel
            }
        }
        let load = Task { try await session.data(from: server.url()) }
        try await eventually { events.all == ["asked"] }
        session.cancelAll()
        await #expect(throws: CancellationError.self) { try await load.value }
        try await eventually { events.all == ["asked", "cancelled"] }
    }

    @Test func anotherSchemeUsesTheSameHandlerAndStore() async throws {
        struct Vault: FerryTransport {
            func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
                var signIn = FerrySignIn(for: request)
                while let credential = try await signIn.nextCredential() {
                    guard credential == alice else { continue }
                    try await signIn.confirm()
                    return FerryResponse(status: 200, body: .empty, request: request)
                }
                return FerryResponse(status: 401, body: .empty, request: request)
            }
        }
        let (directory, asked) = (try TemporaryDirectory(), Log<Int>())
        let store = FerryCredentialFile(url: directory.file("credentials"))
        let session = makeSession {
            ($0.schemes["vault"], $0.credentialStore) = (Vault(), store)
            $0.challengeHandler = {
                .use(asked.add($0.previousFailureCount) == 1 ? wrong : alice, persistence: .permanent)
            }
        }
        let url = try #require(URL(string: "vault://Safe:7/x"))
        for _ in 0..<2 { #expect(try await session.data(from: url).status == 200) }
        #expect(asked.all == [0, 1])
        #expect(
            try await store.credential(for: .init(scheme: "vault", host: "safe", port: 7, method: .password)) == alice)
    }

    @Test func printingRevealsNoSecret() throws {
        var text = "\(alice) \(String(reflecting: alice))"
        dump(FerryChallenge.Answer.use(alice), to: &text)
        dump(FerryBearerToken(for: URL(filePath: "/"), token: "wonder"), to: &text)
        #expect(!text.contains("wonder"))
    }
}
