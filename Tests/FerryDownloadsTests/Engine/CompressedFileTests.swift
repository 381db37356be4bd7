import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// A compressed file whose server names its format in `Content-Encoding`.
@Suite struct CompressedFileTests {
    let plain = noise(20_000)
    let packed: Data
    var rig: Rig

    init() async throws {
        rig = try await Rig()
        packed = try await gzipped(plain)
    }

    func labelled(_ bytes: Data, as coding: String = "gzip", _ more: FerryHeaders = [:]) -> Served {
        var served = Served(bytes: bytes, headers: more)
        served.headers["ETag"] = "\"z\""
        served.headers["Content-Encoding"] = coding
        return served
    }

    func save(_ path: String = "/a.tar.gz", as name: String = "file", decoding: Bool? = nil) async throws -> Data {
        var request = FerryRequest(url: rig.server.url(path))
        request.decompressesResponse = decoding
        try await rig.session.download(for: request, to: rig.folder.file(name), options: rig.options)
        #expect(try rig.folder.names() == [name])
        return try rig.folder.read(name)
    }

    @Test(
        arguments: [
            ("/a.tar.gz", "file", [:]), ("/A.TGZ?x=1", "file", [:]), ("/a", "b.gz", [:]), ("/moved", "file", [:]),
            ("/a", "file", ["Content-Disposition": "attachment; filename=a.tar.gz"]),
            ("/a", "file", ["Content-Type": "application/x-gzip"]),
        ] as [(String, String, FerryHeaders)])
    func aNameOrTypeKeepsTheBytes(path: String, name: String, headers: FerryHeaders) async throws {
        rig.serve(labelled(packed, headers))
        rig.server.on("/moved", .reply(status: 302, headers: ["Location": "/a.gz"]))
        #expect(try await save(path, as: name) == packed)
    }

    @Test(arguments: [("gzip", "gzip", "gz"), ("zstd", "zstd", "zst"), ("brotli", "br", "br")])
    func eachFormatIsKeptOnlyUnderItsOwnName(program: String, coding: String, suffix: String) async throws {
        let bytes = try await ChildProcess.run(program, ["-c"], input: plain).checked().outputData
        rig.serve(labelled(bytes, as: coding))
        #expect(try await save("/a.\(suffix)") == bytes)
        #expect(try await save("/a.zip") == plain)
    }

    @Test func aSecondCompressionIsUndone() async throws {
        let twice = labelled(try await gzipped(packed))
        rig.server.on("*", twice.whole.after(bytes: 1, .delay(.milliseconds(20))))
        #expect(try await save() == packed)
        rig.serve(labelled(twice.bytes, as: "gzip, gzip"))
        #expect(try await save() == packed)
        rig.serve(labelled(try await ChildProcess.run("brotli", ["-c"], input: packed).outputData, as: "br"))
        #expect(try await save() == packed)
    }

    @Test(arguments: ["/a", "/a.tar.gz"]) mutating func theDigestChoosesTheBytes(path: String) async throws {
        rig.serve(labelled(packed, ["Repr-Digest": try await reprDigest(packed)]))
        for wanted in [packed, plain] {
            rig.options.sha256 = try await hexDigest(wanted)
            #expect(try await save(path) == wanted)
        }
        rig.options.sha256 = try await hexDigest(Data())
        try await failure(.digestMismatch) { try await save(path) }
        try rig.expectOnlyFile(plain)
        #expect(rig.server.requests.count == 3)
    }

    @Test(arguments: [false, true]) mutating func keptBytesAreResumed(hasDecodedDigest: Bool) async throws {
        let served = labelled(packed)
        if hasDecodedDigest { rig.options.sha256 = try await hexDigest(plain) }
        rig.server.on("*", served.whole.cut(after: 8000))
        #expect(try await failure(.truncatedBody) { try await save() }.resumeData?.bytesReceived == 8000)
        rig.serve(served)
        #expect(try await save() == (hasDecodedDigest ? plain : packed))
        #expect(rig.ranged == [false, true])
    }

    @Test func keptBytesAreNotJoinedToDecodedOnes() async throws {
        rig.server.on("*", labelled(packed).whole.cut(after: 8000))
        try await failure(.truncatedBody) { try await save() }
        rig.serve(Served(bytes: plain, headers: ["ETag": "\"z\""]))
        #expect(try await save() == plain)
    }

    @Test mutating func keptBytesAreLoadedInRangesFromNginx() async throws {
        let nginx = try await Nginx(server: "add_header Content-Encoding gzip; limit_rate 1m;")
        let large = try await gzipped(noise(1 << 20))
        try nginx.root.write("a.tar.gz", large)
        rig.options.connections = 3
        let task = rig.session.downloadTask(
            for: FerryRequest(url: nginx.url("/a.tar.gz")), to: rig.file, options: rig.options)
        task.resume()
        _ = try await task.value
        try rig.expectOnlyFile(large)
        #expect(task.metrics.hops.count > 1)
    }

    @Test func aKeptBodyThatEndsWithItsConnectionIsChecked() async throws {
        let headers: FerryHeaders = ["Content-Encoding": "gzip"]
        rig.server.on("*", .reply(headers: headers, body: .data(packed.dropLast(100)), framing: .untilClose))
        try await failure(.decompressionFailed) { try await save() }
        rig.server.on("*", .reply(headers: headers, body: .data(packed), framing: .untilClose))
        #expect(try await save() == packed)
    }

    @Test func anErrorPageIsDecoded() async throws {
        rig.server.on("*", .reply(status: 404, headers: ["Content-Encoding": "gzip"], body: .data(packed)))
        #expect(try await failure(.unacceptableStatus) { try await save() }.response?.body == plain)
    }

    @Test func mappedDataKeepsTheBytesAndSharesTheCacheWithData() async throws {
        rig.serve(labelled(packed, ["Cache-Control": "max-age=600"]))
        let url = rig.server.url("/a.tar.gz")
        for _ in 0..<2 { #expect(try await rig.session.mappedData(from: url).body == packed) }
        #expect(rig.server.requests.map { $0.headers["accept-encoding"] } == ["identity"])
        #expect(try await rig.session.data(from: url).body == plain)
        #expect(try await rig.session.mappedData(from: rig.server.url("/a")).body == plain)
    }

    @Test func aRequestChoosesForItself() async throws {
        rig.serve(labelled(packed))
        var request = rig.request
        request.decompressesResponse = false
        #expect(try await rig.session.data(for: request).body == packed)
        #expect(rig.server.requests.last?.headers["accept-encoding"] == nil)
        #expect(try await save("/a", decoding: false) == packed)
        #expect(try await save(decoding: true) == plain)

        request.decompressesResponse = true
        let other = try await Rig { $0.decompressesResponses = false }
        #expect(try await other.session.data(for: request).body == plain)
        #expect(rig.server.requests.last?.headers["accept-encoding"]?.contains("gzip") == true)
    }
}
