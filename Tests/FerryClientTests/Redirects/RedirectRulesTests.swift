import Ferry
import FerryCore
import Foundation
import Testing

@testable import FerryClient
@testable import FerryTestFixtures

@Suite struct RedirectRulesTests {
    private func proposal(
        _ code: Int = 302, to locations: String..., method: FerryMethod = .get,
        from url: String = "https://shop.test:8443/a/b?q#top"
    ) throws -> FerryRequest? {
        var request = FerryRequest(
            url: try FerryTestFixtures.url(url), method: method, headers: ["Authorization": "secret"],
            body: .text("order"))
        try request.join(nil, timeouts: FerryTimeouts())
        var headers = FerryHeaders()
        for location in locations { try headers.append("Location", location) }
        return try RedirectRules.proposal(after: request, status: FerryStatus(code: code), headers: headers)
    }

    @Test(arguments: [
        ("c", "https://shop.test:8443/a/c#top"), ("/c?x=%2F#end", "https://shop.test:8443/c?x=%2F#end"),
        ("?x", "https://shop.test:8443/a/b?x#top"), ("//other.test/c", "https://other.test/c#top"),
        ("http://shop.test/c d", "http://shop.test/c%20d#top"),
    ])
    func resolvesTheLocationAsAReference(location: String, expected: String) throws {
        #expect(try proposal(to: location)?.url.absoluteString == expected)
    }

    @Test(arguments: [
        (301, FerryMethod.post, FerryMethod.get), (302, .post, .get), (302, .put, .put), (302, .head, .head),
        (303, .put, .get), (303, .head, .head), (307, .post, .post), (308, .delete, .delete),
    ])
    func dropsTheBodyWithTheMethod(code: Int, method: FerryMethod, expected: FerryMethod) throws {
        let next = try #require(try proposal(code, to: "/c", method: method))
        #expect(next.method == expected)
        #expect((next.body != nil) == (method == expected))
        #expect(next.headers.contains("Content-Type") == (method == expected))
    }

    @Test(arguments: [
        ("/c", true), ("HTTPS://SHOP.test:443/", true), ("http://shop.test/", false), ("//shop.test:444/", false),
        ("//cdn.shop.test/", false), ("//shop.test@other.test/", false),
    ])
    func keepsCredentialsWithinTheOrigin(location: String, isKept: Bool) throws {
        #expect(try proposal(to: location, from: "https://shop.test/")?.headers.contains("Authorization") == isKept)
    }

    @Test func needsExactlyOnePlace() throws {
        #expect(try proposal() == nil)
        #expect(try proposal(to: "") == nil)
        #expect(try proposal(to: "/c", "/c")?.url.path == "/c")
        let error = #expect(throws: FerryError.self) { try proposal(to: "/c", "/d") }
        #expect(error?.code == .invalidRedirect)
    }

    @Test func aHookSendsCredentialsElsewhereOnlyBySettingThem() throws {
        let proposed = try #require(try proposal(to: "/c"))
        var choice = proposed
        choice.url = try url("https://other.test/")
        #expect(try RedirectRules.approved(choice, for: proposed).headers["Authorization"] == nil)
        choice.headers["Authorization"] = "another"
        #expect(try RedirectRules.approved(choice, for: proposed).headers["Authorization"] == "another")
    }
}
