import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

typealias Script = FerryFaultyServer.Script

/// Bytes that repeat nowhere, so that any misplaced range shows.
func noise(_ count: Int, seed: UInt64 = 1) -> Data {
    var generator = SeededGenerator(seed: seed)
    var words = [UInt64](repeating: 0, count: count / 8 + 1)
    for index in words.indices { words[index] = generator.next() }
    return words.withUnsafeBytes { Data($0.prefix(count)) }
}

/// The digest by a program that shares no code with Ferry.
func hexDigest(_ data: Data, by program: String = "sha256sum") async throws -> String {
    String(try await ChildProcess.run(program, input: data).checked().output.prefix { $0 != " " })
}

func reprDigest(_ data: Data, bits: Int = 256) async throws -> String {
    let digits = Array(try await hexDigest(data, by: "sha\(bits)sum"))
    let bytes = stride(from: 0, to: digits.count, by: 2).compactMap { UInt8(String(digits[$0...$0 + 1]), radix: 16) }
    return "sha-\(bits)=:\(Data(bytes).base64EncodedString()):"
}

func gzipped(_ data: Data) async throws -> Data { try await ChildProcess.run("gzip", input: data).checked().outputData }

/// One version of a file on a server.
struct Served: Sendable {
    var bytes = noise(20_000)
    var headers: FerryHeaders = ["ETag": "\"one\""]

    static let other = Served(bytes: noise(20_000, seed: 2), headers: ["ETag": "\"two\""])

    var whole: Script { .reply(headers: headers, body: .data(bytes)) }

    func range(in request: FerryFaultyServer.Request) -> Range<Int>? {
        guard let text = request.headers["range"]?.dropFirst(6) else { return nil }
        let ends = text.split(separator: "-").compactMap { Int($0) }
        let end = min(bytes.count, ends.count > 1 ? ends[1] + 1 : .max)
        return ends[0] < end ? ends[0]..<end : nil
    }

    func headers(for range: Range<Int>) -> FerryHeaders {
        var headers = headers
        headers["Content-Range"] = "bytes \(range.lowerBound)-\(range.upperBound - 1)/\(bytes.count)"
        return headers
    }

    func part(_ range: Range<Int>) -> Script {
        .reply(status: 206, headers: headers(for: range), body: .data(bytes[range]))
    }

    /// What a server that follows RFC 9110 answers, or one that does so but for `If-Range`.
    func answer(_ request: FerryFaultyServer.Request, heedsIfRange: Bool = true) -> Script {
        guard request.headers.contains("range") else { return whole }
        if heedsIfRange, let condition = request.headers["if-range"],
            condition != headers["etag"] ?? headers["last-modified"]
        {
            return whole
        }
        return range(in: request).map(part)
            ?? .reply("<html>", status: 416, headers: ["Content-Range": "bytes */\(bytes.count)"])
    }
}

/// A server, a session and a folder to download "file" into.
struct Rig {
    let server: FerryFaultyServer
    let folder: TemporaryDirectory
    let session: FerrySession
    var options = FerryDownloadOptions()

    init(configure: (inout FerrySession.Configuration) -> Void = { _ in }) async throws {
        var configuration = FerrySession.Configuration()
        configure(&configuration)
        (server, folder) = (try await FerryFaultyServer(), try TemporaryDirectory())
        session = FerrySession(configuration: configuration)
        options.isResumable = true
    }

    var file: URL { folder.file("file") }
    var request: FerryRequest { FerryRequest(url: server.url("/file")) }
    /// Whether each request so far asked for a range.
    var ranged: [Bool] { server.requests.map { $0.headers.contains("range") } }

    func serve(_ served: Served) { server.on("*") { served.answer($0) } }

    @discardableResult
    func download() async throws -> FerryResponse<URL> {
        try await session.download(for: request, to: file, options: options)
    }

    /// Leaves the first bytes of `served` on the disk.
    @discardableResult
    func breakOff(_ served: Served = Served(), after count: Int64 = 8000) async throws -> FerryResumeData? {
        server.on("*", served.whole.cut(after: count))
        return try await failure(.truncatedBody) { try await download() }.resumeData
    }

    func leftover(_ suffix: String) throws -> URL {
        folder.file(try #require(try folder.names().first { $0.hasSuffix(suffix) }))
    }

    func expectOnlyFile(_ bytes: Data, sourceLocation: SourceLocation = #_sourceLocation) throws {
        #expect(try folder.read("file") == bytes, sourceLocation: sourceLocation)
        #expect(try folder.names() == ["file"], sourceLocation: sourceLocation)
    }
}

@discardableResult
func failure<Value>(
    _ code: FerryError.Code, sourceLocation: SourceLocation = #_sourceLocation, _ work: () async throws -> Value
) async throws -> FerryError {
    var thrown: FerryError?
    do { _ = try await work() } catch let error as FerryError { thrown = error }
    let error = try #require(thrown, "Expected \(code)", sourceLocation: sourceLocation)
    #expect(error.code == code, "\(error)", sourceLocation: sourceLocation)
    return error
}
