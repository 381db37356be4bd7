import FerryCore
import FerryHTTP
import FerryTestSupport
import Testing

@Suite struct CodecPropertyTests {
    static var samples: [(input: [UInt8], role: HTTP1Decoder.Role)] {
        (RequestFramingTests.accepted.map(\.0) + RequestFramingTests.refused).map { (Array($0.utf8), .request) }
            + (ResponseFramingTests.accepted.map(\.0) + ResponseFramingTests.refused.map(\.0)).map {
                (Array($0.utf8), .response(to: .get))
            }
    }

    func cut(_ input: [UInt8], using random: inout SeededGenerator) -> [[UInt8]] {
        let cuts = (0..<Int.random(in: 1...8, using: &random)).map { _ in
            Int.random(in: 0...input.count, using: &random)
        }
        let edges = [0] + cuts.sorted() + [input.count]
        return zip(edges, edges.dropFirst()).map { Array(input[$0..<$1]) }
    }

    @Test func everySampleReadsTheSameByteByByte() {
        for (input, role) in Self.samples {
            #expect(Decoding(pieces: input.map { [$0] }, as: role) == Decoding(pieces: [input], as: role))
        }
    }

    @Test(arguments: 1...4 as ClosedRange<UInt64>)
    func damagedMessagesReadTheSameHoweverTheyAreCut(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        let samples = Self.samples
        let telling = Array("\r\n\r\n\0 \t:;,019af".utf8) + [0x7F, 0xFF]
        var wholeCount = 0
        for _ in 0..<1500 {
            var (input, role) = samples[Int.random(in: samples.indices, using: &random)]
            for _ in 0..<Int.random(in: 0...3, using: &random) where !input.isEmpty {
                let place = Int.random(in: input.indices, using: &random)
                if Bool.random(using: &random) { input.remove(at: place) }
                if Bool.random(using: &random) {
                    input.insert(telling[Int.random(in: telling.indices, using: &random)], at: place)
                }
            }
            let limit = Int.random(in: 0...300, using: &random)
            let whole = Decoding(pieces: [input], as: role, limit: limit)
            let pieces = cut(input, using: &random)
            #expect(Decoding(pieces: pieces, as: role, limit: limit) == whole, "\(pieces), limit \(limit)")
            if whole.code == nil { wholeCount += 1 }
        }
        #expect((100...1400).contains(wholeCount), "both good and bad messages were tried")
    }

    @Test(arguments: [true, false])
    func whatIsEncodedIsDecoded(isRequest: Bool) {
        var random = SeededGenerator(seed: 7)
        for _ in 0..<200 {
            let body = (0..<Int.random(in: 0...400, using: &random)).map { _ in
                UInt8.random(in: 0...255, using: &random)
            }
            let headers: FerryHeaders = ["X-\(random.next())": "é \(random.next())", "Transfer-Encoding": "chunked"]
            let trailers: FerryHeaders = ["Sum": "\(random.next())"]
            var encoder = HTTP1Encoder()
            if isRequest {
                encoder.writeRequestLine(method: .put, target: "/a?b")
            } else {
                encoder.writeStatusLine(201)
            }
            encoder.writeFields(headers)
            encoder.endLine()
            for chunk in cut(body, using: &random) where !chunk.isEmpty {
                encoder.writeChunkSize(chunk.count)
                chunk.withUnsafeBytes { encoder.write($0) }
                encoder.endLine()
            }
            encoder.writeChunkSize(0)
            encoder.writeFields(trailers)
            encoder.endLine()
            let decoding = Decoding(
                pieces: cut(encoder.bytes, using: &random), as: isRequest ? .request : .response(to: .put))
            #expect(
                decoding.heads.map(\.headers) == [headers] && decoding.body == body && decoding.trailers == trailers)
        }
    }

    @Test func aReasonPhraseCannotStartAnotherLine() {
        var encoder = HTTP1Encoder()
        encoder.writeStatusLine(FerryStatus(code: 200, reason: "a\r\nB: c"))
        #expect(String(decoding: encoder.bytes, as: UTF8.self) == "HTTP/1.1 200 a\u{FFFD}\u{FFFD}B: c\r\n")
    }
}
