import Ferry
import FerryTestSupport
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

struct CookieJarTests {
    let jar = FerryCookieJar()

    #if FERRY_ENGINE
        @Test(arguments: [
            ("https://shop.example.co.uk", "Domain=example.co.uk", true),
            ("https://example.co.uk", "Domain=co.uk", false),
            ("https://example.co.uk.", "Domain=co.uk.", false), ("https://me.github.io", "Domain=github.io", false),
            ("https://a.s3.amazonaws.com", "Domain=amazonaws.com", false), ("https://a.com", "Domain=b.com", false),
            ("https://notexample.com", "Domain=example.com", false), ("http://192.0.2.1", "Domain=2.1", false),
            ("http://192.0.2.1", "Domain=192.0.2.1", true), ("http://localhost", "Domain=localhost", true),
            ("https://www.bücher.de", "Domain=xn--bcher-kva.de", true), ("http://a.com", "Secure", false),
            ("https://a.com", "SameSite=None", false), ("https://a.com", "SameSite=None; Secure", true),
        ])
        func judgesAttributesByTheirSource(source: String, attributes: String, isKept: Bool) throws {
            try jar.receive("a=1; \(attributes)", from: source)
            #expect(try jar.header(for: source) == (isKept ? "a=1" : ""))
            #expect(jar.cookies.count == (isKept ? 1 : 0))
        }
    #endif

    @Test(arguments: [
        ("__Secure-a=1; Secure", true), ("__SECURE-a=1", false), ("__Host-a=1; Secure; Path=/", true),
        ("__host-a=1; Secure", false), ("__Host-a=1; Path=/", false), ("__Host-a=1; Secure; Path=/x", false),
        ("__Host-a=1; Secure; Path=/; Domain=a.com", false), ("=__Host-a=1; Secure; Path=/", false),
        ("__Secure-a; Secure", false), ("a=1\u{0}2", false), ("a=1; Path=/\r", false),
    ])
    func enforcesPrefixesAndRefusesControls(field: String, isKept: Bool) throws {
        try jar.receive(field, from: "https://a.com/")
        #expect(jar.cookies.count == (isKept ? 1 : 0))
    }

    @Test func anInsecureOriginCannotTouchASecureCookie() throws {
        try jar.receive("a=good; Secure; Path=/login", from: "https://www.a.com/")
        try jar.receive(
            "a=bad; Path=/login", "a=bad; Domain=a.com; Path=/login/en", "a=; Path=/login; Max-Age=0", "a=fine; Path=/",
            from: "http://www.a.com/")
        #expect(try jar.header(for: "https://www.a.com/login/en") == "a=good; a=fine")
        try jar.receive("a=; Path=/login; Max-Age=0", from: "https://www.a.com/")
        try jar.receive("a=now; Path=/login", from: "http://www.a.com/")
        #expect(try jar.header(for: "http://www.a.com/login") == "a=now; a=fine")
    }

    @Test func cookiesExpireAndLiveAtMost400Days() throws {
        let seconds = Mutex(1e9)
        let jar = FerryCookieJar(path: nil) { Date(timeIntervalSince1970: seconds.withLock { $0 }) }
        try jar.receive(
            "a=1; Max-Age=60; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "b=2; Max-Age=99999999999999999999999",
            "c=3; Expires=Fri, 31 Dec 9999 23:59:59 GMT", "d=4", from: "https://a.com/")
        #expect(jar.cookies.map(\.expires?.timeIntervalSince1970) == [1e9 + 60, 1e9 + 3456e4, 1e9 + 3456e4, nil])
        seconds.withLock { $0 += 60 }
        #expect(try jar.header(for: "https://a.com/") == "b=2; c=3; d=4")
    }

    @Test func limitsACookiesSize() throws {
        let value = String(repeating: "x", count: 4095)
        try jar.receive("a=\(value)", "b=\(value)x", "c=1; Path=/\(value.prefix(1024))", from: "https://a.com/")
        #expect(jar.cookies.map { $0.name + $0.path } == ["a/", "c/"])
    }

    @Test func aFullDomainLosesItsLongestUnusedInsecureCookie() throws {
        try jar.receive("safe=1; Secure; Path=/x", "used=1; Path=/used", from: "https://a.com/")
        for number in 0..<178 { try jar.receive("c\(number)=1; Path=/x", from: "https://a.com/") }
        #expect(try jar.header(for: "https://a.com/used") == "used=1")
        try jar.receive("new=1", from: "https://a.com/")
        #expect(jar.cookies.count == 180 && jar.cookies.prefix(3).map(\.name) == ["safe", "used", "c1"])
    }

    #if FERRY_ENGINE
        @Test func oneSiteCannotPushOutAnother() throws {
            try jar.receive("kept=1", from: "https://b.com/")
            for number in 0...CookieLimits.perSite {
                try jar.insert(FerryCookie(name: "a", value: "1", domain: "h\(number).a.com"))
            }
            #expect(jar.cookies.count == 4501)
            #expect(
                try jar.header(for: "https://b.com/") == "kept=1" && jar.header(for: "https://h5000.a.com/") == "a=1")
        }
    #endif

    @Test func aFullJarLosesItsLongestUnusedCookies() throws {
        let jar = FerryCookieJar(path: nil, capacity: 100)
        for number in 0...100 {
            try jar.insert(FerryCookie(name: "a", value: "1", domain: "h\(number).com"))
        }
        #expect(try ["h10", "h11"].map { try jar.header(for: "https://\($0).com/") } == ["", "a=1"])
    }

    #if FERRY_ENGINE
        @Test func insertsAndRemovesByHand() throws {
            try jar.insert(FerryCookie(name: "a", value: "hush", domain: ".Bücher.de"))
            try jar.insert(FerryCookie(name: "b", value: "2", domain: ".com"))
            #expect(
                try jar.header(for: "http://www.xn--bcher-kva.de/") == "a=hush"
                    && jar.header(for: "http://a.com/") == "")
            #expect(!"\(jar.cookies) \(String(reflecting: jar.cookies))".contains("hush"))
            jar.removeAll { $0.name == "a" }
            #expect(jar.cookies.map(\.name) == ["b"])
        }
    #endif

    @Test(arguments: [
        ("a", "hush\r\nX: 1", "a.com"), ("a", "hush; b=2", "a.com"), ("a=b", "hush", "a.com"), ("a", "hush", ""),
        ("a", "hush", "https://a.com"), ("__Host-a", "hush", "a.com"), ("a", "hush", "..a.com"),
        ("a", "hush", "%2Ea.com"), ("a", "hush", "。a.com"), ("a", "hush", "..A.com"),
    ])
    func refusesABadCookieByName(name: String, value: String, domain: String) async throws {
        let error = try await requireFailure { try jar.insert(FerryCookie(name: name, value: value, domain: domain)) }
        #expect(error.code == .invalidCookie && !error.message.contains("hush"))
    }

    @Test func anyFieldLeavesAJarThatSurvivesItsFile() async throws {
        var random = SeededGenerator(seed: 6265)
        let pieces = [
            "a", "b", "=", "=", ";", "; ", " ", "\"", "é", ".", "/", "#", "-", "9", "; Domain=", "a.com", "; Path=/",
            "; Secure", "; HttpOnly", "; Max-Age=99999", "; Expires=", "1 Jan 70 0:0:0", "__Host-", "\u{301}",
        ]
        for number in 0..<2000 {
            let field = (0..<Int.random(in: 0...8, using: &random)).compactMap { _ in
                pieces.randomElement(using: &random)
            }
            try jar.receive(field.joined(), from: "https://h\(number % 20).a.com/x/y")
        }
        let (folder, copy) = (try TemporaryDirectory(), FerryCookieJar())
        try await jar.save(to: folder.file("jar"))
        #expect(try await copy.load(from: folder.file("jar")).isEmpty)
        #expect(jar.cookies.count > 200)
        #expect(copy.cookies.map { "\($0) \($0.value)" } == jar.cookies.map { "\($0) \($0.value)" })
    }
}
