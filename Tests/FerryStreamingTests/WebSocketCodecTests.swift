import Ferry
import FerryTestSupport
import Foundation
import Testing

@Suite struct WebSocketCodecTests {
    struct Outcome: Equatable {
        var events: [WebSocketDecoder.Event] = []
        var violation: Int?
    }

    func decode(_ chunks: [[UInt8]], limit: Int = 1 << 20, compressed: Bool = false) -> Outcome {
        var decoder = WebSocketDecoder(maximumMessageBytes: limit, acceptsCompression: compressed)
        var outcome = Outcome()
        do {
            for chunk in chunks {
                try chunk.withUnsafeBytes { bytes in
                    var input = bytes
                    while let event = try decoder.next(from: &input) { outcome.events.append(event) }
                }
            }
        } catch {
            outcome.violation = (error as? WebSocketDecoder.Violation)?.code.rawValue
        }
        return outcome
    }

    /// Messages in random fragments, with pings among them.
    func conversation(using generator: inout SeededGenerator) -> (bytes: [UInt8], events: [WebSocketDecoder.Event]) {
        var (bytes, events) = ([UInt8](), [WebSocketDecoder.Event]())
        for _ in 0..<3 {
            let text = String(repeating: "aé🚢", count: [0, 1, 2, 18].randomElement(using: &generator) ?? 0)
            let isText = Bool.random(using: &generator)
            var (rest, opcode) = (Array(text.utf8)[...], UInt8(isText ? 1 : 2))
            while Bool.random(using: &generator) {
                let part = rest.prefix(Int.random(in: 0...5, using: &generator))
                bytes += frame(opcode, part) + frame(0x89, part)
                events.append(.ping(Data(part)))
                (rest, opcode) = (rest.dropFirst(part.count), 0)
            }
            bytes += frame(0x80 | opcode, rest)
            events.append(.message(isText ? .text(text) : .binary(Data(text.utf8))))
        }
        return (bytes + frame(0x88, [0x0F, 0xA0, 0x78]), events + [.close(.init(code: 4000, reason: "x"))])
    }

    @Test(arguments: 0..<20 as Range<UInt64>) func readsAConversationHoweverItIsCut(seed: UInt64) {
        var generator = SeededGenerator(seed: seed)
        let (bytes, events) = conversation(using: &generator)
        #expect(cuttings(of: bytes, using: &generator).allSatisfy { decode($0) == Outcome(events: events) })
    }

    @Test(arguments: 0..<20 as Range<UInt64>) func damagedInputGivesOneOutcomeHoweverItIsCut(seed: UInt64) {
        var generator = SeededGenerator(seed: seed)
        var bytes = conversation(using: &generator).bytes
        for _ in 0..<2 {
            bytes[.random(in: bytes.indices, using: &generator)] = .random(in: 0...255, using: &generator)
        }
        let whole = decode([bytes])
        #expect(cuttings(of: bytes, using: &generator).allSatisfy { decode($0) == whole })
    }

    @Test func everySetOfCutsGivesTheSameEvents() {
        let bytes = frame(0x01, [0xC3]) + frame(0x8A, [7]) + frame(0x80, [0xA9]) + frame(0x88)
        let expected = Outcome(events: [.pong(Data([7])), .message(.text("é")), .close(.init(code: .noStatus))])
        for cuts in 0..<1 << bytes.count {
            var chunks: [[UInt8]] = [[]]
            for (index, byte) in bytes.enumerated() {
                if cuts >> index & 1 == 1 { chunks.append([byte]) } else { chunks[chunks.count - 1].append(byte) }
            }
            #expect(decode(chunks) == expected)
        }
    }

    static let violations: [([UInt8], Int)] = [
        ([0xC1, 0], 1002), ([0xA1, 0], 1002), ([0x91, 0], 1002), ([0x83, 0], 1002), ([0x8B, 0], 1002),
        ([0x81, 0x80], 1002), ([0x09, 0], 1002), ([0x89, 126, 0, 126], 1002), ([0x80, 0], 1002),
        ([0x01, 0, 0x81, 0], 1002), ([0x82, 126, 0, 125], 1002), ([0x82, 127, 0, 0, 0, 0, 0, 0, 255, 255], 1002),
        ([0x82, 127, 128, 0, 0, 0, 0, 0, 0, 0], 1002), ([0x88, 1, 3], 1002), ([0x88, 2, 3, 0xE7], 1002),
        ([0x88, 2, 3, 0xED], 1002), ([0x88, 2, 3, 0xEE], 1002), ([0x88, 2, 0x13, 0x88], 1002),
        ([0x88, 3, 3, 0xE8, 0xFF], 1007), ([0x81, 1, 0xC3], 1007), ([0x81, 2, 0xC0, 0x80], 1007),
        ([0x81, 3, 0xED, 0xA0, 0x80], 1007), ([0x82, 5], 1009), ([0x02, 3, 1, 2, 3, 0x80, 2], 1009),
        ([0x82, 127, 127, 255, 255, 255, 255, 255, 255, 255], 1009),
    ]

    @Test(arguments: violations) func refusesWhatBreaksTheProtocol(bytes: [UInt8], code: Int) {
        #expect(decode([bytes], limit: 4) == Outcome(violation: code))
    }

    @Test(arguments: [0, 125, 126, 65535, 65536]) func readsEachFormOfLengthUpToTheLimit(length: Int) {
        let payload = [UInt8](repeating: 9, count: length)
        #expect(decode([frame(0x82, payload)], limit: length).events == [.message(.binary(Data(payload)))])
    }

    @Test func agreesWithTheExamplesOfRFC6455() {
        let masked = WebSocketFrame(.text, Data("Hello".utf8)).encoded(maskedWith: 0x37FA_213D)
        #expect(Array(masked) == [0x81, 0x85, 0x37, 0xFA, 0x21, 0x3D, 0x7F, 0x9F, 0x4D, 0x51, 0x58])
        #expect(WebSocketHandshake.proof(for: "dGhlIHNhbXBsZSBub25jZQ==") == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
    }

    static let hello: [UInt8] = [0xF2, 0x48, 0xCD, 0xC9, 0xC9, 7, 0]
    static let helloAgain: [UInt8] = [0xF2, 0, 0x11, 0, 0]

    /// The payloads are those of RFC 7692 7.2.3, and a final block without the byte after it, as some servers send.
    @Test(arguments: [
        hello, [0, 5, 0, 0xFA, 0xFF, 0x48, 0x65, 0x6C, 0x6C, 0x6F, 0], [0xF3, 0x48, 0xCD, 0xC9, 0xC9, 7, 0, 0],
        [0xF2, 0x48, 5, 0, 0, 0, 0xFF, 0xFF, 0xCA, 0xC9, 0xC9, 7, 0], [0xF3, 0x48, 0xCD, 0xC9, 0xC9, 7, 0],
    ])
    func inflatesAMessageAndOneThatRefersToIt(payload: [UInt8]) {
        var bytes = frame(0x41, payload.prefix(3)) + frame(0x89) + frame(0x80, payload.dropFirst(3))
        bytes += frame(0x81, [0x61]) + frame(0xC1, [0]) + frame(0xC1) + frame(0xC1, Self.helloAgain)
        let texts = ["Hello", "a", "", "", "Hello"].map { WebSocketDecoder.Event.message(.text($0)) }
        var generator = SeededGenerator(seed: 1)
        for chunks in cuttings(of: bytes, using: &generator) {
            #expect(decode(chunks, limit: 5, compressed: true) == Outcome(events: [.ping(Data())] + texts))
        }
    }

    @Test func refusesCompressedMessagesThatAreWrong() {
        #expect(decode([frame(0xC1, Self.hello)], limit: 4, compressed: true) == Outcome(violation: 1009))
        for damaged in [Array(Self.hello.prefix(4)), Self.helloAgain, [7]] {
            #expect(decode([frame(0xC1, damaged)], compressed: true) == Outcome(violation: 1007))
        }
        for misplaced in [frame(0xC9), frame(0x01) + frame(0xC0, Self.hello), frame(0xE1, Self.hello)] {
            #expect(decode([misplaced], compressed: true) == Outcome(violation: 1002))
        }
    }
}
