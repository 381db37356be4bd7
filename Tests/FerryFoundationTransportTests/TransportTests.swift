import Ferry
import FerryFoundationTransport
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct TransportTests {
    /// What Foundation on Linux cannot do. The transport's doc comment gives the reasons.
    static let shortfalls: Set<String> = ["decodesNoContent", "keepsSetCookieFieldsApart"]

    @Test(arguments: FerryTransportCheck.all) func conformsButForTheNamedShortfalls(check: FerryTransportCheck)
        async throws
    {
        guard Self.shortfalls.contains(check.id) else {
            return try await check.run(on: PassThrough(inner: FerryURLSessionTransport()), timeout: .seconds(15))
        }
        await #expect(throws: FerryTransportCheck.Failure.self) { try await check.run(on: FerryURLSessionTransport()) }
    }

    @Test func aSessionOnItRedirectsKeepsCookiesAndDecodesOnce() async throws {
        let server = try await FerryFaultyServer()
        let gzip = try await ChildProcess.run("gzip", input: Data("ahoy".utf8)).outputData
        let cookies: FerryHeaders = [
            "Location": "/b", "Set-Cookie": "a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "Set-Cookie": "b=2",
        ]
        server.on("/a", .reply(status: 307, headers: cookies))
        server.on("/b", .reply(headers: ["Content-Encoding": "gzip"], body: .data(gzip)))
        var configuration = FerrySession.Configuration()
        configuration.transport = FerryURLSessionTransport()
        let session = FerrySession(configuration: configuration)
        let response = try await session.upload(for: FerryRequest(url: server.url("/a")), from: Data("sent".utf8))
        #expect(response.body == Data("ahoy".utf8))
        #expect(server.requests.last?.text == "sent" && server.requests.last?.headers["Cookie"] == "a=1; b=2")
        let error = await #expect(throws: FerryError.self) { try await session.webSocket(to: server.url()) }
        #expect(error?.code == .unsupportedSetting)
    }

    /// The server sends each part only when the one before has been read, so the reader is never far behind.
    @Test func aReaderThatKeepsUpGetsMoreThanTheUnreadLimit() async throws {
        let (server, transport) = (try await FerryFaultyServer(), FerryURLSessionTransport())
        let (part, gates) = (Int64(16 << 20), (0..<4).map { _ in FerryFaultyServer.Gate() })
        var script = FerryFaultyServer.Script.reply(body: .generated(5 * part))
        for (index, gate) in gates.enumerated() {
            script = script.after(bytes: Int64(index + 1) * part, .wait(for: gate))
        }
        server.on("/", script)
        var count: Int64 = 0
        for try await chunk in try await transport.send(FerryRequest(url: server.url())).body {
            count += Int64(chunk.count)
            gates.prefix(Int(count / part)).last?.open()
        }
        #expect(count == 5 * part)
    }

    /// The server stops one byte past the limit, and nothing is read until the transport has hung up.
    @Test func aReaderThatFallsBehindGetsWhatCameAndThenAnError() async throws {
        let (server, transport) = (try await FerryFaultyServer(), FerryURLSessionTransport())
        let limit: Int64 = 64 << 20
        server.on(
            "/", .reply(body: .generated(2 * limit)).after(bytes: limit + 1, .wait(for: FerryFaultyServer.Gate())))
        let response = try await transport.send(FerryRequest(url: server.url()))
        try await server.wait { $0.openConnectionCount == 0 }
        var count: Int64 = 0
        let error = await #expect(throws: FerryError.self) {
            for try await chunk in response.body { count += Int64(chunk.count) }
        }
        #expect(error?.code == .bodyTooLarge && count == limit + 1)
    }

    @Test func anUntrustedServerGetsNoRequest() async throws {
        let server = try await FerryFaultyServer(.init(tls: .selfSigned))
        let transport = FerryURLSessionTransport()
        await #expect(throws: FerryError.self) { try await transport.send(FerryRequest(url: server.url())) }
        #expect(server.requests.isEmpty)
    }

    @Test func theLimitOnConnectionsIsHonouredAndOtherSettingsAreRefusedUnsent() async throws {
        let (server, gate) = (try await FerryFaultyServer(), FerryFaultyServer.Gate())
        server.on("*", .wait(for: gate) + .reply("ahoy"))
        var configuration = FerrySession.Configuration()
        configuration.transport = FerryURLSessionTransport()
        configuration.maximumConnectionsPerHost = 9
        let session = FerrySession(configuration: configuration)
        let loads = (0..<12).map { _ in Task { try await session.data(from: server.url()).text() } }
        try await eventually { server.requests.count >= 9 }
        gate.open()
        for load in loads { #expect(try await load.value == "ahoy") }
        #expect(server.connectionCount == 9)

        configuration.tls.verifiesServer = false
        let error = await #expect(throws: FerryError.self) {
            try await FerrySession(configuration: configuration).data(from: server.url())
        }
        #expect(error?.code == .unsupportedSetting && error?.message.contains("tls") == true)
        #expect(server.requests.count == 12)
    }

    @Test func aBodyThatFoundationDecodedIsNeverPassedOffAsTheBytesThatWereSent() async throws {
        let (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        let gzip = try await ChildProcess.run("gzip", input: Data("ahoy".utf8)).outputData
        server.on("*", .reply(headers: ["Content-Encoding": "gzip"], body: .data(gzip)))
        var configuration = FerrySession.Configuration()
        configuration.transport = FerryURLSessionTransport()
        let session = FerrySession(configuration: configuration)
        var raw = FerryRequest(url: server.url("/a"))
        raw.decompressesResponse = false
        var error = await #expect(throws: FerryError.self) { try await session.data(for: raw) }
        #expect(error?.code == .unsupportedSetting && server.requests.last?.headers["Accept-Encoding"] == "identity")
        error = await #expect(throws: FerryError.self) {
            try await session.download(from: server.url("/a.tar.gz"), to: folder.file("a.tar.gz"))
        }
        #expect(error?.code == .unsupportedSetting)
        try await session.download(from: server.url("/a.txt"), to: folder.file("a.txt"))
        #expect(try folder.read("a.txt") == Data("ahoy".utf8))
    }

    @Test func refusesWhatURLSessionCannotDoBeforeSending() async throws {
        let server = try await FerryFaultyServer()
        let changes: [(inout FerrySession.Configuration, inout FerryRequest) throws -> Void] = [
            { configuration, _ in configuration.addressPolicy = .publicOnly },
            { configuration, _ in configuration.localAddress = FerryIPAddress("127.0.0.1") },
            { configuration, _ in configuration.addressFamily = .ipv4 },
            { configuration, _ in configuration.tls.maximumVersion = .tls12 },
            { configuration, _ in
                configuration.hostOverrides = [try .connect(nil, port: nil, toHost: "localhost", port: nil)]
            },
            { _, request in request.trailers = { ["X-Sum": "1"] } },
            { _, request in request.informationalHandler = { _ in } },
            { _, request in request.headers = ["Connection": "Upgrade", "Upgrade": "tcp"] },
        ]
        for change in changes {
            var (configuration, request) = (FerrySession.Configuration(), FerryRequest(url: server.url()))
            configuration.transport = FerryURLSessionTransport()
            try change(&configuration, &request)
            let session = FerrySession(configuration: configuration)
            let error = await #expect(throws: FerryError.self) { try await session.data(for: request) }
            #expect(error?.code == .unsupportedSetting)
        }
        #expect(server.connectionCount == 0)
    }
}
