import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite(.timeLimit(.minutes(1))) struct JSONStreamingTests {
    private let decoder = FerryJSONDecoder()

    private func elements(_ text: String, at pointer: String) async throws -> [FerryJSONValue] {
        try await decoder.elements(of: FerryJSONValue.self, at: pointer, from: Pieces(text.utf8)).all()
    }

    private func lines(_ text: String) async throws -> [FerryJSONValue] {
        try await decoder.lines(of: FerryJSONValue.self, from: Pieces(text.utf8)).all()
    }

    @Test(arguments: [#"[{"a":[1]}"#, #"["a""#, "[12,", "[[]", "[true,"], [String.Encoding.utf8, .utf16LittleEndian])
    func theFirstElementComesBeforeTheLastByte(start: String, encoding: String.Encoding) async throws {
        let (stream, feed) = AsyncStream<UInt8>.makeStream()
        for byte in try #require(("\u{FEFF}" + start).data(using: encoding)) { feed.yield(byte) }
        var iterator = decoder.elements(of: FerryJSONValue.self, from: stream).makeAsyncIterator()
        #expect(try await iterator.next()?.description == String(start.dropFirst().prefix { $0 != "," }))
        feed.finish()
        #expect(await failure { try await iterator.next() as Any }?.code == .truncated)
    }

    @Test func aShortFirstLineComesAtOnce() async throws {
        let (stream, feed) = AsyncStream<UInt8>.makeStream()
        for byte in "1\n".utf8 { feed.yield(byte) }
        #expect(try await decoder.lines(of: Int.self, from: stream).first { _ in true } == 1)
        feed.finish()
    }

    @Test func aNumberThatMayHaveBeenCutIsNeverGiven() async throws {
        var iterator = decoder.elements(of: Int.self, from: Pieces("[1,23".utf8)).makeAsyncIterator()
        #expect(try await iterator.next() == 1)
        for _ in 0..<2 { #expect(await failure { try await iterator.next() as Any }?.code == .truncated) }
    }

    @Test func pointersFollowRFC6901() async throws {
        let text = #"{"x":{"a":[0]},"":[1],"a/b":[2],"m~n":[3],"a":[4],"0":[[9],{"\u00e9":[5]}]}"#
        let tree = try FerryJSONValue(parsing: text)
        for (number, pointer) in ["/x/a", "/", "/a~1b", "/m~0n", "/a", "/0/1/é"].enumerated() {
            let expected = [FerryJSONValue.number(FerryJSONNumber(number))]
            #expect(try await elements(text, at: pointer) == expected)
            #expect(try tree.value(at: pointer) == .array(expected))
        }
        #expect(try tree.value(at: "/0/01") == nil)
        #expect(try tree.value(at: "/0/-1") == nil)
    }

    @Test(arguments: [
        ("", "Expected an array but found an object (line 1, column 1)"),
        (
            "/item",
            "The document has nothing at '/item'; the nearest object has 'n', 'items', 'items' (line 1, column 30)"
        ),
        ("/n/x", "The document has nothing at '/n/x'; the path ends at a number (line 1, column 6, at /n)"),
        ("/items", "A key on the path to the array appears twice (line 1, column 28, at /items)"),
        ("items", "'items' is not a JSON Pointer: write '/items' for a key, or '' for the root"),
        ("/~2", "'/~2' is not a JSON Pointer: within a key, write '~0' for '~' and '~1' for '/'"),
    ])
    func aWrongPointerIsExplained(pointer: String, expected: String) async {
        let text = #"{"n":1,"items":[1],"items":[]}"#
        #expect(await failure { try await elements(text, at: pointer) }?.description == expected)
    }

    @Test func whatFollowsTheArrayIsChecked() async {
        #expect(await failure { try await elements(#"{"a":[1],"b":[2,]}"#, at: "/a") }?.path == "/b/1")
    }

    @Test func anElementThatDoesNotFitCanBePassedOver() async throws {
        var iterator = decoder.elements(of: [Int].self, at: "/a", from: Pieces("{\"a\":[[1],\n [2,\"x\"],[3]]}".utf8))
            .makeAsyncIterator()
        #expect(try await iterator.next() == [1])
        let error = await failure { try await iterator.next() as Any }
        #expect(error?.description == "Expected a number but found a string (line 2, column 5, at /a/1/1)")
        #expect(try await iterator.next() == [3])
        #expect(try await iterator.next() == nil)
    }

    @Test func linesTakeBlankLinesAnyEndingAndNoLastNewline() async throws {
        #expect(try await lines("\u{FEFF}{\"a\":1} \r\n\r\n[\n2\n]\r\"x\"\n34") == [["a": 1], [2], "x", 34])
        #expect(try await lines("") == [])
        #expect(
            await failure { try await lines("1\n2 3\n") }?.description
                == "Expected the end of the line but found '3' (line 2, column 3)")
        #expect(await failure { try await lines("1\n{\"a\":") }?.code == .truncated)
    }

    @Test func theLimitAppliesToEachElementAndStopsAnEndlessOne() async throws {
        var decoder = FerryJSONDecoder()
        decoder.maximumValueBytes = 100
        let many = "[" + Array(repeating: "\"0123456789\"", count: 100).joined(separator: ",") + "]"
        #expect(try await decoder.elements(of: String.self, from: Pieces([Data(many.utf8)])).all().count == 100)
        #expect(await failure { try decoder.decode([String].self, from: Data(many.utf8)) }?.code == .limitExceeded)
        for start in ["[\"", "[1", "[[", "{\""] {
            let (stream, feed) = AsyncStream<[UInt8]>.makeStream()
            feed.yield(Array(start.utf8))
            for _ in 0..<20 { feed.yield(Array("1111111111".utf8)) }
            let pointer = start.hasPrefix("{") ? "/a" : ""
            #expect(
                await failure { try await decoder.elements(of: Int.self, at: pointer, from: stream).all() }?.code
                    == .limitExceeded)
            feed.finish()
        }
    }

    @Test(arguments: [#"{"a": [1], "LONG": 1}"#, #"{"b": "LONG", "a": [1]}"#, #"{"b": [LONG], "a": [1]}"#], [1, 1000])
    func aTokenBesideTheArrayHasTheLimitHoweverItIsCut(text: String, size: Int) async throws {
        var decoder = FerryJSONDecoder()
        decoder.maximumValueBytes = 40
        let bytes = Array(text.replacing("LONG", with: String(repeating: "1", count: 50)).utf8)
        let source = Pieces(stride(from: 0, to: bytes.count, by: size).map { Data(bytes[$0...].prefix(size)) })
        let error = await failure { try await decoder.elements(of: Int.self, at: "/a", from: source).all() }
        #expect(error?.code == .limitExceeded)
    }

    @Test func aDocumentLargerThanTheParsersStepIsWhole() throws {
        let long = String(repeating: "船abcdefghijklm", count: 80_000)
        #expect(try decode([String].self, " [\"\(long)\",\"\(long)\"] ") == [long, long])
    }

    @Test func theSourcesErrorAndCancellationPassThrough() async throws {
        let (stream, feed) = AsyncThrowingStream<Data, any Error>.makeStream()
        feed.yield(Data("[1,".utf8))
        feed.finish(throwing: POSIXError(.ECONNRESET))
        await #expect(throws: POSIXError.self) { try await decoder.elements(of: Int.self, from: stream).all() }
        let (silent, keeper) = AsyncStream<Data>.makeStream()
        let task = Task { try await decoder.lines(of: Int.self, from: silent).all() }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        keeper.finish()
    }

    @Test func aKeptDecoderOutlivesTheStream() async throws {
        struct Later: Decodable {
            let decoder: any Decoder
            init(from decoder: any Decoder) { self.decoder = decoder }
        }
        let kept = try await decoder.elements(of: Later.self, from: Pieces(#"[["a"],["b"]]"#.utf8)).all()
        #expect(try kept.map { try [String](from: $0.decoder) } == [["a"], ["b"]])
        var bytes = Array(#"["a","b"]"#.utf8)
        let whole = try decoder.decode(Later.self, from: bytes)
        bytes[2] = 0x78
        #expect(try [String](from: whole.decoder) == ["a", "b"])
        #expect(try whole.decoder.unkeyedContainer().count == 2)
    }

    @Test(
        arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian],
        ["", "\u{FEFF}"])
    func aMarkOrALabelNamesAUnicodeEncoding(encoding: String.Encoding, mark: String) async throws {
        let data = try #require((mark + "\"一é🚢\"\r\n").data(using: encoding))
        let labels: [String.Encoding: String] = [
            .utf16LittleEndian: "UTF-16", .utf16BigEndian: "utf-16be", .utf32LittleEndian: "utf-32le",
            .utf32BigEndian: "utf-32be",
        ]
        let label = mark.isEmpty ? labels[encoding] : "iso-8859-1"
        #expect(try decoder.decode(String.self, from: data, charset: label) == "一é🚢")
        #expect(try await decoder.decode(String.self, from: Pieces(data), charset: label) == "一é🚢")
        guard mark.isEmpty, encoding != .utf8 else { return }
        #expect(await failure { try FerryJSONValue(parsing: data) }?.message.contains("byte order mark") == true)
    }

    @Test func invalidBytesAreReplacedOnRequest() async throws {
        var decoder = FerryJSONDecoder()
        decoder.replacesInvalidBytes = true
        let data = "\"é".utf8 + [0xF0, 0x9F, 0x22]
        #expect(try decoder.decode(String.self, from: data) == "é\u{FFFD}")
        #expect(try await decoder.decode(String.self, from: Pieces(data)) == "é\u{FFFD}")
    }

    @Test(
        arguments: [
            ("ISO-8859-1", [0x80, 0x81, 0xE9], "€\u{81}é"), ("windows-1251", [0xC4, 0xE0], "Да"),
            ("Shift_JIS", [0x95, 0x5C], "表"),
        ] as [(String, [UInt8], String)])
    func aCharsetNamesALegacyEncoding(charset: String, bytes: [UInt8], expected: String) async throws {
        let data = [0x22] + bytes + [0x22]
        #expect(try decoder.decode(String.self, from: data, charset: charset) == expected)
        #expect(try await decoder.decode(String.self, from: Pieces(data), charset: charset) == expected)
        #expect(await failure { try decoder.decode(String.self, from: data) }?.code == .invalidEncoding)
    }

    @Test func badEncodingsAreNamed() async {
        let lone: [UInt8] = [0xFF, 0xFE, 0x22, 0, 0x61, 0, 0x00, 0xD8, 0x22, 0]
        #expect(
            await failure { try FerryJSONValue(parsing: lone) }?.description
                == "The text is not valid UTF-16LE (line 1, column 3)")
        #expect(
            await failure { try decoder.decode(Int.self, from: [0x31], charset: "utf-9//IGNORE") }?.code
                == .invalidEncoding)
    }
}
