import Ferry
import FoundationEssentials

@testable import FerryClient
@testable import FerryCore

extension Target {
    static let cookies: Target = Target(
        name: "cookies",
        texts: [
            "a=b; Domain=.example.com; Path=/x; Max-Age=60; Secure; HttpOnly; SameSite=None\n__Host-a=\"c\"; Path=/",
            "id=1; Expires=Wed, 09 Jun 2027 10:18:14 GMT\nid=; Max-Age=-1",
            "# Netscape HTTP Cookie File\n# Ferry cookie file, version 1\n.example.com\tTRUE\t/\tFALSE\t0\ta\tb\n",
            "#HttpOnly_bücher.example FALSE /x TRUE 1900000000.5 a b\r\n[::1]\tFALSE\t/\tFALSE\t-1\ta\n",
        ],
        words: """
            Domain= Path= Max-Age= Expires= Secure HttpOnly SameSite= Lax __Host- __Secure- example.com b.example.com
            co.uk TRUE FALSE #HttpOnly_ \u{FEFF} xn-- 127.0.0.1 %2e
            """
    ) { input in
        try checkSetCookie(input.lines)
        try checkCookieFile(input)
    }

    private static func checkSetCookie(_ fields: [[UInt8]]) throws {
        let target = try RequestTarget(url: fixedURL)
        var store = CookieStore(capacity: 10)
        for field in fields {
            guard let cookie = FerryCookie(setCookie: field, from: target, at: fixedDate, suffixes: .system) else {
                continue
            }
            expect(
                ["a.b.example.com", "b.example.com", "example.com"].contains(cookie.domain), "a site keeps to itself")
            expect(cookie.expires ?? fixedDate <= fixedDate + CookieLimits.lifetime, "no cookie outlives the limit")
            expectEqual(try? cookie.checked(against: .system), cookie, "what a server may set, a program may")
            use(store.wouldShadowSecureCookie(cookie, at: fixedDate))
            store.insert(cookie, at: fixedDate)
        }
        expectEqual(store.count, store.all(at: fixedDate).count, "the store counts its cookies")
        use(store.cookies(for: target, owner: nil) { fixedDate })
    }

    private static func checkCookieFile(_ input: [UInt8]) throws {
        let cookies: [FerryCookie] = try CookieFile(path: ScratchFile.path(holding: input)).cookies
        guard !cookies.isEmpty else { return }
        let text: Data = CookieFile.text(of: cookies)
        let again: CookieFile = expectSuccess("a saved file can be read") {
            try CookieFile(path: ScratchFile.path(holding: text))
        }
        expectEqual(Array(CookieFile.text(of: again.cookies)).text, Array(text).text, "cookies survive being saved")
    }
}
