import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct NginxCacheTests {
    @Test(arguments: [Nginx.Listener.plain, .http2]) func storesAndRevalidates(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "gzip on; gzip_vary on; gzip_types text/plain; expires 1h;")
        let (directory, text) = (try TemporaryDirectory(), String(repeating: "ferry ", count: 50_000))
        try nginx.root.write("dav/a.txt", text)
        var configuration = FerrySession.Configuration()
        (configuration.cache, configuration.tls.roots) = (.disk(at: directory.url), .file(nginx.pki.ca))
        // A new session each time, as in a new run of a program.
        func load(_ policy: FerryCachePolicy? = nil, putting body: String? = nil) async throws -> FerryResponse<Data> {
            var request = FerryRequest(url: nginx.url("/dav/a.txt", on: listener), method: body == nil ? .get : .put)
            (request.cachePolicy, request.body) = (policy, body.map { .text($0) })
            return try await FerrySession(configuration: configuration).data(for: request)
        }

        let responses = [try await load(), try await load(), try await load(.reloadRevalidatingCacheData)]
        #expect(responses.map(\.cacheVerdict) == [.miss, .hit, .revalidated])
        #expect(responses.allSatisfy { $0.body == Data(text.utf8) && $0.headers["content-encoding"] == "gzip" })
        _ = try await load(putting: "new")
        #expect(try await load().outcome == "miss new")
        #expect(try await nginx.accessLog(atLeast: 4).map(\.status) == [200, 304, 204, 200])

        try await nginx.stop()
        configuration.cacheClock = { Date() + 7200 }
        #expect(try await load(.returnStaleDataOnError).outcome == "stale-if-error new")
    }

    @Test func sessionsWithOtherCertificatesOrPinsShareNothing() async throws {
        let nginx = try await Nginx(
            server: "ssl_verify_client optional; location = /me { expires 1h; return 200 $ssl_client_s_dn; }")
        let directory = try TemporaryDirectory()
        func load(_ adjust: (inout FerryTLSConfiguration) throws -> Void) async throws -> String {
            var configuration = FerrySession.Configuration()
            (configuration.cache, configuration.tls.roots) = (.disk(at: directory.url), .file(nginx.pki.ca))
            try adjust(&configuration.tls)
            return try await FerrySession(configuration: configuration).data(from: nginx.url("/me", on: .tls)).outcome
        }
        let client = FerryClientCertificate.file(nginx.pki.certificate(.client), key: nginx.pki.key(.client))
        #expect(try await load { $0.clientCertificate = client } == "miss CN=client")
        #expect(try await load { _ in } == "miss ")
        #expect(try await load { $0.clientCertificate = client } == "hit CN=client")
        let pin = try FerryPublicKeyPin("sha256//" + Data(count: 32).base64EncodedString())
        #expect(await errorCode { try await load { $0.pins = ["*": [pin]] } } == .pinMismatch)
        #expect(await errorCode { try await load { $0.roots = .system } } == .certificateUntrusted)
    }

    @Test func aBrowsersCacheGuessesALifetimeForAnOldFileAndServesItsRanges() async throws {
        var configuration = FerrySession.Configuration()
        configuration.cacheBehavior = .browser
        let (nginx, session) = (try await Nginx(), FerrySession(configuration: configuration))
        let file = try nginx.root.write("a.txt", "0123456789")
        try FileManager.default.setAttributes([.modificationDate: Date() - 86400], ofItemAtPath: file.path)
        var range = FerryRequest(url: nginx.url("/a.txt"), headers: ["Range": "bytes=2-4"])
        #expect(try await session.data(for: range).outcome == "miss 234")
        #expect(try await session.data(from: range.url).outcome == "miss 0123456789")
        #expect(try await session.data(for: range).outcome == "hit 234")
        range.cachePolicy = .reloadRevalidatingCacheData
        #expect(try await session.data(for: range).outcome == "revalidated 234")
    }
}
