import FerryBytes
import FerryTestSupport
import Foundation
import Testing

@Suite struct BinaryStreamTests {
    private func written(order: FerryByteOrder = .bigEndian, _ body: (inout FerryByteWriter) async throws -> Void)
        async throws -> Data
    {
        var data = Data()
        var writer = FerryByteWriter(byteOrder: order) { data += $0 }
        try await body(&writer)
        try await writer.flush()
        return data
    }

    @Test(arguments: [(FerryByteOrder.bigEndian, ">"), (.littleEndian, "<")])
    func numbersAgreeWithPythonsStruct(order: FerryByteOrder, mark: String) async throws {
        let script =
            "import struct,sys; sys.stdout.buffer.write(struct.pack('\(mark)bHiQqfd', -2, 513, -70000, 2**64-2, -2**63, 1.5, -0.1))"
        let packed = try await ChildProcess.run("python3", ["-c", script]).checked().outputData
        let ours = try await written(order: order) {
            try await $0.write(Int8(-2))
            try await $0.write(UInt16(513))
            try await $0.write(Int32(-70000))
            try await $0.write(UInt64.max - 1)
            try await $0.write(Int64.min)
            try await $0.write(Float(1.5))
            try await $0.write(-0.1)
        }
        #expect(ours == packed)
        var reader = FerryByteReader(Pieces(packed), byteOrder: order)
        #expect(try await reader.read(Int8.self) == -2)
        #expect(try await reader.read(UInt16.self) == 513)
        #expect(try await reader.read(Int32.self) == -70000)
        #expect(try await reader.read(UInt64.self) == .max - 1)
        #expect(try await reader.read(Int64.self) == .min)
        #expect(try await reader.read(Float.self) == 1.5)
        #expect(try await reader.read(Double.self) == -0.1)
        #expect(try await reader.isAtEnd())
    }

    @Test(arguments: 0..<48) func framesSurviveAnyCutting(seed: Int) async throws {
        var generator = SeededGenerator(seed: UInt64(seed))
        let framing = FerryFraming(
            prefixWidth: seed % 8 + 1, byteOrder: seed / 8 % 2 == 0 ? .bigEndian : .littleEndian,
            lengthIncludesPrefix: seed % 3 == 0)
        let payloads = (0..<8).map { index in
            Data(
                (0..<Int.random(in: 0...index * 30, using: &generator)).map { _ in
                    UInt8.random(in: 0...255, using: &generator)
                })
        }
        let stream = try await written { for payload in payloads { try await $0.writeFrame(payload, framing) } }
        #expect(try stream == Data(payloads.flatMap { try framing.frame($0) }))
        let chunks = Pieces(cutting: stream, using: &generator)
        #expect(try await framing.frames(from: chunks).reduce(into: []) { $0.append($1) } == payloads)
        #expect(try await framing.frames(from: Pieces(stream)).reduce(into: []) { $0.append($1) } == payloads)
    }

    @Test func prefixesAreLaidOutAsStated() throws {
        #expect(try Array(FerryFraming().frame([7])) == [0, 0, 0, 1, 7])
        let framing = FerryFraming(prefixWidth: 3, byteOrder: .littleEndian, lengthIncludesPrefix: true)
        #expect(try Array(framing.frame([7])) == [4, 0, 0, 7])
    }

    @Test(.timeLimit(.minutes(1))) func aFrameIsGivenWithoutWaitingForTheNextByte() async throws {
        let (stream, feed) = AsyncStream<UInt8>.makeStream()
        for byte: UInt8 in [0, 0, 0, 2, 8, 9] { feed.yield(byte) }
        var reader = FerryByteReader(stream)
        #expect(try await reader.readFrame() == Data([8, 9]))
        feed.finish()
    }

    @Test(arguments: [
        ([0, 0], FerryFraming(), FerryByteError.Code.truncated),
        ([0, 0, 0, 3, 1], FerryFraming(), .truncated),
        ([0, 0, 0, 3], FerryFraming(maximumPayloadBytes: 2), .frameTooLong),
        ([UInt8](repeating: 255, count: 8), FerryFraming(prefixWidth: 8, maximumPayloadBytes: .max), .frameTooLong),
        (
            [127, 255, 255, 255, 255, 255, 255, 255], FerryFraming(prefixWidth: 8, maximumPayloadBytes: .max),
            .frameTooLong
        ),
        ([127, 0, 0, 0, 0, 0, 0, 0], FerryFraming(prefixWidth: 8, maximumPayloadBytes: .max), .truncated),
        ([0, 0, 0, 3], FerryFraming(lengthIncludesPrefix: true), .invalidLength),
        ([1], FerryFraming(prefixWidth: 9), .invalidLength),
    ])
    func badFramesAreRefused(bytes: [UInt8], framing: FerryFraming, code: FerryByteError.Code) async {
        var reader = FerryByteReader(Pieces([bytes]))
        let error = await #expect(throws: FerryByteError.self) { try await reader.readFrame(framing) }
        #expect(error?.code == code)
    }

    @Test func aPayloadMustFitItsPrefix() throws {
        let framing = FerryFraming(prefixWidth: 1, lengthIncludesPrefix: true)
        #expect(try framing.frame(Data(count: 254)).first == 255)
        #expect(#expect(throws: FerryByteError.self) { try framing.frame(Data(count: 255)) }?.code == .frameTooLong)
    }

    @Test func skippingCountsBytesAndTruncationSaysWhere() async throws {
        var reader = FerryByteReader(Pieces([Data(count: 100_000) + [1, 2, 3]]))
        try await reader.skip(count: 100_000)
        #expect(try await reader.read(count: 1) == Data([1]))
        let error = await #expect(throws: FerryByteError.self) { try await reader.read(UInt32.self) }
        #expect(error?.description == "The stream ends after 2 of 4 bytes (at byte 100001)")
        await #expect(throws: FerryByteError.self) { try await reader.read(count: -1) }
        await #expect(throws: FerryByteError.self) { try await reader.skip(count: .max) }
    }

    @Test func aWriterSendsNothingAfterItsSinkFails() async throws {
        var calls = 0
        var writer = FerryByteWriter { _ in
            calls += 1
            throw POSIXError(.EPIPE)
        }
        await #expect(throws: POSIXError.self) { try await writer.write(contentsOf: Data(count: 40_000)) }
        try await writer.write(UInt8(1))
        await #expect(throws: POSIXError.self) { try await writer.flush() }
        #expect(calls == 1)
    }
}
