import Ferry
import FerryTestSupport
import Foundation
import Testing

struct CookieFormat: StoredFormat {
    let name = "cookies"

    private let file = "cookies.txt"
    private let label = "# Ferry cookie file, version "
    private let cookies = [
        FerryCookie(name: "session", value: "a b", domain: "example.test"),
        FerryCookie(
            name: "all", value: "\"café\"", domain: "shop.example.test", includesSubdomains: true, path: "/a%20b",
            expires: farAhead, isSecure: true, isHTTPOnly: true),
        FerryCookie(name: "empty", value: "", domain: "192.0.2.1"),
        FerryCookie(name: "", value: "nameless", domain: "xn--bcher-kva.test"),
    ]

    func write(in folder: TemporaryDirectory) async throws -> Int {
        let jar = FerryCookieJar()
        for cookie in cookies { try jar.insert(cookie) }
        _ = try await signedIn(as: "ann", jar: jar)
        try await jar.save(to: folder.file(file))
        let line = try folder.text(file).split(separator: "\n").first { $0.hasPrefix(label) }
        return try #require(line.flatMap { Int($0.dropFirst(label.count)) })
    }

    func check(_ folder: TemporaryDirectory) async throws {
        let jar = FerryCookieJar()
        try await jar.load(from: folder.file(file))
        #expect(jar.cookies.filter { $0.name != "user" } == cookies)
        guard try !folder.text(file).contains("\(label)1") else { return }
        #expect(try await [signedIn(as: "bob", jar: jar), signedIn(as: "ann", jar: jar)] == ["", "user=ann"])
    }

    /// The cookies that a request with this credential carries. The response sets one for it.
    private func signedIn(as user: String, jar: FerryCookieJar) async throws -> String {
        struct Server: FerryTransport {
            func send(_ request: FerryRequest) -> FerryResponse<FerryBody> {
                let headers: FerryHeaders = ["Set-Cookie": "user=\(request.headers["Authorization"] ?? "")"]
                return FerryResponse(
                    status: 200, headers: headers, body: .text(request.headers["Cookie"] ?? ""), request: request)
            }
        }
        var configuration = FerrySession.Configuration()
        configuration.cookieJar = jar
        configuration.transport = Server()
        let request = FerryRequest(
            url: try #require(URL(string: "https://users.test/")), headers: ["Authorization": user])
        return try await FerrySession(configuration: configuration).data(for: request).text()
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.replace("\(label)\(version)", with: "\(label)\(version + 1)", in: file)
        try await folder.expectRefusal(.cannotReadFile, saying: "newer Ferry") {
            _ = try await FerryCookieJar(file: folder.file(file))
        }
    }
}
