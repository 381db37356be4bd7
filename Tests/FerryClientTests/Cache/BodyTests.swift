import Ferry
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct BodyTests {
    private let compressed: FerryHeaders = ["Cache-Control": "max-age=60", "Content-Encoding": "gzip"]

    private func gzip(_ data: Data) async throws -> Data {
        try await ChildProcess.run("gzip", input: data).checked().outputData
    }

    @Test(arguments: Medium.allCases, [FerryFaultyServer.Framing.automatic, .chunked, .untilClose])
    func aBodyCutShortIsNotStored(medium: Medium, framing: FerryFaultyServer.Framing) async throws {
        let rig = try await Rig(medium)
        rig.server.on("/", .reply(headers: anHour, body: .data(noise(600_000)), framing: framing).cut(after: 500_000))
        #expect(await errorCode { try await rig.get() } == (framing == .untilClose ? nil : .truncatedBody))
        #expect(try await !rig.holds())
        try await eventually { rig.directory.cacheFiles(in: "drafts").isEmpty }
    }

    @Test(arguments: Medium.allCases) func streamsInAndStoresOnlyWhatWasReadToItsEnd(medium: Medium) async throws {
        let (rig, gate, body) = (try await Rig(medium), FerryFaultyServer.Gate(), noise(1_000_000))
        rig.server.on("/", .reply(headers: anHour, body: .data(body)).after(bytes: 400_000, .wait(for: gate)))
        try await rig.session.stream(FerryRequest(url: rig.server.url())) { response in
            var (chunks, count) = (response.body.makeAsyncIterator(), 0)
            while count < 400_000 { count += try #require(try await chunks.next()).count }
        }
        #expect(try await !rig.holds())
        try await eventually { rig.directory.cacheFiles(in: "drafts").isEmpty }
        gate.open()
        #expect(try await rig.get().body == body)
        let hit = try await rig.get()
        #expect(hit.cacheVerdict == .hit && hit.body == body)
    }

    @Test func streamsOutAndOutlastsItsRemoval() async throws {
        let (rig, body) = (try await Rig(.disk), noise(2_000_000))
        rig.server.on("/", .reply(headers: anHour, body: .data(body)))
        try await rig.get()
        let chunks = try await rig.session.stream(FerryRequest(url: rig.server.url())) { response in
            #expect(response.cacheVerdict == .hit)
            try await rig.cache.removeAll()
            var chunks: [Data] = []
            for try await chunk in response.body { chunks.append(chunk) }
            return chunks
        }
        #expect(chunks.count > 3 && chunks.reduce(Data(), +) == body)
    }

    #if FERRY_ENGINE
        @Test(arguments: Medium.allCases, [100, 400_000])
        func aGzipStreamCutShortIsNotStored(medium: Medium, size: Int) async throws {
            let (rig, body) = (try await Rig(medium), noise(size))
            let whole = try await gzip(body)
            rig.server.on(
                "/", .reply(headers: compressed, body: .data(whole.dropLast(4))),
                .reply(headers: compressed, body: .data(whole), framing: .untilClose))
            #expect(await errorCode { try await rig.get() } == .decompressionFailed)
            #expect(try await !rig.holds())
            try await rig.get()
            let hit = try await rig.get()
            #expect(hit.cacheVerdict == .hit && hit.body == body)
        }

        @Test func aGzipStreamCutBeforeItsFirstByteIsNotStored() async throws {
            let rig = try await Rig()
            rig.server.on("/", .reply(headers: compressed, framing: .untilClose))
            try await rig.get()
            #expect(try await !rig.holds())
        }

        @Test func aBadStreamStoredByASessionThatDoesNotDecodeIsDroppedByOneThatDoes() async throws {
            let rig = try await Rig(.disk) { $0.headers["Accept-Encoding"] = "gzip" }
            rig.server.on("/", .reply(headers: compressed, body: .data(try await gzip(noise(100)).dropLast(4))))
            var configuration = rig.session.configuration
            configuration.decompressesResponses = false
            _ = try await FerrySession(configuration: configuration).data(from: rig.server.url())
            #expect(await errorCode { try await rig.get(policy: .returnCacheDataDontLoad) } == .decompressionFailed)
            #expect(try await !rig.holds())
        }

        @Test func storesEncodedBytesForRequestsThatAcceptThem() async throws {
            let rig = try await Rig()
            rig.server.on(
                "/", .reply(headers: compressed, body: .data(try await gzip(Data(count: 1 << 20)))), .reply("two"))
            try await rig.get()
            #expect(try await (1..<10_000).contains(rig.cache.storedBytes))
            #expect(try await rig.get("/", ["Range": "bytes=0-1"]).outcome == "miss two")
        }
    #endif

    @Test(arguments: Medium.allCases) func staysWithinItsCapacityByDroppingTheLeastUsed(medium: Medium) async throws {
        let rig = try await Rig(medium, capacity: 400_000)
        for number in 0...30 {
            rig.server.on("/\(number)", .reply(headers: anHour, body: .data(noise(30_000))))
            try await rig.get("/\(number)")
            #expect(try await rig.holds("/0"))
            #expect(try await (30_000...400_000).contains(rig.cache.storedBytes))
        }
        #expect(try await [rig.holds("/1"), rig.holds("/29"), rig.holds("/30")] == [false, true, true])
        #expect(try rig.directory.cacheFiles().reduce(0) { try $0 + Data(contentsOf: $1).count } <= 400_000)

        rig.server.on("/large", .reply(headers: anHour, body: .data(noise(100_001)), framing: .chunked))
        #expect(try await rig.get("/large").body.count == 100_001)
        #expect(try await !rig.holds("/large"))

        try await rig.cache.removeResponses(for: rig.server.url("/30"))
        #expect(try await [rig.holds("/29"), rig.holds("/30")] == [true, false])
        try await rig.cache.removeAll()
        #expect(try await rig.cache.storedBytes == 0)
        #expect(try await !rig.holds("/29"))
    }
}
