import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct RedirectTests {
    let session = FerrySession()
    let secrets: FerryHeaders = ["Authorization": "Bearer secret", "Cookie": "id=secret"]

    @Test(arguments: [302, 303, 307, 308]) func changesOrKeepsAPost(code: Int) async throws {
        let server = try await FerryFaultyServer.playing(.redirect(code, to: "/b"), .reply("ok"))
        let response = try await session.data(for: .post(server.url("/a")))
        #expect(try response.text() == "ok")
        #expect([response.originalRequest.url, response.url] == [server.url("/a"), server.url("/b")])
        let second = try await server.request(2)
        #expect(second.method == (code >= 307 ? .post : .get))
        #expect(second.text == (code >= 307 ? "order" : ""))
        #expect(second.headers.contains("content-type") == (code >= 307))
    }

    @Test(arguments: [300, 304, 305, 306]) func handsOtherCodesToTheCaller(code: Int) async throws {
        let server = try await FerryFaultyServer.playing(.redirect(code, to: "/b"))
        #expect(try await session.data(for: .post(server.url())).status.code == code)
        #expect(server.requests.count == 1)
    }

    @Test func sendsAFileAgainButNotAOneShotStream() async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        server.on("/a", .redirect(307, to: "/b"))
        server.on("/b", .reply("ok"))
        _ = try await session.data(for: .post(server.url("/a"), .file(folder.write("file", "content"))))
        try await failure(.bodyAlreadyRead, reachedServer: true) {
            try await session.data(for: .post(server.url("/a"), .once("stream")))
        }
        #expect(server.requests.map(\.text) == ["content", "content", "stream"])
    }

    @Test(arguments: [("../b?q=a%20b%26#top", "/b?q=a%20b%26"), ("/a b/c%20d", "/a%20b/c%20d"), ("/ü", "/%C3%BC")])
    func sendsTheLocationEscapedOnce(location: String, target: String) async throws {
        let server = try await FerryFaultyServer.playing(.redirect(to: location), .reply("ok"))
        _ = try await session.data(from: server.url("/x/y"))
        #expect(server.requests.last?.target == target)
    }

    enum Source: CaseIterable { case request, session, middleware }

    @Test(arguments: Source.allCases) func leavesCredentialsAtTheirOrigin(source: Source) async throws {
        let (home, away) = (try await FerryFaultyServer(), try await FerryFaultyServer())
        home.on("*", .redirect(to: "/b"), .redirect(307, to: away.url().absoluteString), .reply("ok"))
        away.on("*", .redirect(to: home.url().absoluteString))
        let signer = Step { request, next in
            var request = request
            for field in secrets { request.headers[field.name] = field.value }
            return try await next.send(request)
        }
        let session = FerrySession {
            if source == .session { $0.headers = secrets }
            if source == .middleware { $0.middleware = [signer] }
        }
        _ = try await session.data(for: FerryRequest(url: home.url(), headers: source == .request ? secrets : [:]))
        for name in ["authorization", "cookie"] {
            #expect(home.requests.map { $0.headers.contains(name) } == [true, true, false])
            #expect(away.requests.map { $0.headers.contains(name) } == [false])
        }
    }

    @Test func leadsOnlyToHTTP() async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        let file = try folder.write("file", "private")
        for location in [file.absoluteString, "ftp://127.0.0.1:\(server.port)/", "data:,a", "http://"] {
            server.on("*", .redirect(to: location))
            try await failure(.invalidRedirect, reachedServer: true) { try await session.data(from: server.url()) }
        }
    }

    @Test func endsALoopAtTheLimit() async throws {
        let server = try await FerryFaultyServer.playing(.redirect(to: "/"))
        try await failure(.tooManyRedirects, reachedServer: true) { try await session.data(from: server.url()) }
        #expect(server.requests.count == 31)
        var request = FerryRequest(url: server.url())
        request.redirectPolicy = .follow(limit: 2)
        try await failure(.tooManyRedirects) { try await session.data(for: request) }
        request.redirectPolicy = .never
        #expect(try await session.data(for: request).status == 302)
        #expect(server.requests.count == 35)
    }

    @Test func saysThatAPostArrivedThoughTheNextHopDidNot() async throws {
        let port = try ReservedPort()
        let dead = URL.loopback(port: port.number, path: "/b")
        let server = try await FerryFaultyServer.playing(.redirect(303, to: dead.absoluteString))
        let error = try await failure(.cannotConnect, reachedServer: true) {
            try await session.data(for: .post(server.url()))
        }
        #expect(error.url == dead)
    }

    @Test func aHookRefusesRewritesOrThrows() async throws {
        let server = try await FerryFaultyServer.playing(.redirect(to: "app://signed-in?code=1"))
        let other = try await FerryFaultyServer.playing(.reply("elsewhere"))
        var request = FerryRequest(url: server.url(), headers: secrets)
        request.redirectPolicy = .follow { redirect in
            #expect(redirect.response.status == 302)
            return redirect.request.url.scheme == "app" ? nil : redirect.request
        }
        #expect(try await session.data(for: request).body == Data("moved".utf8))

        server.on("*", .redirect(to: "/b"))
        request.redirectPolicy = .follow { redirect in
            var next = redirect.request
            next.url = other.url()
            return next
        }
        #expect(try await session.text(request) == "elsewhere")
        #expect(other.requests.map { $0.headers.contains("authorization") } == [false])

        request.redirectPolicy = .follow { _ in throw Mishap() }
        await #expect(throws: Mishap()) { try await session.data(for: request) }
        request.redirectPolicy = .follow { _ in try await forever() }
        try await failure(.totalTimedOut) { try await session.data(for: request.limited(total: .milliseconds(200))) }
    }
}
