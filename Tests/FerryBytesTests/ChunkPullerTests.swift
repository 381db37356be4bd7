import FerryBytes
import FerryTestSupport
import Foundation
import Testing

@Suite struct ChunkPullerTests {
    private func runs(of puller: ChunkPuller, limit: Int = 100, pauses: String = "") async throws -> [String] {
        var runs: [String] = []
        var buffer: [UInt8] = []
        while try await puller.append(to: &buffer, upTo: limit, pausingAfter: ByteSet(pauses.utf8)) {
            runs.append(String(decoding: buffer, as: UTF8.self))
            buffer = []
        }
        return runs
    }

    @Test func singleBytesAreGatheredUpToAPauseOrTheLimit() async throws {
        let puller = ChunkPuller(Pieces("<a><long>tail".utf8))
        #expect(try await runs(of: puller, limit: 4, pauses: ">") == ["<a>", "<lon", "g>", "tail"])
    }

    @Test func largeChunksAreSplitAndEmptyOnesSkipped() async throws {
        let chunks = [Data(), Data("xabcde".utf8).dropFirst(), Data(), Data("f".utf8)]
        #expect(try await runs(of: ChunkPuller(Pieces(chunks)), limit: 2) == ["ab", "cd", "e", "f"])
    }

    @Test func nothingIsAwaitedBeyondAPause() async throws {
        let (stream, feed) = AsyncStream<UInt8>.makeStream()
        for byte in "<a>".utf8 { feed.yield(byte) }
        var buffer: [UInt8] = []
        #expect(try await ChunkPuller(stream).append(to: &buffer, pausingAfter: ByteSet(">".utf8)))
        #expect(buffer == Array("<a>".utf8))
        feed.finish()
    }

    @Test func cancellationIsNotTakenForTheEnd() async throws {
        let (stream, feed) = AsyncStream<[UInt8]>.makeStream()
        let task = Task { try await runs(of: ChunkPuller(stream)) }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        feed.finish()
    }

    @Test func byteSetHoldsExactlyItsMembers() {
        let members: [UInt8] = [0, 63, 64, 127, 128, 255]
        #expect((0...255).filter(ByteSet(members).contains) == members)
    }
}
