import Ferry
import FerryServer
import FerrySockets
import FerryTestSupport
import Foundation
import Synchronization
import Testing

@testable import FerryTestFixtures

/// A server that offers HTTP/2, and clients that trust it.
private final class SecureServer: Sendable {
    let server: HTTPServer
    let session: FerrySession
    private let folder: TemporaryDirectory

    init(_ base: ServerConfiguration = ServerConfiguration(), handler: @escaping HTTPServer.Handler) async throws {
        let identity = try TLSIdentity.loopback()
        var configuration = base
        (configuration.identity, configuration.http2Streams) = (identity, 100)
        server = try await HTTPServer(at: .loopback(port: 0), configuration: configuration, handler: handler)
        folder = try TemporaryDirectory()
        var client = FerrySession.Configuration()
        (client.tls.roots, client.proxies) = (.file(try folder.write("roots.pem", identity.certificatePEM)), .direct)
        session = FerrySession(configuration: client)
    }

    deinit { Task { [server] in await server.shutDown(grace: .zero) } }

    func url(_ path: String = "/") throws -> URL { try #require(URL(string: "https://\(server.address)\(path)")) }

    func curl(_ words: String..., input: Data = Data()) async throws -> ProcessResult {
        try await ChildProcess.run("curl", ["-sS", "--cacert", folder.file("roots.pem").path] + words, input: input)
    }

    /// Runs `script` with a `client` of Node's http2 that gives each stream this window, and returns what it prints.
    func node(window: Int = 65_535, _ script: String) async throws -> String {
        let program = """
            const { once } = require("node:events");
            const ca = require("node:fs").readFileSync(process.argv[2]);
            const client = require("node:http2").connect(process.argv[1], { ca, settings: { initialWindowSize: \(window) } });
            const open = (method, path) => client.request({ ":method": method, ":path": path }).on("error", () => {});
            const status = async (stream) => (await once(stream, "response"))[0][":status"];
            const reset = (stream) => new Promise((done) => stream.resume().on("close", () => done(stream.rstCode)));
            const ping = () => new Promise((done) => client.ping(done));
            once(client, "remoteSettings").then(async () => { \(script) }).then(() => process.exit());
            """
        let words = ["-e", program, try url().absoluteString, folder.file("roots.pem").path]
        defer { withExtendedLifetime(self) {} }
        return try await ChildProcess.run("node", words).checked().output
    }
}

@Suite struct HTTP2ServerTests {
    @Test func curlGetsTheVersionThatItAsksFor() async throws {
        let site = try await SecureServer {
            ServerResponse(body: .text("\($0.version) \($0.target) \($0.headers.contains("host"))"))
        }
        let url = try site.url("/a?b").absoluteString
        #expect(try await site.curl("--http2", url).output == "HTTP/2 /a?b true")
        #expect(try await site.curl("--http1.1", url).output == "HTTP/1.1 /a?b true")
        #expect(try await site.curl("--http2", "-I", url).checked().output.contains("content-length: 16"))
    }

    @Test func aBodyLargerThanTheWindowsStreamsBothWays() async throws {
        let site = try await SecureServer { ServerResponse(body: .data(try await $0.body.collect(upTo: 8 << 20))) }
        let body = Data((0..<1_000_000).map { UInt8($0 % 251) })
        let echo = try await site.curl(
            "--http2", "-T", "-", "-H", "Expect: 100-continue", site.url().absoluteString, input: body)
        #expect(try echo.checked().outputData == body)
    }

    @Test func aHeadTooLargeToSendResetsItsStream() async throws {
        let headers: FerryHeaders = ["X-Long": String(repeating: "x", count: 4 << 20)]
        let site = try await SecureServer { _ in ServerResponse(headers: headers, body: .text("never sent")) }
        #expect(try await site.node("console.log(await reset(open('GET', '/')))") == "2\n")
    }

    @Test func limitsAndFailuresGetTheirStatuses() async throws {
        var configuration = ServerConfiguration()
        configuration.maximumBodyBytes = 1000
        let site = try await SecureServer(configuration) { request in
            _ = try await request.body.collect(upTo: .max)
            throw FixtureError("failed")
        }
        let (url, data) = (try site.url(), Data(count: 200_000))
        #expect(try await site.session.data(from: url).status == 500)
        #expect(try await site.session.upload(for: FerryRequest(url: url), from: data).status == 413)
        #expect(
            try await site.session.upload(for: FerryRequest(url: url), from: .stream(FerryBody.data(data))).status
                == 413)
        let long = FerryRequest(
            url: url, headers: ["a": String(repeating: "a", count: 40_000), "b": String(repeating: "b", count: 40_000)])
        #expect(try await site.session.data(for: long).status == 431)
    }

    @Test func aStreamEndsWithItsTrailersOrVisiblyCutShort() async throws {
        let site = try await SecureServer { request in
            .stream { writer in
                try await writer.write(Data("part".utf8))
                if request.path == "/cut" { throw FixtureError("failed") }
                writer.trailers = ["sum": "4"]
            }
        }
        let whole = try await site.session.data(from: site.url())
        #expect(whole.version == .http2 && whole.body == Data("part".utf8) && whole.trailers["sum"] == "4")
        await #expect(throws: FerryError.self) { try await site.session.data(from: site.url("/cut")) }
    }

    @Test func aHeldStreamEndsWhenItsClientGoesOrTheServerShutsDown() async throws {
        let ended = Mutex(0)
        let site = try await SecureServer { _ in
            .stream { writer in
                writer.push(Data("hello".utf8))
                writer.hold { ended.withLock { $0 += 1 } }
            }
        }
        try await site.session.stream(FerryRequest(url: site.url())) { response in
            for try await _ in response.body { break }
        }
        try await eventually { ended.withLock { $0 } == 1 }
        let body = try await site.session.stream(FerryRequest(url: site.url())) { response in
            await site.server.shutDown()
            return try await response.body.collect(upTo: 100)
        }
        #expect(body == Data("hello".utf8))
        try await eventually { ended.withLock { $0 } == 2 }
    }

    @Test(arguments: ["stream.write('a');", "setInterval(() => stream.write('a'), 20);"])
    func aBodyThatStallsOrTricklesGets408(sending: String) async throws {
        var configuration = ServerConfiguration()
        (configuration.stallTimeout, configuration.minimumBodyRate) = (.milliseconds(500), 10_000)
        let site = try await SecureServer(configuration) {
            ServerResponse(body: .data(try await $0.body.collect(upTo: .max)))
        }
        let script = "const stream = open('POST', '/'); \(sending) console.log(await status(stream));"
        #expect(try await site.node(script) == "408\n")
    }

    @Test func aStreamThatTakesNothingIsResetAndItsConnectionKept() async throws {
        var configuration = ServerConfiguration()
        configuration.stallTimeout = .milliseconds(100)
        let site = try await SecureServer(configuration) { _ in ServerResponse(body: .text("unread")) }
        let script = "console.log(await reset(open('GET', '/')), await status(open('HEAD', '/')));"
        #expect(try await site.node(window: 0, script) == "8 200\n")
    }

    @Test func aStreamThatFallsTooFarBehindIsReset() async throws {
        var configuration = ServerConfiguration()
        configuration.maximumBacklogBytes = 1000
        let taken = Mutex(0)
        let site = try await SecureServer(configuration) { _ in
            .stream { writer in
                for _ in 0..<100 where writer.push(Data(count: 100)) { taken.withLock { $0 += 100 } }
            }
        }
        #expect(try await site.node(window: 0, "console.log(await reset(open('GET', '/')));") == "8\n")
        #expect(taken.withLock { $0 } == 1100)
    }

    @Test func streamsThatAreResetCannotPileUpHandlers() async throws {
        let started = Mutex(0)
        let site = try await SecureServer { _ in
            started.withLock { $0 += 1 }
            try await Task.sleep(for: .seconds(600))
            return ServerResponse()
        }
        let script = """
            for (let round = 0; round < 8; round++) {
                const streams = Array.from({ length: 50 }, () => open("GET", "/"));
                await ping();
                await ping();
                for (const stream of streams) stream.close(8);
                await ping();
            }
            console.log(await reset(open("GET", "/")));
            """
        #expect(try await site.node(script) == "7\n")
        #expect(started.withLock { $0 } == 300)
    }

    @Test func closingIdleConnectionsSparesOneThatIsAnswering() async throws {
        let site = try await SecureServer { request in
            guard request.path == "/held" else {
                return ServerResponse(body: .text("\(request.peer.connectionNumber)"))
            }
            return .stream { $0.hold {} }
        }
        try await site.session.stream(FerryRequest(url: site.url("/held"))) { _ in
            await site.server.closeIdleConnections()
            let number = try await site.session.data(from: site.url()).text()
            #expect(number == "1")
        }
        try await eventually {
            await site.server.closeIdleConnections()
            return await site.server.connectionCount == 0
        }
        #expect(try await site.session.data(from: site.url()).text() == "2")
    }

    @Test func anIdleConnectionIsClosed() async throws {
        var configuration = ServerConfiguration()
        configuration.idleTimeout = .milliseconds(20)
        let site = try await SecureServer(configuration) { _ in ServerResponse() }
        #expect(try await site.session.data(from: site.url()).status == 200)
        try await eventually { await site.server.connectionCount == 0 }
    }
}
