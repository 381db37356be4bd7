import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct JSONConformanceTests {
    @Test(.enabled(if: PublicSuites.areAvailable, "FERRY_SUITES is not set"))
    func everyFileOfJSONTestSuiteGetsItsVerdict() async throws {
        let files = try PublicSuites.files(in: "json-test-suite/test_parsing")
        var accepted: [FerryJSONValue] = []
        for (name, url) in files {
            let data = try Data(contentsOf: url)
            let whole = await outcome { try FerryJSONValue(parsing: data) }
            #expect(whole.hasPrefix("error: ") == name.hasPrefix("n_"), "\(name): \(whole)")
            let cut = await outcome {
                try await FerryJSONDecoder().decode(FerryJSONValue.self, from: Pieces(data.map { [$0] }))
            }
            #expect(cut == whole, "\(name)")
            if name.hasPrefix("y_") { accepted.append([.string(url.path), .string(whole)]) }
        }
        #expect((accepted.count, files.count) == (95, 281))
        let script = """
            import json, sys
            for path, ours in json.load(sys.stdin):
                if json.loads(ours, object_pairs_hook=list) != json.load(open(path, 'rb'), object_pairs_hook=list): print(path)
            """
        let result = try await ChildProcess.run("python3", ["-c", script], input: FerryJSONEncoder().encode(accepted))
        #expect(try result.checked().output == "")
    }

    @Test func pythonReadsWhatIsWrittenAndWritesWhatIsRead() async throws {
        var generator = SeededGenerator(seed: 1)
        let values = (0..<300).map { _ in FerryJSONValue.random(using: &generator) }
        // Numbers and members go through Python as tagged lists, which keeps their digits, order and repeats.
        let script = """
            import json, sys
            number = lambda text: ['number', text]
            for line in sys.stdin.buffer:
                print(json.dumps(json.loads(line, parse_int=number, parse_float=number, object_pairs_hook=lambda pairs: ['object', pairs])))
            """
        func tagged(_ value: FerryJSONValue) -> FerryJSONValue {
            switch value {
            case .number(let number): ["number", .string(number.description)]
            case .array(let elements): .array(elements.map(tagged))
            case .object(let members): ["object", .array(members.map { [.string($0.key), tagged($0.value)] })]
            default: value
            }
        }
        let lines = try await FerryJSONEncoder().lines(from: Pieces(values)).reduce(Data(), +)
        let echoed = try await ChildProcess.run("python3", ["-c", script], input: lines).checked().outputData
        #expect(
            try await FerryJSONDecoder().lines(of: FerryJSONValue.self, from: Pieces([echoed])).all()
                == values.map(tagged))
    }

    @Test(arguments: 0..<60) func valuesSurviveWritingAndAnyCutting(seed: UInt64) async throws {
        var generator = SeededGenerator(seed: seed)
        let values = (0..<4).map { _ in FerryJSONValue.random(depth: 3, using: &generator) }
        let document: FerryJSONValue = [
            "before": .random(using: &generator), "a/b": [0, .array(values)], "after": .random(using: &generator),
        ]
        let text = Data(try encode(document) { if seed % 2 == 0 { $0.outputFormatting = .prettyPrinted } }.utf8)
        #expect(try FerryJSONValue(parsing: text) == document)
        let (decoder, chunks) = (FerryJSONDecoder(), Pieces(cutting: text, using: &generator))
        #expect(try await decoder.elements(of: FerryJSONValue.self, at: "/a~1b/1", from: chunks).all() == values)
        #expect(try await decoder.elements(of: FerryJSONValue.self, at: "/a~1b/1", from: Pieces(text)).all() == values)
    }

    @Test func everyCutInTwoGivesTheSameAndEveryPrefixIsTruncated() async throws {
        let bytes = Array(
            "\u{FEFF}{\"k\\u00e9\":1,\r\n\"a\":[-12.5e+3,\"é🚢\\ud83d\\udea2\\n\",true,null,{\"x\":[]},100]}".utf8)
        let expected = try FerryJSONValue(parsing: #"[-12.5e+3,"é🚢🚢\n",true,null,{"x":[]},100]"#).array
        for cut in 3..<bytes.count {
            func read(_ chunks: [ArraySlice<UInt8>]) async throws -> [FerryJSONValue] {
                try await FerryJSONDecoder().elements(of: FerryJSONValue.self, at: "/a", from: Pieces(chunks)).all()
            }
            #expect(try await read([bytes[..<1], bytes[1..<cut], bytes[cut...]]) == expected)
            #expect(await failure { try await read([bytes[..<cut]]) }?.code == .truncated)
        }
    }

    @Test(arguments: 0..<40) func damagedTextGivesTheSameErrorHoweverItIsRead(seed: UInt64) async throws {
        var generator = SeededGenerator(seed: seed)
        let document = FerryJSONValue.array((0..<3).map { _ in .random(depth: 2, using: &generator) })
        let clean = Array(try encode(document) { $0.outputFormatting = .prettyPrinted }.utf8)
        let noise = Array("\"\\,:[]{}0-.eux\r\n".utf8) + [0x80, 0xE2, 0xFF]
        for _ in 0..<15 {
            var bytes = clean
            bytes[Int.random(in: 1..<bytes.count, using: &generator)] = try #require(
                noise.randomElement(using: &generator))
            let whole = await outcome { try FerryJSONValue(parsing: bytes) }
            let chunks = Pieces(cutting: bytes, longest: 4, using: &generator)
            let streamed = await outcome {
                FerryJSONValue.array(try await FerryJSONDecoder().elements(of: FerryJSONValue.self, from: chunks).all())
            }
            #expect(streamed == whole)
        }
    }

    @Test func doublesAreRoundedAsTheStandardLibraryRoundsThem() throws {
        var generator = SeededGenerator(seed: 2)
        let texts = (0..<3000).map { _ in
            let digits = String(
                UInt64.random(in: 1...UInt64.max >> UInt64.random(in: 0...60, using: &generator), using: &generator))
            let whole = Int.random(in: 1...digits.count, using: &generator)
            return (Bool.random(using: &generator) ? "-" : "") + digits.prefix(whole)
                + (whole < digits.count ? "." : "") + digits.dropFirst(whole)
        }
        #expect(try decode([Double].self, "[\(texts.joined(separator: ","))]") == texts.map(Double.init))
    }
}
