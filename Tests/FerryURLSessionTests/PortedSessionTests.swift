import Ferry
import FerryTestSupport
import FerryTesting
import FerryURLSession
import Testing

@Suite struct PortedSessionTests {
    let server: FerryFaultyServer
    let session = FerryPortedURLSession(configuration: .ephemeral)

    init() async throws { server = try await FerryFaultyServer() }

    func makeSession(_ adjust: (URLSessionConfiguration) -> Void) -> FerryPortedURLSession {
        let configuration = URLSessionConfiguration.ephemeral
        adjust(configuration)
        return FerryPortedURLSession(configuration: configuration)
    }

    func failure(_ work: () async throws -> some Any) async -> URLError? {
        do {
            _ = try await work()
            return nil
        } catch {
            return error as? URLError
        }
    }

    @Test func theAppsOwnErrorArrivesAsItIs() async throws {
        struct SignedOut: Error {}
        server.on("/", .reply(status: 401))
        var configuration = FerrySession.Configuration()
        configuration.bearerTokens = [FerryBearerToken(for: server.url(), token: "old") { throw SignedOut() }]
        let session = FerryPortedURLSession(FerrySession(configuration: configuration))
        await #expect(throws: SignedOut.self) { try await session.data(from: server.url()) }
    }

    @Test func carriesARequestAndItsResponseAcrossARedirect() async throws {
        server.on("/a", .reply(status: 307, headers: ["Location": "/b.txt"]))
        server.on("/b.txt", .reply("made", status: 201, headers: ["X-Tag": "1", "x-tag": "2"]))
        var request = URLRequest(url: server.url("/a"))
        (request.httpMethod, request.httpBody) = ("POST", Data("a=1".utf8))
        request.setValue("yes", forHTTPHeaderField: "X-Own")
        let session = makeSession { $0.httpAdditionalHeaders = ["X-App": 7, "X-Own": "no"] }
        let (data, response) = try await session.data(for: request)
        #expect(data == Data("made".utf8) && response.statusCode == 201 && response.url == server.url("/b.txt"))
        #expect(response.value(forHTTPHeaderField: "x-tag") == "1, 2" && response.mimeType == "text/plain")
        let seen = try await server.request(2)
        #expect(seen.text == "a=1" && seen.headers["X-Own"] == "yes" && seen.headers["X-App"] == "7")
        #expect(seen.headers["Content-Type"] == "application/x-www-form-urlencoded")
    }

    @Test func streamsBytesAndLines() async throws {
        server.on("/", .reply("a\r\n\r\nb\nc"))
        let (bytes, _) = try await FerryPortedURLSession.shared.bytes(from: server.url())
        #expect(try await bytes.reduce(into: []) { $0.append($1) } == Array("a\r\n\r\nb\nc".utf8))
        #expect(
            try await session.bytes(from: server.url()).0.lines.reduce(into: []) { $0.append($1) } == ["a", "b", "c"])

        let gate = FerryFaultyServer.Gate()
        server.on("/cut", .reply("a\nb\n").after(bytes: 3, .wait(for: gate) + .close))
        let (first, second) = (
            try await session.bytes(from: server.url("/cut")), try await session.bytes(from: server.url("/cut"))
        )
        gate.open()
        #expect(await failure { for try await _ in first.0 {} }?.code == .networkConnectionLost)
        #expect(await failure { for try await _ in second.0.lines {} }?.code == .networkConnectionLost)
    }

    @Test func uploadsDataFilesAndStreams() async throws {
        server.on("/", .reply())
        let folder = try TemporaryDirectory()
        var request = URLRequest(url: server.url())
        request.httpMethod = "PUT"
        _ = try await session.upload(for: request, from: Data("data".utf8))
        _ = try await session.upload(for: request, fromFile: folder.write("a", "file"))
        #expect(
            await failure { try await session.upload(for: request, fromFile: folder.file("b")) }?.code
                == .fileDoesNotExist)
        let long = String(repeating: "stream", count: 30_000)
        request.httpBodyStream = InputStream(data: Data(long.utf8))
        _ = try await session.data(for: request)
        #expect(
            server.requests.map(\.text) == ["data", "file", long] && server.requests.allSatisfy { $0.method == .put })
    }

    @Test func downloadsAnyStatusToAPrivateFile() async throws {
        server.on("/", .reply("not here", status: 404))
        let (file, response) = try await session.download(from: server.url())
        defer { try? FileManager.default.removeItem(at: file) }
        #expect(try Data(contentsOf: file) == Data("not here".utf8) && response.statusCode == 404)
        let mode = try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions]
        #expect(mode.map { "\($0)" } == "\(0o600)")
    }

    static let faults: [(FerryFaultyServer.Script, URLError.Code)] = [
        (.close, .networkConnectionLost), (.reply("all").cut(after: 1), .networkConnectionLost),
        (.raw("SSH-2.0\r\n\r\n"), .cannotParseResponse),
        (.reply(status: 302, headers: ["Location": "/"]), .httpTooManyRedirects),
        (.reply("plain", headers: ["Content-Encoding": "gzip"]), .cannotDecodeRawData),
    ]

    @Test(arguments: faults.indices) func throwsTheSpecificErrorWithoutSecrets(index: Int) async throws {
        server.on("/", Self.faults[index].0)
        let error = try #require(await failure { try await session.data(from: server.url("/?key=secret")) })
        #expect(error.code == Self.faults[index].1 && error.userInfo[NSUnderlyingErrorKey] is FerryError)
        #expect(error.failingURL == server.url() && !"\(error)".contains("secret"))
    }

    @Test func namesAnUntrustedServerAndAClosedPort() async throws {
        let secure = try await FerryFaultyServer(.init(tls: .selfSigned))
        #expect(await failure { try await session.data(from: secure.url()) }?.code == .serverCertificateUntrusted)
        let port = try ReservedPort()
        let closed = URL.loopback(port: port.number, path: "/")
        #expect(await failure { try await session.data(from: closed) }?.code == .cannotConnectToHost)
        withExtendedLifetime(port) {}
    }

    @Test func cancellationAndEachTimeoutEndAStalledLoad() async throws {
        server.on("/", .stall)
        let task = Task { await failure { try await session.data(from: server.url()) } }
        try await server.request(1)
        task.cancel()
        #expect(await task.value?.code == .cancelled)
        let hasty = URLRequest(url: server.url(), timeoutInterval: 0.05)
        #expect(await failure { try await session.data(for: hasty) }?.code == .timedOut)
        for session in [
            makeSession { $0.timeoutIntervalForRequest = 0.05 }, makeSession { $0.timeoutIntervalForResource = 0.05 },
        ] {
            #expect(await failure { try await session.data(from: server.url()) }?.code == .timedOut)
        }
    }

    @Test(arguments: [0, -1, TimeInterval.infinity, .nan, .greatestFiniteMagnitude])
    func anEndlessOrSenselessTimeoutSetsNoLimit(interval: TimeInterval) throws {
        let request = try FerryRequest(URLRequest(url: server.url(), timeoutInterval: interval))
        #expect(request.timeouts.idle == FerryTimeouts.never)
    }

    @Test func followsTheCachePolicy() async throws {
        server.on("/", .reply("kept", headers: ["Cache-Control": "max-age=600"]))
        let offline = URLRequest(url: server.url(), cachePolicy: .returnCacheDataDontLoad)
        #expect(await failure { try await session.data(for: offline) }?.code == .resourceUnavailable)
        _ = try await session.data(from: server.url())
        #expect(try await session.data(for: offline).0 == Data("kept".utf8) && server.requests.count == 1)
        _ = try await session.data(for: URLRequest(url: server.url(), cachePolicy: .reloadIgnoringLocalCacheData))
        let uncached = makeSession { $0.urlCache = nil }
        for _ in 0..<2 { _ = try await uncached.data(from: server.url()) }
        #expect(server.requests.count == 4)
    }

    @Test func keepsCookiesUnlessToldNotTo() async throws {
        server.on("/", .reply(headers: ["Set-Cookie": "b=2"]))
        let seed = try #require(HTTPCookie(properties: [.name: "a", .value: "1", .domain: "127.0.0.1", .path: "/"]))
        let (seeded, without) = (
            makeSession { $0.httpCookieStorage?.setCookie(seed) }, makeSession { $0.httpShouldSetCookies = false }
        )
        var bare = URLRequest(url: server.url())
        bare.httpShouldHandleCookies = false
        for session in [seeded, seeded, without, without] { _ = try await session.data(from: server.url()) }
        _ = try await seeded.data(for: bare)
        #expect(server.requests.map { $0.headers["Cookie"] } == ["a=1", "a=1; b=2", nil, nil, nil])
    }

    @Test func answersAChallengeFromTheCredentialStorage() async throws {
        server.on("/") {
            $0.headers["Authorization"] == "Basic dTpw"
                ? .reply() : .reply(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
        }
        #expect(try await session.data(from: server.url()).1.statusCode == 401)
        let space = URLProtectionSpace(
            host: "127.0.0.1", port: server.port, protocol: "http", realm: "r",
            authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
        let signed = makeSession {
            $0.urlCredentialStorage?.setDefaultCredential(
                URLCredential(user: "u", password: "p", persistence: .forSession), for: space)
        }
        #expect(try await signed.data(from: server.url()).1.statusCode == 200)
    }

    @Test func usesTheProxyOfTheDictionary() async throws {
        let proxy = try await FerryFaultyServer()
        proxy.on("*", .reply("by proxy"))
        let session = makeSession {
            $0.connectionProxyDictionary = ["HTTPEnable": 1, "HTTPProxy": "127.0.0.1", "HTTPPort": proxy.port]
        }
        #expect(try await session.data(from: server.url("/a")).0 == Data("by proxy".utf8))
        #expect(proxy.requests.map(\.target) == ["\(server.url("/a"))"])
    }

    @Test func keepsOffThePathsThatTheSessionOrTheRequestForbids() async throws {
        server.on("/", .reply())
        func load(on path: FerryNetworkPath, session: Bool, request: Bool) async throws -> URLError? {
            let source = URLSessionConfiguration.ephemeral
            source.allowsCellularAccess = session
            var configuration = try FerrySession.Configuration(source)
            configuration.pathMonitor = FerryTestPathMonitor(path)
            configuration.networkPolicy.allowsMetered = path != .hotspot
            var own = URLRequest(url: server.url())
            own.allowsCellularAccess = request
            let ported = FerryPortedURLSession(FerrySession(configuration: configuration))
            return await failure { try await ported.data(for: own) }
        }
        #expect(try await load(on: .cellular, session: false, request: true)?.code == .notConnectedToInternet)
        #expect(try await load(on: .cellular, session: true, request: false)?.code == .notConnectedToInternet)
        #expect(try await load(on: .hotspot, session: true, request: false)?.code == .notConnectedToInternet)
        #expect(server.requests.isEmpty)
        #expect(try await load(on: .cellular, session: true, request: true) == nil)
        #expect(try await load(on: .wifi, session: false, request: false) == nil)
    }

    @Test func aSettingThatCannotBeHonouredFailsEveryRequestByName() async throws {
        let sessions = [
            "protocolClasses": makeSession { $0.protocolClasses = [URLProtocol.self] },
            "isDiscretionary": makeSession { $0.isDiscretionary = true },
            "networkServiceType": makeSession { $0.networkServiceType = .video },
            "ProxyAutoConfigEnable": makeSession { $0.connectionProxyDictionary = ["ProxyAutoConfigEnable": 1] },
        ]
        for (name, session) in sessions {
            #expect(
                await failure { try await session.data(from: server.url()) }?.localizedDescription.contains(name)
                    == true)
        }
        session.finishTasksAndInvalidate()
        #expect(await failure { try await session.data(from: server.url()) }?.code == .cancelled)
        #expect(server.connectionCount == 0)
    }
}
