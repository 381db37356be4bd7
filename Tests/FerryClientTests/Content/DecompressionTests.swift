import Ferry
import FerryTestSupport
import Foundation
import Testing

@testable import FerryClient
@testable import FerryTestFixtures

enum Compressor: CaseIterable {
    case gzip, zlib, rawDeflate, brotli, zstd

    #if !FERRY_ENGINE
        static let allCases: [Compressor] = [.gzip, .zlib, .rawDeflate]
    #endif

    var coding: String {
        switch self {
        case .gzip: "gzip"
        case .zlib, .rawDeflate: "deflate"
        case .brotli: "br"
        case .zstd: "zstd"
        }
    }

    func compress(_ data: Data, _ options: [String] = []) async throws -> Data {
        guard self == .zlib || self == .rawDeflate else {
            return try await ChildProcess.run("\(self)", ["-c", "-5"] + options, input: data).checked().outputData
        }
        let script = """
            import sys, zlib
            encoder = zlib.compressobj(wbits=int(sys.argv[1]))
            sys.stdout.buffer.write(encoder.compress(sys.stdin.buffer.read()) + encoder.flush())
            """
        return try await python(script, [self == .zlib ? "15" : "-15"], input: data)
    }
}

private struct Canned: FerryTransport {
    let response: FerryResponse<FerryBody>

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> { response }
}

@Suite(.timeLimit(.minutes(2))) struct DecompressionTests {
    static let short = Data((0..<60).map { "line \($0 * $0)\n" }.joined().utf8)
    static let long = Data((0..<30_000).map { "line \($0 * 7919 % 1000)\n" }.joined().utf8)

    func receive(
        _ body: FerryBody, as coding: String, status: Int = 200, method: FerryMethod = .get, load: LoadControl? = nil
    ) async throws -> FerryResponse<FerryBody> {
        var request = try sampleRequest()
        (request.method, request.load) = (method, load)
        let response = try reply(body, status: status, headers: ["Content-Encoding": coding, "Content-Length": "7"])
        return try await DecompressionLayer(isOn: true, next: Canned(response: response)).send(request)
    }

    func decode(_ chunks: [Data], as coding: String) async throws -> Data {
        try await receive(Feed(chunks).body, as: coding).body.whole()
    }

    @Test(arguments: Compressor.allCases) func givesTheSameResultHoweverCut(compressor: Compressor) async throws {
        var random = SeededGenerator(seed: 1)
        let noise = Data((0..<70_000).map { _ in UInt8.random(in: 0...255, using: &random) })
        for plain in [Data(), Self.short, Self.long, noise, Data(count: 64 << 10), Data(count: 128 << 10)] {
            let packed = try await compressor.compress(plain)
            for size in (packed.count < 5000 ? [1, 3] : []) + [100, 5000, 1 << 30] {
                let feed = Feed(packed.cut(atMost: size, using: &random))
                #expect(try await receive(feed.body, as: compressor.coding).body.whole() == plain)
            }
        }
    }

    @Test(arguments: Compressor.allCases) func refusesAStreamCutAtAnyByte(compressor: Compressor) async throws {
        let packed = try await compressor.compress(Self.short)
        for length in 1..<packed.count {
            let error = try await failure(.decompressionFailed) {
                try await decode([packed.prefix(length)], as: compressor.coding)
            }
            #expect(error.message == "The \(compressor.coding) body ends before its compressed stream does")
            #expect(error.mayHaveReachedServer && error.url?.absoluteString == "http://host.test/item")
        }
    }

    @Test(arguments: [Compressor.gzip, .zlib, .zstd])
    func neverGivesWrongContentUnderAChecksum(compressor: Compressor) async throws {
        let packed = try await compressor.compress(Self.short)
        var refusals = 0
        for index in packed.indices {
            var damaged = packed
            damaged[index] ^= 0x10
            do {
                let plain = try await decode([damaged], as: compressor.coding)
                #expect(plain == Self.short)
            } catch FerryError.Code.decompressionFailed {
                refusals += 1
            }
        }
        #expect(refusals > packed.count - 12)
    }

    @Test(arguments: Compressor.allCases) func refusesPlainTextUnderACoding(compressor: Compressor) async throws {
        _ = try await failure(.decompressionFailed) {
            try await decode([Data("<html><body>Not compressed</body></html>".utf8)], as: compressor.coding)
        }
    }

    @Test(arguments: Compressor.allCases) func allowsOnlyPaddingAfterTheStream(compressor: Compressor) async throws {
        let packed = try await compressor.compress(Self.short)
        var random = SeededGenerator(seed: 2)
        for size in [1, 1 << 30] {
            let padded = (packed + Data("\r\n \0\0".utf8)).cut(atMost: size, using: &random)
            #expect(try await decode(padded, as: compressor.coding) == Self.short)
            let spoiled = (packed + Data("\nNotice".utf8)).cut(atMost: size, using: &random)
            let error = try await failure(.decompressionFailed) { try await decode(spoiled, as: compressor.coding) }
            #expect(error.message.contains("after the end"))
        }
    }

    #if FERRY_ENGINE
        @Test(arguments: [Compressor.gzip, .zstd]) func joinsSeveralMembers(compressor: Compressor) async throws {
            let member = try await compressor.compress(Self.short)
            let skippable = compressor == .zstd ? Data([0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0, 9]) : Data()
            let packed = skippable + member + (try await compressor.compress(Data())) + skippable + member
            var random = SeededGenerator(seed: 3)
            for size in [1, 50, 1 << 30] {
                let chunks = packed.cut(atMost: size, using: &random)
                #expect(try await decode(chunks, as: compressor.coding) == Self.short + Self.short)
            }
            _ = try await failure(.decompressionFailed) { try await decode([packed.dropLast()], as: compressor.coding) }
        }

        @Test func undoesUpToFiveCodingsInReverse() async throws {
            var packed = Self.long
            for compressor in Compressor.allCases { packed = try await compressor.compress(packed) }
            #expect(try await decode([packed], as: "X-GZIP, deflate,identity, deflate , br,zstd") == Self.long)

            let feed = Feed([packed])
            _ = try await failure(.decompressionFailed) { try await receive(feed.body, as: "br, br, br, br, br, br") }
            #expect(feed.isAbandoned)
        }
    #endif

    @Test(arguments: Compressor.allCases) func surfacesTheSourcesOwnError(compressor: Compressor) async throws {
        let packed = try await compressor.compress(Self.short)
        for sent in [packed, packed.dropLast(5)] {
            let feed = Feed([sent], thenThrowing: FerryError(.truncatedBody, "Cut"))
            _ = try await failure(.truncatedBody) { try await receive(feed.body, as: compressor.coding).body.whole() }
        }
    }

    #if FERRY_ENGINE
        @Test func holdsZstdToAnEightMebibyteWindow() async throws {
            let widest = try await Compressor.zstd.compress(Self.long, ["--zstd=wlog=23"])
            #expect(try await decode([widest], as: "zstd") == Self.long)
            let tooWide = try await Compressor.zstd.compress(Self.long, ["--zstd=wlog=24"])
            let error = try await failure(.decompressionFailed) { try await decode([tooWide], as: "zstd") }
            #expect(error.message.contains("8 MiB"))
        }

        @Test func holdsBrotliToASixteenMebibyteWindow() async throws {
            let tooWide = try await Compressor.brotli.compress(Self.long, ["--large_window=25"])
            let error = try await failure(.decompressionFailed) { try await decode([tooWide], as: "br") }
            #expect(error.message.contains("16 MiB"))
        }
    #endif

    @Test func leavesWhatItCannotDecode() async throws {
        let untouched: [(String, Int, FerryMethod)] = [
            ("gzip", 200, .head), ("gzip", 204, .get), ("gzip", 304, .get), ("gzip", 206, .get),
            ("compress", 200, .get), ("gzip, other", 200, .get), ("identity", 200, .get), ("", 200, .get),
        ]
        for (coding, status, method) in untouched {
            let response = try await receive(.text("as sent"), as: coding, status: status, method: method)
            #expect(try await response.body.wholeText() == "as sent")
            #expect(response.expectedLength == 7)
        }
    }

    @Test(arguments: ["gzip", "deflate", "br", "zstd", "gzip, br"]) func emptyStaysEmpty(coding: String) async throws {
        #expect(try await decode([], as: coding).isEmpty)
    }

    @Test func keepsTheHeadersButNotTheLength() async throws {
        let feed = Feed([Self.short])
        let response = try await receive(feed.body, as: "gzip")
        #expect(response.headers == ["Content-Encoding": "gzip", "Content-Length": "7"])
        #expect(response.body.length == nil && response.expectedLength == nil)
        #expect(response.replacingBody(with: Data()).expectedLength == nil)
        response.body.abandon()
        #expect(feed.isAbandoned && feed.pulls == 0)
    }

    @Test(arguments: Compressor.allCases) func inflatesABombOnlyAsPulled(compressor: Compressor) async throws {
        let feed = Feed([try await compressor.compress(Data(count: 8 << 20))])
        var total = 0
        for try await chunk in try await receive(feed.body, as: compressor.coding).body {
            total += chunk.count
            #expect(chunk.count <= 64 << 10 && feed.pulls == 1)
        }
        #expect(total == 8 << 20 && feed.pulls == 2)
    }

    @Test func stopsABombWhenInterruptedOrCancelled() async throws {
        let bomb = FerryBody.data(try await Compressor.gzip.compress(Data(count: 1 << 20)))
        let load = LoadControl(request: try sampleRequest())
        var chunks = try await receive(bomb, as: "gzip", load: load).body.makeAsyncIterator()
        #expect(try await chunks.next() != nil)
        load.interrupt(with: FerryError(.totalTimedOut, "Late"))
        _ = try await failure(.totalTimedOut) { try await chunks.next() as Any }

        let task = Task {
            for try await _ in try await receive(bomb, as: "gzip").body { withUnsafeCurrentTask { $0?.cancel() } }
        }
        await #expect(throws: CancellationError.self) { try await task.value }
    }

    @Test func givesNothingWhileSuspended() async throws {
        let feed = Feed([try await Compressor.gzip.compress(Self.long)])
        let load = LoadControl(request: try sampleRequest())
        load.suspend()
        let task = Task { (try await receive(feed.body, as: "gzip", load: load).body.whole(), load.phase) }
        try await eventually { feed.pulls > 0 }
        #expect(feed.pulls == 1)
        load.resume()
        #expect(try await task.value == (Self.long, .running))
    }
}
