import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ProxyTests {
    private func origin() async throws -> Nginx {
        try await Nginx(server: #"location = /who { return 200 "$http_proxy_authorization$server_protocol"; }"#)
    }

    private func session(
        through proxy: String, _ change: (inout FerrySession.Configuration) -> Void = { _ in }
    ) async throws -> FerrySession {
        let (proxy, pki) = (try FerryProxy(proxy), try await TestPKI.shared)
        return makeSession {
            ($0.proxies, $0.tls.roots, $0.proxyTLS.roots) = (.all(through: proxy), .file(pki.ca), .file(pki.ca))
            change(&$0)
        }
    }

    @Test(arguments: ["http", "https"])
    func tinyproxyForwardsAndTunnels(scheme: String) async throws {
        let (nginx, proxy) = (try await origin(), try await ProxyServer.tinyproxy(guarded: true))
        let front = scheme == "http" ? proxy : try await ProxyServer.tls(before: proxy)
        let session = try await session(through: "\(scheme)://bob:builder@\(front.address)")
        let content = Data((0..<1_000_000).map { UInt8(truncatingIfNeeded: $0 % 251) })
        for (listener, version) in [(Nginx.Listener.plain, "HTTP/1.1"), (.tls, "HTTP/1.1"), (.http2, "HTTP/2.0")] {
            #expect(try await session.data(from: nginx.url("/who?a", on: listener)).string == version)
            let url = nginx.url("/dav/\(listener)", on: listener)
            #expect(try await session.upload(for: FerryRequest(url: url, method: .put), from: content).status == 201)
            #expect(try await session.data(from: url).body == content)
        }
        try await proxy.waitForLog(of: "GET \(nginx.url("/who?a")) ")
        try await proxy.waitForLog(of: "CONNECT 127.0.0.1:\(nginx.port(.http2)) ")
        withExtendedLifetime(front) {}
    }

    @Test func anEngineOnItsOwnUsesItsProxy() async throws {
        let (server, proxy) = (try await FerryFaultyServer(), try await FerryFaultyServer())
        server.on("*", .reply("direct"))
        proxy.on("*") { .reply($0.headers["Proxy-Authorization"] ?? "nobody") }
        var engine = FerrySession.Configuration()
        engine.proxies = .all(through: try FerryProxy("bob:builder@127.0.0.1:\(proxy.port)"))
        let session = makeSession { $0.transport = FerryHTTPTransport(configuration: engine) }
        #expect(try await session.data(from: server.url("/")).string == bob.authorization)
        #expect(server.connectionCount == 0)
    }

    @Test func anHTTPSProxyIsVerifiedByItsOwnSettings() async throws {
        let (nginx, proxy) = (try await origin(), try await ProxyServer.tinyproxy())
        let front = try await ProxyServer.tls(before: proxy)
        let session = try await session(through: "https://\(front.address)") {
            ($0.proxyTLS.roots, $0.tls.verifiesServer) = (.file(nginx.pki.unrelatedCA), false)
        }
        let error = await failure { try await session.data(from: nginx.url("/who")) }
        #expect(error?.code == .certificateUntrusted && error?.message.contains(front.address) == true)
    }

    @Test(arguments: ["http", "socks5"], [Nginx.Listener.plain, .http2])
    func manyRequestsAskOnceForTheProxysPassword(scheme: String, listener: Nginx.Listener) async throws {
        let (nginx, seen) = (try await origin(), Log<FerryProtectionSpace>())
        let proxy: ProxyServer = try await scheme == "http" ? .tinyproxy(guarded: true) : .microsocks(guarded: true)
        let session = try await session(through: "\(scheme)://\(proxy.address)") {
            $0.challengeHandler = { seen.add($0.protectionSpace) == 1 ? .use(bob) : .cancel }
        }
        #expect(
            try await session.statuses(of: nginx.url("/who", on: listener), count: 10)
                == Array(repeating: 200, count: 10))
        #expect(seen.all.map { "\($0.isProxy) \($0.host):\($0.port)" } == ["true \(proxy.address)"])
    }

    @Test(arguments: ["http://", "http://bob:hush@", "socks5://", "socks5://bob:hush@"])
    func aTunnelWithoutTheRightPasswordFails(start: String) async throws {
        let nginx = try await origin()
        let proxy: ProxyServer =
            try await start.hasPrefix("http") ? .tinyproxy(guarded: true) : .microsocks(guarded: true)
        let error = await failure {
            try await session(through: start + proxy.address).data(from: nginx.url("/", on: .tls))
        }
        #expect(error?.code == .proxyAuthenticationRequired && error?.mayHaveReachedServer == false)
        #expect(error?.description.contains("hush") == false && error?.description.contains(proxy.address) == true)
    }

    @Test(arguments: [Nginx.Listener.plain, .tls])
    func apacheAcceptsDigestForItsProxy(listener: Nginx.Listener) async throws {
        let (nginx, apache) = (try await origin(), try await Apache())
        let session = try await session(through: "127.0.0.1:\(apache.proxyPort.number)") {
            $0.proxies.credential = alice
        }
        let url = nginx.url("/who?a=b", on: listener)
        for _ in 0..<2 { #expect(try await session.statuses(of: url, count: 4) == [200, 200, 200, 200]) }
    }

    @Test func aServerAndItsProxyEachGetTheirOwnCredential() async throws {
        let (apache, proxy) = (try await Apache(), try await ProxyServer.tinyproxy(guarded: true))
        let session = try await session(through: proxy.address) {
            $0.challengeHandler = { .use($0.protectionSpace.isProxy ? bob : alice) }
        }
        #expect(try await session.data(from: apache.url("/digest/a.txt")).string == "digest")
    }

    @Test(arguments: ["socks5", "socks5h"], [Nginx.Listener.plain, .http2])
    func socksResolvesWhereItsSchemeSays(scheme: String, listener: Nginx.Listener) async throws {
        let (nginx, proxy, resolver) = (try await origin(), try await ProxyServer.microsocks(guarded: true), Loopback())
        let session = try await session(through: "\(scheme)://bob:builder@\(proxy.address)") { $0.resolver = resolver }
        #expect(
            try await session.data(from: nginx.url("/who", on: listener, host: "localhost")).string.hasPrefix("HTTP/"))
        #expect(resolver.asked.all.contains("localhost") == (scheme == "socks5"))
        try await proxy.waitForLog(of: ":\(nginx.port(listener))")
    }

    @Test func socksTriesEachAddress() async throws {
        // Apache's port is reserved on ::1 too, where it refuses connections.
        let (apache, proxy) = (try await Apache(), try await ProxyServer.microsocks())
        let session = try await session(through: "socks5://\(proxy.address)") {
            $0.resolver = Loopback(answers: ["::1", "127.0.0.1"])
        }
        let url = URL.loopback(host: "localhost", port: apache.port.number, path: "/basic/a.txt")
        #expect(try await session.data(for: request(url, as: alice)).string == "basic")
    }

    @Test(arguments: ["http", "socks5"])
    func aMistypedPasswordIsAskedForAgain(scheme: String) async throws {
        let nginx = try await origin()
        let proxy: ProxyServer = try await scheme == "http" ? .tinyproxy(guarded: true) : .microsocks(guarded: true)
        let session = try await session(through: "\(scheme)://\(proxy.address)") {
            $0.challengeHandler = { .use($0.previousFailureCount == 0 ? wrong : bob) }
        }
        #expect(try await session.data(from: nginx.url("/who", on: .tls)).status == 200)
    }

    @Test func aServerBehindATunnelCannotPoseAsTheProxyOrSeeItsField() async throws {
        let (server, proxy) = (
            try await FerryFaultyServer(.init(tls: .selfSigned)), try await ProxyServer.tinyproxy(guarded: true)
        )
        server.on("/", .reply("", status: 407, headers: ["Proxy-Authenticate": "Basic realm=x"]))
        let stated = FerryRequest(url: server.url(), headers: ["Proxy-Authorization": bob.authorization])
        for (user, request) in [("bob:builder@", FerryRequest(url: server.url())), ("", stated)] {
            let session = try await session(through: user + proxy.address) {
                ($0.tls.roots, $0.challengeHandler) = (server.roots, { _ in .cancel })
            }
            #expect(try await session.data(for: request).status == 407)
        }
        #expect(server.requests.map { $0.headers["Proxy-Authorization"] } == [nil, nil])
    }

    @Test(arguments: [
        ("http", "HTTP/1.1 403 No\r\nContent-Length: 4\r\n\r\nfake", "answered 403"),
        ("http", "SSH-2.0\r\n", "not HTTP"),
        ("http", "HTTP/1.1 200 OK\r\n", "whole reply"), ("socks5h", "HTTP/1.1 400 No\r\n\r\n", "not SOCKS5"),
        ("socks5h", "\u{5}\0\u{5}\u{2}", "rules forbid"), ("socks5h", "\u{5}\0\u{5}\0\0\u{9}x", "not SOCKS5"),
        ("socks5h", "\u{5}\0\u{5}\0\0\u{1}x", "closed the connection"),
    ])
    func aProxyThatOpensNoTunnelIsAnError(scheme: String, reply: String, hint: String) async throws {
        let proxy = try await FerryFaultyServer()
        proxy.on(connection: 1, .raw(reply) + .delay(.milliseconds(200)) + .close)
        let session = try await session(through: "\(scheme)://127.0.0.1:\(proxy.port)")
        let error = await failure {
            try await session.data(from: .loopback(scheme: "https", port: proxy.port, path: "/"))
        }
        #expect(error?.code == .proxyFailed && error?.message.contains(hint) == true, "\(String(describing: error))")
    }

    @Test(arguments: [
        ("http", "HTTP/1.1 502 No\r\n\r\n", 2), ("http", "HTTP/1.1 403 No\r\n\r\n", 1),
        ("socks5h", "\u{5}\0\u{5}\u{5}", 2), ("socks5h", "\u{5}\0\u{5}\u{2}", 1),
    ])
    func anOutageBehindAProxyIsTriedAgainButARefusalIsNot(scheme: String, reply: String, tries: Int) async throws {
        let proxy = try await FerryFaultyServer()
        for number in 1...2 * tries { proxy.on(connection: number, .raw(reply) + .delay(.seconds(1)) + .close) }
        let session = try await session(through: "\(scheme)://127.0.0.1:\(proxy.port)")
        let url = URL.loopback(scheme: "https", port: proxy.port, path: "/")
        var (request, policy) = (FerryRequest(url: url), FerryRetryPolicy.transient(limit: 1))
        policy.initialDelay = .milliseconds(1)
        request.retryPolicy = policy
        let retried = await #expect(throws: FerryError.self) { try await session.data(for: request) }
        #expect(retried?.code == .proxyFailed && proxy.connectionCount == tries)

        var options = FerryEventSource.Options()
        (options.maximumFailedAttempts, options.reconnectionDelay) = (2, .zero)
        let followed = await #expect(throws: FerryError.self) {
            for try await _ in session.eventSource(from: url, options: options) {}
        }
        #expect(followed?.code == .proxyFailed && proxy.connectionCount == 2 * tries)
    }

    @Test(arguments: ["http", "socks5"])
    func aSilentProxyMeetsTheConnectTimeout(scheme: String) async throws {
        let proxy = try await FerryFaultyServer()
        proxy.on(connection: 1, .stall)
        let session = try await session(through: "\(scheme)://127.0.0.1:\(proxy.port)") {
            $0.timeouts.connect = .milliseconds(200)
        }
        let url = URL.loopback(scheme: "https", port: proxy.port, path: "/")
        #expect(await failure { try await session.data(from: url) }?.code == .connectTimedOut)
    }

    @Test func aDeadProxyIsNamedAndNeverPassedByButForAnException() async throws {
        let (server, dead) = (try await FerryFaultyServer(), try ReservedPort())
        let address = "127.0.0.1:\(dead.number)"
        let error = await failure { try await session(through: address).data(from: server.url()) }
        #expect(error?.code == .cannotConnect && error?.message.hasPrefix("The proxy http://\(address)") == true)
        #expect(server.requests.isEmpty)
        let excepting = try await session(through: address) { $0.proxies.exceptions = ["127.0.0.0/8"] }
        #expect(try await excepting.data(from: server.url()).status == 404)
    }

    @Test func anotherSchemeLearnsItsProxy() async throws {
        struct Teller: FerryTransport {
            func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
                FerryResponse(status: 200, body: .text(try request.proxy()?.description ?? ""), request: request)
            }
        }
        let session = try await session(through: "socks5h://localhost") { $0.schemes["tell"] = Teller() }
        #expect(
            try await session.data(from: #require(URL(string: "tell://host/"))).string == "socks5h://localhost:1080")
    }
}

@Suite struct ProxyEnvironmentTests {
    private func proxy(for url: String, _ variables: [String: String]) throws -> String? {
        let origin = try RequestTarget(url: #require(URL(string: url))).origin
        return try ProxySelector(.environment(variables))?.proxy(for: origin)?.description
    }

    @Test func variablesAreReadAsCurlReadsThem() throws {
        #expect(try proxy(for: "http://a", ["HTTP_PROXY": "p", "https_proxy": "q"]) == nil)
        #expect(
            try proxy(for: "https://a", ["HTTPS_PROXY": "p", "https_proxy": "q:8/", "all_proxy": "r"]) == "http://q:8")
        #expect(try proxy(for: "https://a", ["HTTPS_PROXY": " HTTPS://P ", "https_proxy": ""]) == "https://p:443")
        #expect(
            try proxy(for: "ftp://a", ["ALL_PROXY": "socks5://[::1]", "http_proxy": "bad://"]) == "socks5://[::1]:1080")
    }

    @Test(arguments: ["socks4://p", "http://u:hush/x@p", "http://u:12#hush@p", "http://", "p:99999", "u:hush@", "://"])
    func aBadVariableIsNamedAndItsValueIsNot(value: String) async throws {
        let error = await failure { try proxy(for: "http://a", ["http_proxy": value]) }
        #expect(error?.message.contains("http_proxy") == true && error?.message.contains("hush") == false)
    }

    @Test(arguments: [
        ("*", "a.test", true), ("a.test", "www.A.test.:8", true), (".a.test", "a.test", true),
        ("x, a.test.", "a.test", true),
        ("a.test", "data.test", false), ("a.test", "a.test.org", false), ("10.0.0.0/9", "10.127.0.1", true),
        ("10.0.0.0/9", "10.128.0.1", false), ("0.1", "10.0.0.1", false), ("::1", "[0::1]", true),
        ("fd00::/8", "[fd12::1]", true), ("10.0.0.1/33,/,.", "10.0.0.1", false), ("localhost", "127.0.0.1", false),
    ])
    func noProxyMatchesDomainsAndRanges(list: String, host: String, isDirect: Bool) throws {
        #expect(try (proxy(for: "http://\(host)", ["all_proxy": "p", "NO_PROXY": list]) == nil) == isDirect)
    }
}
