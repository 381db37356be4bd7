import Ferry
import FerryServer
import FerrySockets
import Foundation
import Synchronization
import TestSupport
import Testing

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

    @Test func anIdleConnectionIsClosed() async throws {
        var configuration = ServerConfiguration()
        configuration.idleTimeout = .milliseconds(20)
        let site = try await SecureServer(configuration) { _ in ServerResponse() }
        #expect(try await site.session.data(from: site.url()).status == 200)
        try await eventually { await site.server.connectionCount == 0 }
    }
}
