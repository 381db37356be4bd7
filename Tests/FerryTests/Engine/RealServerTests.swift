import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct NginxTests {
    @Test(arguments: Nginx.Listener.allCases)
    func loadsBodiesOfEverySizeOnOneConnection(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx()
        let session = FerrySession(trusting: nginx.pki)
        let sizes = [0, 1, 32 << 10, (32 << 10) + 1, 256 << 10, 512 << 10, (512 << 10) + 1, 5_000_000]
        for size in sizes {
            let content = try await pattern(size)
            try nginx.root.write("file", content)
            let response = try await session.data(from: nginx.url("/file", on: listener))
            #expect(response.body == content)
            #expect(response.expectedLength == Int64(size))
            #expect(response.version == (listener == .http2 ? .http2 : .http11))
        }
        #expect(Set(try await nginx.accessLog(atLeast: sizes.count).map(\.connection)).count == 1)
    }

    @Test(arguments: Nginx.Listener.allCases)
    func uploadsEveryKindOfBody(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx()
        let session = FerrySession(trusting: nginx.pki)
        for size in [0, 10, 64 << 10, (64 << 10) + 1, 2_000_000] {
            let content = try await pattern(size)
            let bodies: [FerryBody] = [
                .data(content), .file(try nginx.root.write("source", content)), .generated(Int64(size)),
                .stream(FerryBody.generated(Int64(size))), .stream(Pieces([content]), length: Int64(size)),
            ]
            for (index, body) in bodies.enumerated() {
                let name = "dav/\(size)-\(index)"
                var request = FerryRequest(url: nginx.url(name, on: listener), method: .put)
                if size == 10 { request.headers["Expect"] = "100-continue" }
                #expect(try await session.upload(for: request, from: body).status == 201)
                #expect(try nginx.root.read(name) == content, "\(name)")
            }
        }
    }

    @Test(arguments: Nginx.Listener.allCases)
    func decodesGzipAndKnowsRepliesWithoutBodies(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "gzip on; gzip_types text/plain; location = /none { return 204; }")
        let text = (0..<50_000).map { "line \($0)\n" }.joined()
        try nginx.root.write("a.txt", text)
        let (session, url) = (FerrySession(trusting: nginx.pki), nginx.url("/a.txt", on: listener))
        let response = try await session.data(from: url)
        #expect(response.headers["content-encoding"] == "gzip")
        #expect(response.body == Data(text.utf8))

        let tag = try #require(response.headers["etag"])
        #expect(try await session.data(for: FerryRequest(url: url, headers: ["If-None-Match": tag])).status == 304)
        #expect(try await session.data(for: FerryRequest(url: url, method: .head)).body.isEmpty)
        #expect(try await session.data(from: nginx.url("/none", on: listener)).status == 204)
        #expect(try await session.text(FerryRequest(url: url, headers: ["Range": "bytes=7-12"])) == "line 1")
        #expect(Set(try await nginx.accessLog(atLeast: 5).map(\.connection)).count == 1)
    }

    @Test(arguments: Nginx.Listener.allCases)
    func sharesConnectionsAmongManyRequests(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "location /n/ { return 200 $uri; }")
        let session = FerrySession(trusting: nginx.pki) { $0.maximumConnectionsPerHost = 6 }
        let replies = try await together(100) { try await session.data(from: nginx.url("/n/\($0)", on: listener)).body }
        #expect(replies == (0..<100).map { Data("/n/\($0)".utf8) })
        let log = try await nginx.accessLog(atLeast: 100)
        #expect(log.count == 100)
        #expect(Set(log.map(\.connection)).count <= (listener == .http2 ? 1 : 6))
    }

    @Test(arguments: Nginx.Listener.allCases)
    func sendsEachPostOnceThoughConnectionsServeOnlyAFew(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "keepalive_requests 3; location /n/ { return 200 $uri; }")
        let session = FerrySession(trusting: nginx.pki) { $0.maximumConnectionsPerHost = 1 }
        let replies = try await together(120) {
            try await session.data(for: FerryRequest(url: nginx.url("/n/\($0)", on: listener), method: .post)).body
        }
        #expect(replies == (0..<120).map { Data("/n/\($0)".utf8) })
        #expect(try await nginx.accessLog(atLeast: 120).count == 120)
    }

    @Test(arguments: Nginx.Listener.allCases)
    func hearsARefusalDuringAnUpload(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx(server: "client_max_body_size 1k;")
        let request = FerryRequest(url: nginx.url("/dav/a", on: listener), method: .put, body: .generated(1 << 40))
        #expect(try await FerrySession(trusting: nginx.pki).data(for: request).status == 413)
    }

    @Test func loadsOverAUnixSocket() async throws {
        let nginx = try await Nginx()
        try nginx.root.write("a.txt", "hello")
        let session = FerrySession { $0.unixSocketPath = nginx.unixSocketPath }
        #expect(try await session.text(nginx.url("/a.txt")) == "hello")
        #expect(try await nginx.accessLog(atLeast: 1).first?.clientAddress == "unix:")
    }

    @Test func speaksOnlyTheVersionsAllowed() async throws {
        let nginx = try await Nginx()
        let (old, new) = (
            FerrySession(trusting: nginx.pki) { $0.httpVersions = [.http11] },
            FerrySession(trusting: nginx.pki) { $0.httpVersions = [.http2] }
        )
        #expect(try await old.data(from: nginx.url(on: .http2)).version == .http11)
        let refusal = await #expect(throws: FerryError.self) { try await new.data(from: nginx.url(on: .tls)) }
        #expect(refusal?.mayHaveReachedServer == false)
        let error = try await failure(.malformedMessage) { try await new.data(from: nginx.url(on: .plain)) }
        #expect(error.message.contains("not HTTP/2"))
    }

    @Test func sendsAnInternationalNameAsPunycode() async throws {
        let nginx = try await Nginx()
        let asked = Shared<[String]>([])
        let session = FerrySession(trusting: nginx.pki) {
            $0.resolver = Resolver { host in
                asked.update { $0.append(host) }
                return ["127.0.0.1"]
            }
        }
        _ = try await session.data(from: nginx.url(on: .http2, host: "Bücher.ferry.test"))
        #expect(asked.value == ["xn--bcher-kva.ferry.test"])
        #expect(try await nginx.accessLog(atLeast: 1).first?.serverName == "xn--bcher-kva.ferry.test")
    }

    @Test(arguments: [
        (TestPKI.Leaf.expired, FerryError.Code.certificateExpired), (.selfSigned, .certificateUntrusted),
        (.wrongHost, .certificateWrongHost),
    ])
    func failsEveryWaiterOnABadCertificate(leaf: TestPKI.Leaf, code: FerryError.Code) async throws {
        let nginx = try await Nginx(certificate: leaf)
        let session = FerrySession(trusting: nginx.pki)
        let errors = try await together(10) { index in
            try await failure(code, reachedServer: false) {
                try await session.data(for: .post(nginx.url("/\(index)?key=secret", on: .http2)))
            }
        }
        #expect(errors.map(\.url) == (0..<10).map { nginx.url("/\($0)", on: .http2) })
    }
}

@Suite struct NghttpdTests {
    @Test(arguments: [false, true]) func readsTrailersAfterPaddedFrames(isCleartext: Bool) async throws {
        let server = try await Nghttpd(arguments: ["--trailer=x-sum: 42", "-b200"] + (isCleartext ? ["--no-tls"] : []))
        let content = try await pattern(3_000_000)
        try server.root.write("file", content)
        let session = FerrySession(trusting: server.pki) { if isCleartext { $0.httpVersions = [.http2] } }
        let url = URL.loopback(scheme: isCleartext ? "http" : "https", port: server.port, path: "/file")
        let response = try await session.data(from: url)
        #expect(response.version == .http2)
        #expect(response.body == content)
        #expect(response.trailers == ["x-sum": "42"])
    }

    @Test func queuesForFewStreamsAndSmallWindows() async throws {
        let server = try await Nghttpd(arguments: ["--echo-upload", "-m2", "-w10", "-W16"])
        let session = FerrySession(trusting: server.pki) { $0.maximumConnectionsPerHost = 2 }
        let content = try await pattern(100_000)
        let echoes = try await together(20) { index in
            let part = content.dropFirst(index * 5000)
            return try await session.data(for: .post(server.url(), .stream(Pieces([part])))).body == part
        }
        #expect(echoes == Array(repeating: true, count: 20))
    }

    @Test func takesASuccessThatComesBeforeTheUploadEnds() async throws {
        let server = try await Nghttpd(arguments: ["--early-response"])
        try server.root.write("a.txt", "early")
        #expect(try await FerrySession(trusting: server.pki).text(.post(server.url("/a.txt"), .endless)) == "early")
    }
}

@Suite struct PythonServerTests {
    @Test(arguments: [false, true]) func loadsFilesFoldersAndErrors(keepAlive: Bool) async throws {
        let server = try await PythonServer.httpServer(keepAlive: keepAlive)
        let content = try await pattern(700_000)
        try server.root.write("folder/a b.bin", content)
        let session = FerrySession()
        let replies = try await together(8) { _ in try await session.data(from: server.url("/folder/a%20b.bin")) }
        #expect(replies.allSatisfy { $0.body == content && $0.version == (keepAlive ? .http11 : .http10) })
        #expect(replies[0].suggestedFilename == "a b.bin")

        let listing = try await session.data(from: server.url("/folder"))
        #expect(listing.url == server.url("/folder/"))
        #expect(listing.mediaType == "text/html")
        #expect(try listing.text().contains("a b.bin"))
        #expect(try await session.data(from: server.url("/missing")).status == 404)
    }
}
