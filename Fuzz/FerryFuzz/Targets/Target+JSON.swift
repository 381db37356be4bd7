import FerryJSON
import FoundationEssentials

extension Target {
    static let json = Target(
        name: "json",
        texts: [
            #"{"a": [1, -2.5e+3, true, null, {"b": "\u00e9\ud83d\ude00\n"}], "é": {}}"#, "[1]\n\n{\"a\": 2}\r\n\"x\"\n",
            #"[{"whole_number": 1e2, "real": 0.1, "exact": 1.5, "at": "2026-03-01T12:00:00.5+01:00", "data": "AA==", "#
                + #""map": {"1": 2}, "list": [{"small": 255}]}]"#,
        ],
        binaries: { [[0xFF, 0xFE] + "[\"a\", 1]".utf8.flatMap { [$0, 0] }, "[1]".utf8.flatMap { [0, 0, 0, $0] }] },
        words: #"true false null \u \ud800 \udc00 \" "a": e-400 E999 18446744073709551616 9223372036854775808 -0 0.0"#,
        check: { input in
            var decoder = FerryJSONDecoder()
            if input.count % 7 == 0 { decoder.maximumValueBytes = 40 }
            decoder.replacesInvalidBytes = input.count % 5 == 0
            let charset: String? = input.count % 11 == 0 ? "windows-1252" : nil
            let whole: FerryJSONValue? = try? decoder.decode(FerryJSONValue.self, from: input, charset: charset)
            try wait { [decoder] in
                let cut: FerryJSONValue? = try? await decoder.decode(
                    FerryJSONValue.self, from: Chunks(input.pieces), charset: charset)
                expectEqual(cut, whole, "cuts change no document")
                await checkStreams(input, whole: whole, decoder: decoder, charset: charset)
            }
            guard let whole else { return }
            expectEqual(try? FerryJSONValue(parsing: whole.description), whole, "what is printed can be read")
            if let number = whole.number {
                use(number.integer(Int8.self), number.integer(UInt128.self), number.decimal)
            }
            (decoder.keyDecodingStrategy, decoder.dateDecodingStrategy) = (.convertFromSnakeCase, .iso8601)
            do { use(try decoder.decode([Model].self, from: input)) } catch { use("\(error)") }
        })

    private static func checkStreams(
        _ input: [UInt8], whole: FerryJSONValue?, decoder: FerryJSONDecoder, charset: String?
    ) async {
        var results: [[FerryJSONValue]?] = []
        let pointer: String = input.contains(UInt8(ascii: "a")) ? "/a" : ""
        for source in [Chunks([input]), Chunks(input.pieces)] {
            results.append(
                await all(decoder.elements(of: FerryJSONValue.self, at: pointer, from: source, charset: charset)))
            results.append(await all(decoder.lines(of: FerryJSONValue.self, from: source, charset: charset)))
        }
        expectEqual(results[0], results[2], "cuts change no element")
        expectEqual(results[1], results[3], "cuts change no line")
        if pointer.isEmpty, let array = whole?.array { expectEqual(results[0], array, "the elements are the array's") }
    }

    private static func all(_ values: FerryJSONDecoder.Values<FerryJSONValue, Chunks>) async -> [FerryJSONValue]? {
        var all: [FerryJSONValue] = []
        do { for try await value in values { all.append(value) } } catch { return nil }
        return all
    }
}

private struct Model: Decodable {
    let wholeNumber: Int64?
    let small: UInt8?
    let real: Float?
    let exact: Decimal?
    let at: Date?
    let data: Data?
    let map: [Int: Double]?
    let list: [Model]?
}
