import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct NginxTests {
    let bytes = noise(2 << 20)
    let nginx: Nginx
    let folder: TemporaryDirectory
    let session: FerrySession
    var options = FerryDownloadOptions()

    init() async throws {
        nginx = try await Nginx(
            server: """
                location /slow { limit_rate 1m; }
                location /whole { max_ranges 0; limit_rate 4m; }
                location /fresh { expires 1h; }
                """)
        folder = try TemporaryDirectory()
        var configuration = FerrySession.Configuration()
        #if FERRY_ENGINE
            configuration.tls.roots = .file(nginx.pki.ca)
        #endif
        session = FerrySession(configuration: configuration)
    }

    #if FERRY_ENGINE
        @Test(arguments: Nginx.Listener.allCases)
        mutating func loadsRangesAtOnce(listener: Nginx.Listener) async throws {
            try nginx.root.write("slow", bytes)
            (options.connections, options.sha256) = (4, try await hexDigest(bytes))
            try await session.download(
                from: nginx.url("/slow", on: listener), to: folder.file("file"), options: options)
            #expect(try folder.read("file") == bytes)
            try await eventually { [nginx] in try await nginx.accessLog().count { $0.status == 206 } >= 3 }
        }
    #endif

    @Test mutating func fallsBackWhereRangesAreOff() async throws {
        try nginx.root.write("whole", bytes)
        options.connections = 4
        try await session.download(from: nginx.url("/whole"), to: folder.file("file"), options: options)
        #expect(try folder.read("file") == bytes)
    }

    /// nginx makes its tag of the size and the second of the last change.
    @Test(arguments: [false, true])
    mutating func resumesUnlessTheFileWasReplacedUnderTheSameTag(isReplaced: Bool) async throws {
        let publish = { [nginx] (bytes: Data) in
            let date = Date(timeIntervalSince1970: 1_700_000_000)
            try FileManager.default.setAttributes(
                [.modificationDate: date], ofItemAtPath: nginx.root.write("a", bytes).path)
        }
        try publish(bytes)
        options.rateLimit = FerryRateLimit(bytesPerSecond: 100_000)
        let task = session.downloadTask(
            for: FerryRequest(url: nginx.url("/a")), to: folder.file("file"), options: options)
        task.resume()
        try await eventually { task.progress.bytesReceived > 5000 }
        let resumeData = try #require(await task.cancelProducingResumeData())

        let now = isReplaced ? noise(bytes.count, seed: 2) : bytes
        try publish(now)
        try await session.download(resuming: resumeData)
        #expect(try folder.read("file") == now && folder.names() == ["file"])
        let statuses = try await nginx.accessLog(atLeast: isReplaced ? 3 : 2).map(\.status).sorted()
        #expect(statuses == (isReplaced ? [200, 200, 206] : [200, 206]))
    }

    @Test mutating func replacesAFileOnlyWhenEitherSideHasChanged() async throws {
        options.replacesOnlyIfChanged = true
        let download = { [self] in
            try await session.download(from: nginx.url("/fresh"), to: folder.file("file"), options: options)
        }
        try nginx.root.write("fresh", "one")
        #expect(try await !download().isFileUnchanged)
        let second = try await download()
        // Without extended attributes, the bytes are loaded and compared.
        let probe = "import os, sys; os.setxattr(sys.argv[1], 'user.probe', b'')"
        let hasAttributes = try await ChildProcess.run("python3", ["-c", probe, folder.path]).status == 0
        #expect(second.isFileUnchanged && second.status == (hasAttributes ? 304 : 200))

        try Data("own".utf8).write(to: folder.file("file"))
        try FileManager.default.setAttributes([.modificationDate: Date() - 60], ofItemAtPath: folder.file("file").path)
        #expect(try await !download().isFileUnchanged && folder.read("file") == Data("one".utf8))
        try nginx.root.write("fresh", "second")
        #expect(try await !download().isFileUnchanged && folder.read("file") == Data("second".utf8))
    }

    @Test func passesByTheCache() async throws {
        try nginx.root.write("fresh", "one")
        let url = nginx.url("/fresh")
        try await session.download(from: url, to: folder.file("file"))
        var request = FerryRequest(url: url, headers: ["Accept-Encoding": "identity"])
        request.cachePolicy = .returnCacheDataDontLoad
        try await failure(.notCached) { try await session.data(for: request) }

        _ = try await session.data(from: url)
        #expect(try await session.data(for: request).body == Data("one".utf8))
        try nginx.root.write("fresh", "two")
        try await session.download(from: url, to: folder.file("file"))
        #expect(try folder.read("file") == Data("two".utf8))
    }
}
