import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct JSONWritingTests {
    @Test func textIsLaidOutAsAsked() throws {
        let tree: FerryJSONValue = ["b": [1, [], [:]], "a": "\u{1B}\u{9B}\"é/"]
        #expect(try encode(tree) == #"{"b":[1,[],{}],"a":"\u001b\u009b\"é/"}"#)
        let pretty = "{\n  \"a\": \"\\u001b\\u009b\\\"é/\",\n  \"b\": [\n    1,\n    [],\n    {}\n  ]\n}"
        #expect(try encode(tree) { $0.outputFormatting = [.prettyPrinted, .sortedKeys] } == pretty)
        #expect(try encode(["c": 1.0, "a": 1e100, "b": 0.1]) == #"{"a":1e+100,"b":0.1,"c":1}"#)
    }

    @Test func nestedContainersMayBeFilledInAnyOrder() throws {
        struct Interleaved: Encodable {
            enum Key: CodingKey { case list, inner, x, y }

            func encode(to encoder: any Encoder) throws {
                var root = encoder.container(keyedBy: Key.self)
                var list = root.nestedUnkeyedContainer(forKey: .list)
                var inner = root.nestedContainer(keyedBy: Key.self, forKey: .inner)
                let late = list.superEncoder()
                try inner.encode(1, forKey: .x)
                try list.encodeNil()
                try "first".encode(to: late)
                var again = root.nestedContainer(keyedBy: Key.self, forKey: .inner)
                try again.encode(UInt128.max, forKey: .y)
                try true.encode(to: root.superEncoder())
            }
        }
        #expect(
            try encode(Interleaved()) == #"{"list":["first",null],"inner":{"x":1,"y":\#(UInt128.max)},"super":true}"#)
    }

    @Test func whatJSONCannotHoldIsRefusedWithItsPath() async {
        #expect(
            await failure { try encode(["a": [0, Double.nan]]) }?.description == "JSON has no NaN or infinity (at /a/1)"
        )
        #expect(
            await failure {
                try encode([Date(timeIntervalSince1970: .infinity)]) { $0.dateEncodingStrategy = .iso8601 }
            }?.path == "/0")
        struct Endless: Encodable {
            func encode(to encoder: any Encoder) throws { try [self].encode(to: encoder) }
        }
        #expect(await failure { try encode(Endless()) }?.code == .limitExceeded)
    }

    @Test func theWriterSendsBoundedChunksAsItGoes() async throws {
        var chunks: [Data] = []
        var writer = FerryJSONWriter { chunks.append($0) }
        let rows = (0..<1000).map { String(repeating: "x", count: 100) + "\($0)" }
        try await writer.beginObject()
        try await writer.write(key: "rows")
        try await writer.beginArray()
        for row in rows { try await writer.write(row) }
        try await writer.end()
        #expect(chunks.count == 3)
        try await writer.write(key: "again")
        try await writer.write(rows)
        try await writer.finish()
        #expect(chunks.allSatisfy { $0.count < 33 << 10 })
        #expect(
            try JSONDecoder().decode([String: [String]].self, from: Data(chunks.joined())) == [
                "rows": rows, "again": rows,
            ])
    }

    @Test func aCallOutOfOrderThrowsAndWritesNothing() async throws {
        var text = Data()
        var writer = FerryJSONWriter { text += $0 }
        #expect(await failure { try await writer.end() }?.code == .unrepresentable)
        #expect(await failure { try await writer.write(key: "a") }?.code == .unrepresentable)
        try await writer.beginObject()
        #expect(await failure { try await writer.write([1]) }?.code == .unrepresentable)
        try await writer.write(key: "a")
        #expect(await failure { try await writer.finish() }?.code == .unrepresentable)
        #expect(await failure { try await writer.write([1, Double.infinity]) }?.code == .unrepresentable)
        try await writer.write(1)
        try await writer.end()
        try await writer.write("second line")
        try await writer.finish()
        #expect(String(decoding: text, as: UTF8.self) == "{\"a\":1}\n\"second line\"\n")
    }

    @Test func sequencesBecomeArraysOrLines() async throws {
        func texts(_ chunks: FerryJSONEncoder.Chunks<Pieces<Int>>) async throws -> [String] {
            try await chunks.all().map { String(decoding: $0, as: UTF8.self) }
        }
        let encoder = FerryJSONEncoder()
        #expect(try await texts(encoder.array(from: Pieces([1, 2]))) == ["[1", ",2", "]"])
        #expect(try await texts(encoder.array(from: Pieces([]))) == ["[]"])
        #expect(try await texts(encoder.lines(from: Pieces([1, 2]))) == ["1\n", "2\n"])
    }
}
