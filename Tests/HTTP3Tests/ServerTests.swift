import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ServerTests {
    @Test(arguments: HTTP3Server.Kind.allCases) func movesToHTTP3OnceItIsAdvertised(kind: HTTP3Server.Kind) async throws
    {
        let server = try await HTTP3Server(kind)
        let session = try server.session { $0.httpVersions = FerrySession.Configuration().httpVersions }
        #expect(try await session.data(from: server.url()).version == .http2)
        try await session.upgrade(with: server.url())
        let response = try await session.data(from: server.url())
        #expect(response.version == .http3 && response.body == Data("hello".utf8))
        #expect(response.connection?.isReused == true && response.connection?.tlsVersion == "TLSv1.3")
        #expect(response.connection?.remoteAddress == "127.0.0.1:\(server.port)")
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func carriesMoreRequestsThanTheServerTakesAtOnce(kind: HTTP3Server.Kind)
        async throws
    {
        let server = try await HTTP3Server(kind)
        let session = try server.session { $0.maximumConnectionsPerHost = 1 }
        // More than the 1,000 after which nginx sends GOAWAY.
        let bodies = try await withThrowingTaskGroup { group in
            for _ in 0..<1200 { group.addTask { try await session.data(from: server.url()).body } }
            return try await group.reduce(into: []) { $0.append($1) }
        }
        #expect(bodies == Array(repeating: Data("hello".utf8), count: 1200))
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func aStalledReaderHoldsBackOnlyItsOwnStream(kind: HTTP3Server.Kind)
        async throws
    {
        let server = try await HTTP3Server(kind)
        let (url, data) = try await server.addFile(size: 8 << 20)
        let session = try server.session()
        try await session.stream(FerryRequest(url: url)) { stalled in
            #expect(try await session.data(from: url).body == data)
            // Only one window of it can have come, so the rest is lost with the server.
            try await server.kill()
            var count = 0
            let error = await failure { for try await chunk in stalled.body { count += chunk.count } }
            #expect(error?.code == .truncatedBody && count <= 256 << 10)
        }
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func cancellingLargeResponsesLeavesTheConnectionUsable(
        kind: HTTP3Server.Kind
    ) async throws {
        let server = try await HTTP3Server(kind)
        let (url, data) = try await server.addFile(size: 8 << 20)
        let session = try server.session()
        let first = try await session.data(from: server.url())
        for _ in 0..<20 { try await session.stream(FerryRequest(url: url)) { for try await _ in $0.body { break } } }
        let saved = try await session.download(from: url, to: server.root.file("saved"))
        #expect(try server.root.read("saved") == data)
        #expect(saved.connection?.localAddress == first.connection?.localAddress)
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func outlastsARestartOfTheServer(kind: HTTP3Server.Kind) async throws {
        let server = try await HTTP3Server(kind)
        let session = try server.session()
        let before = try await session.data(from: server.url())
        try await server.kill()
        try await server.start()
        let after = try await session.data(from: server.url())
        #expect(after.body == before.body && after.connection?.localAddress != before.connection?.localAddress)
    }

    @Test(arguments: HTTP3Server.Kind.allCases) func theCommandSpeaksIt(kind: HTTP3Server.Kind) async throws {
        let server = try await HTTP3Server(kind)
        let common = [
            "get", "--cacert", server.pki.ca.path, "-w", " %{http_version}",
            "https://localhost:\(server.port)/files/hello",
        ]
        let ferry = try TestProcess.builtProduct("ferry").path
        let environment: [String: String?] = ["HOME": server.root.path]
        #expect(try await ChildProcess.run(ferry, common, environment: environment).checked().output == "hello 2")
        let only = try await ChildProcess.run(ferry, common + ["--http3-only", "-i"], environment: environment)
            .checked().output
        #expect(only.hasPrefix("HTTP/3 200") && only.hasSuffix("hello 3"))
        // On a busy machine TCP can win the race.
        try await eventually {
            try await ChildProcess.run(ferry, common + ["--http3"], environment: environment).checked().output
                == "hello 3"
        }
    }
}
