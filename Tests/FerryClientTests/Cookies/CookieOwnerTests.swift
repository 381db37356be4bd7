import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct CookieOwnerTests {
    private let stub = FerryStubTransport()

    /// `/set?a=1` sets that cookie, and `/` answers with those that it got.
    init() {
        stub.on("/set") { .reply("", headers: ["Set-Cookie": $0.url.query(percentEncoded: false) ?? ""]) }
        stub.on("/") { .reply($0.headers["Cookie"] ?? "") }
    }

    @discardableResult
    private func load(_ path: String, _ headers: FerryHeaders = [:], in session: FerrySession) async throws -> String {
        try await session.data(for: FerryRequest(url: url("https://a.test\(path)"), headers: headers)).text()
    }

    @Test(arguments: ["Authorization", "X-Api-Key", "PRIVATE-TOKEN", "Circle-Token", "X-Session-Id"])
    func cookiesStayWithTheirCredential(field: String) async throws {
        let (session, ann, bob): (FerrySession, FerryHeaders, FerryHeaders) = (
            makeSession(stub), [field: "Bearer ann"], [field: "Bearer bob"]
        )
        try await load("/set?id=ann", ann, in: session)
        #expect(try await [load("/", ann, in: session), load("/", bob, in: session)] == ["id=ann", ""])
        #expect(try await load("/", in: session) == "id=ann")
        try await load("/set?id=bob", bob, in: session)
        #expect(try await [load("/", ann, in: session), load("/", bob, in: session)] == ["id=ann", "id=bob"])
        #expect(try await load("/", in: session) == "")
    }

    @Test func aLoginCookieSurvivesChangingTokensUntilTheServerDeletesIt() async throws {
        let session = makeSession(stub)
        try await load("/set?login=1", ["X-CSRF-Token": "a", "Idempotency-Key": "1"], in: session)
        #expect(try await load("/", ["X-CSRF-Token": "b"], in: session) == "login=1")
        #expect(try await load("/", ["Authorization": "Bearer 1"], in: session) == "login=1")
        try await load("/set?login=;Max-Age=0", ["Authorization": "Bearer 2"], in: session)
        #expect(try await load("/", in: session) == "")
    }

    @Test func whatIsSetInAnswerToAUsersCookieOrRedirectReachesNoOtherCredential() async throws {
        let session = makeSession(stub)
        stub.on("https://sso.test/go", .reply(status: 302, headers: ["Location": "https://a.test/set?one=ann"]))
        _ = try await session.data(
            for: FerryRequest(url: url("https://sso.test/go"), headers: ["Authorization": "ann"]))
        try await load("/set?two=ann", in: session)
        #expect(try await load("/", ["Authorization": "ann"], in: session) == "one=ann")
        #expect(try await load("/", in: session) == "one=ann; two=ann")
        #expect(try await load("/", ["Authorization": "bob"], in: session) == "")
    }

    @Test func aLoginWithoutACredentialNeverReplacesACredentialsCookie() async throws {
        let (session, ann): (FerrySession, FerryHeaders) = (makeSession(stub), ["Authorization": "ann"])
        try await load("/set?id=ann", ann, in: session)
        try await load("/set?id=bob", in: session)
        #expect(try await [load("/", ann, in: session), load("/", in: session)] == ["id=ann", "id=bob"])
        try await load("/set?id=;Max-Age=0", in: session)
        #expect(try await load("/", in: session) == "")
    }

    @Test func aRefreshCookieOutlivesTokensThatAreRenewedByHand() async throws {
        let session = makeSession(stub)
        for round in 1...3 {
            try await load("/set?refresh=\(round)", in: session)
            try await load("/set?balancer=\(round)", ["Authorization": "Bearer \(round)"], in: session)
        }
        #expect(try await load("/", in: session) == "refresh=3")
    }

    @Test func theCallersCookieIsACredentialAndAnInsertedOneReplacesEverybodys() async throws {
        let session = makeSession(stub)
        try await load("/set?id=ann", ["Cookie": "u=ann"], in: session)
        #expect(try await load("/", ["Cookie": "u=bob"], in: session) == "u=bob")
        try session.configuration.cookieJar?.insert(FerryCookie(name: "id", value: "mine", domain: "a.test"))
        #expect(try await load("/", ["Cookie": "u=ann"], in: session) == "u=ann; id=mine")
    }

    @Test func aRenewedTokenKeepsItsCookiesAndAnotherUsersDoesNot() async throws {
        let token = FerryBearerToken(for: try url("https://a.test"), token: "old") { "new" }
        let session = makeSession(stub) { $0.bearerTokens = [token] }
        stub.on("/expire", .reply(status: 401), .reply(""))
        try await load("/set?id=ann", in: session)
        try await load("/expire", in: session)
        #expect(try await load("/", in: session) == "id=ann" && token.token == "new")
        token.token = "bob's"
        #expect(try await load("/", in: session) == "")
    }

    @Test func aCredentialFromHopMiddlewareCountsToo() async throws {
        struct Signer: FerryMiddleware {
            func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
                var request = request
                request.headers["Authorization"] = request.headers["X-For"]
                return try await next.send(request)
            }
        }
        let session = makeSession(stub) { $0.hopMiddleware = [Signer()] }
        try await load("/set?id=ann", ["X-For": "ann"], in: session)
        #expect(
            try await [load("/", ["X-For": "ann"], in: session), load("/", ["X-For": "bob"], in: session)] == [
                "id=ann", "",
            ])
    }

    @Test func aFileKeepsTheOwnersAndNoCredential() async throws {
        let folder = try TemporaryDirectory()
        let jar = try await FerryCookieJar(file: folder.file("jar"))
        try await load("/set?id=1", ["Authorization": "hunter2"], in: makeSession(stub) { $0.cookieJar = jar })
        try await jar.save()
        #expect(try folder.read("jar").range(of: Data("hunter2".utf8)) == nil)
        let reopened = try await FerryCookieJar(file: folder.file("jar"))
        let session = makeSession(stub) { $0.cookieJar = reopened }
        #expect(try await load("/", ["Authorization": "hunter2"], in: session) == "id=1")
        #expect(try await load("/", ["Authorization": "bob"], in: session) == "")
    }

    @Test func theSharedSessionKeepsNothing() async throws {
        let server = try await FerryFaultyServer()
        server.on("/", .reply("", headers: ["Set-Cookie": "a=1", "Cache-Control": "max-age=60"]))
        for _ in 1...2 { _ = try await FerrySession.shared.data(from: server.url()) }
        #expect(server.requests.map { $0.headers["Cookie"] } == [nil, nil])
    }
}
