import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryClient
@testable import FerryTestFixtures

@Suite struct DigestTests {
    private func challenges(_ text: String) -> [HTTPChallenge] { HTTPChallenge.all(in: ["A": text], named: "a") }

    private func refusal(_ parameters: String) -> FerryFaultyServer.Script {
        .reply("", status: 401, headers: ["WWW-Authenticate": "Digest realm=r, \(parameters)"])
    }

    // RFC 7616 3.9.1.
    @Test(arguments: [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ])
    func theRFCsExamplesGiveItsResponses(algorithm: String, response: String) throws {
        let text = """
            Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm=\(algorithm), \
            nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", opaque="FQhe/qaU925kfnzjCev0ciny7QMkPqMAFRtzCUYo5tdS"
            """
        let value = try #require(DigestChallenge(challenges(text)[0])).authorization(
            user: "Mufasa", password: "Circle of Life", method: .get, target: "/dir/index.html", count: 1,
            clientNonce: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
        let answer = String(decoding: value, as: UTF8.self)
        #expect(answer.contains("response=\"\(response)\""))
        #expect(answer.contains("opaque=\"FQhe/qaU925kfnzjCev0ciny7QMkPqMAFRtzCUYo5tdS\""))
        #expect(answer.hasSuffix("nc=00000001, qop=auth"))
    }

    @Test(arguments: [
        "", "qop=auth, algorithm=MD5-sess", "qop=auth, algorithm=SHA-256-sess",
        "qop=auth, algorithm=SHA-256, userhash=true",
    ])
    func otherFormsAgreeWithCurl(parameters: String) async throws {
        let server = try await FerryFaultyServer()
        let text = #"Digest realm="a \"b\", é", nonce="n", \#(parameters)"#
        server.on("/p", .reply("", status: 401, headers: ["WWW-Authenticate": text]), .reply("in"))
        try await ChildProcess.run("curl", ["--digest", "-u", "jäson:pw", server.url("/p?q").absoluteString]).checked()
        // Newer versions of curl percent-encode the user name and the realm, though they hash the plain text.
        let sent = try #require(server.authorizations.last ?? nil)
        let curl = challenges(try #require(sent.removingPercentEncoding))[0]
        let value = try #require(DigestChallenge(challenges(text)[0])).authorization(
            user: "jäson", password: "pw", method: .get, target: "/p?q", count: 1, clientNonce: curl["cnonce"] ?? "")
        #expect(challenges(String(decoding: value, as: UTF8.self)) == [curl])
    }

    @Test func challengesAreToldApartFromParameters() {
        let found = challenges(#"Negotiate abc==, , Newauth realm="a, Basic b", type = 1,Basic REALM=simple"#)
        #expect(found.map(\.method.rawValue) == ["negotiate", "newauth", "basic"])
        #expect(found.map { $0["realm"] } == [nil, "a, Basic b", "simple"])
    }

    @Test func anyChallengeGivesAValidField() throws {
        var random = SeededGenerator(seed: 7616)
        let pieces = [
            "Digest ", "nonce=", "realm=", "opaque=", "qop=auth", "\"", "\\", ",", " ", "=", "é", "\r\n", "x",
        ]
        var answered = 0
        for _ in 0..<2000 {
            let text = "Digest " + (0..<12).map { _ in pieces.randomElement(using: &random) ?? "" }.joined()
            let origin = Origin(scheme: "http", host: "h", port: nil)
            for offer in Offer.all(in: ["WWW-Authenticate": text], from: origin, isProxy: false) {
                var headers = FerryHeaders()
                offer.authorize(&headers, as: .init(user: "a\r\n\"", password: "b"), method: .get, target: "/")
                let value = try #require(headers["Authorization"])
                try headers.append("Copy", value)
                #expect(challenges(value).first?.parameters["nonce"] == offer.digest?.nonce)
                answered += 1
            }
        }
        #expect(answered > 100)
    }

    @Test func theStrongestHashIsChosenAndARefusedPasswordIsNotShownToBasic() async throws {
        let server = try await FerryFaultyServer.guarded(
            by: "Basic realm=r, Digest realm=r, nonce=1, algorithm=MD5, Digest realm=r, nonce=2, algorithm=SHA-256")
        let session = makeSession { $0.passwordPolicy = .afterChallenge }
        #expect(try await session.data(for: request(server.url(), as: alice)).status == 401)
        #expect(server.authorizations.map { $0?.contains("algorithm=SHA-256") } == [nil, true])
    }

    @Test func aNonceIsCountedAndRenewedWithoutAsking() async throws {
        let (server, asked) = (try await FerryFaultyServer(), Log<Int>())
        server.on(
            "/", refusal("qop=auth, nonce=a"), .reply("1"), .reply("2"), refusal("qop=auth, nonce=b, stale=TRUE"),
            .reply("3"), refusal("qop=auth, nonce=c"), .reply("4"))
        let session = makeSession { $0.challengeHandler = { _ in asked.add(0) == 1 ? .use(alice) : .cancel } }
        for body in ["1", "2", "3", "4"] { #expect(try await session.data(from: server.url()).string == body) }
        let uses = server.authorizations.compactMap { $0 }.flatMap(challenges).map {
            "\($0["nonce"] ?? "")\($0["nc"]?.suffix(1) ?? "")"
        }
        #expect(uses == ["a1", "a2", "a3", "b1", "b2", "c1"])
    }

    @Test func aNonceThatIsAlwaysStaleEnds() async throws {
        let server = try await FerryFaultyServer()
        server.on("/") { refusal("nonce=\($0.number), stale=true") }
        #expect(try await makeSession().data(for: request(server.url(), as: alice)).status == 401)
        #expect(server.requests.count == 5)
    }
}
