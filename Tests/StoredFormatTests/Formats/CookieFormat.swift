import Ferry
import Foundation
import TestSupport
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
        try await jar.save(to: folder.file(file))
        let line = try folder.text(file).split(separator: "\n").first { $0.hasPrefix(label) }
        return try #require(line.flatMap { Int($0.dropFirst(label.count)) })
    }

    func check(_ folder: TemporaryDirectory) async throws {
        #expect(try await FerryCookieJar(file: folder.file(file)).cookies == cookies)
        withExtendedLifetime(folder) {}
    }

    func checkNewer(_ folder: TemporaryDirectory, than version: Int) async throws {
        try folder.replace("\(label)\(version)", with: "\(label)\(version + 1)", in: file)
        try await folder.expectRefusal(.cannotReadFile, saying: "newer Ferry") {
            _ = try await FerryCookieJar(file: folder.file(file))
        }
    }
}
