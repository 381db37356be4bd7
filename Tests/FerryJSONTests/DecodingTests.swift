import FerryJSON
import FerryTestSupport
import Foundation
import Testing

struct Order: Codable, Equatable {
    enum State: String, Codable { case open, sent }
    enum Payment: Codable, Equatable {
        case cash
        case card(lastDigits: Int)
    }

    var orderId = UInt64.max
    var wideValue = Int128.min
    var smallOnes: [Int8] = [-128, 127]
    var weight: Float = 0.1
    var total = Decimal(sign: .minus, exponent: -2, significand: 1999)
    var note: String?
    var gaps: [Int?] = [1, nil]
    var state = State.sent
    var payments: [Payment] = [.cash, .card(lastDigits: 7)]
    var link = URL(string: "https://example.com/a?b=c")
    var blob = Data([0, 255])
    var placedAt = Date(timeIntervalSince1970: 1_700_000_000)
    var labels = ["snake_key": true, "camelKey": false]
    var byNumber = [3: 0.5]
}

@Suite struct JSONDecodingTests {
    @Test(arguments: [false, true]) func foundationAndFerryReadEachOthersText(isSnake: Bool) throws {
        let (theirEncoder, theirDecoder) = (JSONEncoder(), JSONDecoder())
        if isSnake {
            (theirEncoder.keyEncodingStrategy, theirEncoder.dateEncodingStrategy) = (.convertToSnakeCase, .iso8601)
            (theirDecoder.keyDecodingStrategy, theirDecoder.dateDecodingStrategy) = (.convertFromSnakeCase, .iso8601)
        }
        let theirs = String(decoding: try theirEncoder.encode(Order()), as: UTF8.self)
        let ours = try encode(Order()) {
            if isSnake { ($0.keyEncodingStrategy, $0.dateEncodingStrategy) = (.convertToSnakeCase, .iso8601) }
        }
        #expect(try theirDecoder.decode(Order.self, from: Data(ours.utf8)) == Order())
        #expect(
            try decode(Order.self, theirs) {
                if isSnake { ($0.keyDecodingStrategy, $0.dateDecodingStrategy) = (.convertFromSnakeCase, .iso8601) }
            } == Order())
    }

    /// Has one key, of any name.
    private struct OneKey: Codable {
        struct Key: CodingKey {
            let stringValue: String
            var intValue: Int? { nil }
            init(stringValue: String) { self.stringValue = stringValue }
            init?(intValue: Int) { nil }
        }

        let name: String

        init(name: String) { self.name = name }

        init(from decoder: any Decoder) throws {
            let container = try decoder.container(keyedBy: Key.self)
            let key = try #require(container.allKeys.first)
            #expect(container.contains(key))
            name = key.stringValue
        }

        func encode(to encoder: any Encoder) throws {
            var container = encoder.container(keyedBy: Key.self)
            try container.encode(0, forKey: Key(stringValue: name))
        }
    }

    @Test(arguments: [
        "", "_", "a", "a_b", "_a_b_", "A_BC", "a__b", "image_2x", "line_1", "myURL", "myURLValue", "aB", "x1Y",
        "_privateName", "isA",
    ])
    func snakeCaseAgreesWithFoundation(key: String) throws {
        let (theirEncoder, theirDecoder) = (JSONEncoder(), JSONDecoder())
        (theirEncoder.keyEncodingStrategy, theirDecoder.keyDecodingStrategy) = (
            .convertToSnakeCase, .convertFromSnakeCase
        )
        let text = "{\"\(key)\":0}"
        let expected = try theirDecoder.decode(OneKey.self, from: Data(text.utf8)).name
        #expect(try decode(OneKey.self, text) { $0.keyDecodingStrategy = .convertFromSnakeCase }.name == expected)
        let written = String(decoding: try theirEncoder.encode(OneKey(name: expected)), as: UTF8.self)
        #expect(try encode(OneKey(name: expected)) { $0.keyEncodingStrategy = .convertToSnakeCase } == written)
    }

    @Test(arguments: [0, 20, 100], ["id", #"i\u0064"#]) func theLastOfRepeatedKeysCounts(padding: Int, again: String)
        throws
    {
        struct Record: Decodable { let id: Int }
        let text = #"{"id":1,"# + (0..<padding).map { "\"k\($0)\":[0]," }.joined() + #""\#(again)":2,"ID":3}"#
        #expect(try decode(Record.self, text).id == 2)
        #expect(try decode(Record.self, text) { $0.keyDecodingStrategy = .custom { $0.lowercased() } }.id == 3)
        #expect(try FerryJSONValue(parsing: text)["id"] == 2)
        #expect(try FerryJSONValue(parsing: text).object?.count == padding + 3)
    }

    @Test func membersKeepTheirOrderThroughChanges() {
        var members = FerryMembers<Int>()
        for number in 0..<40 { members["k\(number)"] = number }
        (members["k1"], members["k0"], members["é"], members["e\u{301}"]) = (-1, nil, 1, 2)
        #expect(members.map(\.value) == [-1] + Array(2..<40) + [1, 2])
        #expect((members["k39"], members["k0"], members["é"]) == (39, nil, 1))
    }

    @Test func numbersAreExactOrRefused() async throws {
        #expect(
            try decode(
                [Int64].self, "[1.0,1e2,-0,1200e-2,9007199254740993.0,-9223372036854775808,0e99999999999999999999]")
                == [1, 100, 0, 12, 9_007_199_254_740_993, .min, 0])
        for text in ["1.5", "9223372036854775808", "1e19", "1e99999999999999999999", "1.0000000000000000001"] {
            #expect(await failure { try decode(Int64.self, text) }?.message == "The number does not fit in Int64")
        }
        #expect(await failure { try decode(UInt8.self, "-1") }?.code == .mismatch)
        #expect(await failure { try decode(Double.self, "1e999") }?.code == .mismatch)
        #expect(await failure { try decode(Decimal.self, "1e99999999999999999999") }?.code == .mismatch)
        #expect(
            try decode(Decimal.self, "-1234567890.12345678901234567890").description
                == "-1234567890.1234567890123456789")
        #expect(try decode(Decimal.self, "1e127").description == "1" + String(repeating: "0", count: 127))
        #expect(try decode(Double.self, "-0").sign == .minus)
        #expect(["", " 1", "1 ", "+1", "01", "1.", "\"1\""].compactMap { FerryJSONNumber($0) } == [])
    }

    @Test func treesPassThroughOtherCodersAndTheirOwnTypes() throws {
        let tree: FerryJSONValue = ["a": [1, 2.5, "x", true, .null], "b": [:]]
        #expect(try JSONDecoder().decode(FerryJSONValue.self, from: JSONEncoder().encode(tree)) == tree)
        #expect(try FerryJSONDecoder().decode(Order.self, from: FerryJSONEncoder().tree(for: Order())) == Order())
        let text = #"{"k":{"z":1.10,"a":123456789012345678901234567890}}"#
        #expect(try encode(decode([String: FerryJSONValue?].self, text)) == text)
    }

    @Test(
        arguments: [
            ("1970-01-01T00:00:00Z", 0), ("2024-02-29t12:00:00.25z", 1_709_208_000.25),
            ("2000-01-01 01:30:00+01:30", 946_684_800),
            ("1969-12-31T19:00:00-0500", 0), ("0001-01-01T00:00:00Z", -62_135_596_800), ("2023-02-29T00:00:00Z", nil),
            ("2023-01-01T00:00:00", nil), ("2023-01-01T00:00:00Zx", nil), ("2023-13-01T00:00:00Z", nil),
        ] as [(String, Double?)])
    func iso8601IsRFC3339(text: String, seconds: Double?) {
        #expect(
            (try? decode(Date.self, "\"\(text)\"") { $0.dateDecodingStrategy = .iso8601 })?.timeIntervalSince1970
                == seconds)
    }

    @Test func datesAreWrittenAsFoundationWritesThemAndReadBack() throws {
        var generator = SeededGenerator(seed: 3)
        let dates = (0..<300).map { _ in
            Date(timeIntervalSince1970: Double(Int.random(in: -11_000_000_000...250_000_000_000, using: &generator)))
        }
        let text = try encode(dates) { $0.dateEncodingStrategy = .iso8601 }
        #expect(try decode([String].self, text) == dates.map { $0.ISO8601Format() })
        #expect(try decode([Date].self, text) { $0.dateDecodingStrategy = .iso8601 } == dates)
    }

    @Test func theOtherDateStrategiesRoundTrip() throws {
        let (date, day) = (Date(timeIntervalSince1970: 86_400), Date.ISO8601FormatStyle().year().month().day())
        let cases: [(FerryJSONEncoder.DateEncodingStrategy, FerryJSONDecoder.DateDecodingStrategy, String)] = [
            (.secondsSince1970, .secondsSince1970, "86400"),
            (.millisecondsSince1970, .millisecondsSince1970, "86400000"),
            (.formatted(day), .formatted(day), "\"1970-01-02\""),
            (
                .custom { try [$0.timeIntervalSince1970].encode(to: $1) },
                .custom { Date(timeIntervalSince1970: try [Double](from: $0)[0]) }, "[86400]"
            ),
        ]
        for (writing, reading, text) in cases {
            #expect(try encode(date) { $0.dateEncodingStrategy = writing } == text)
            #expect(try decode(Date.self, text) { $0.dateDecodingStrategy = reading } == date)
        }
    }
}
