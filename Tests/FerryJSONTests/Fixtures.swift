import FerryJSON
import FerryTestSupport
import Foundation
import Testing

extension AsyncSequence {
    func all() async throws -> [Element] {
        var elements: [Element] = []
        for try await element in self { elements.append(element) }
        return elements
    }
}

func decode<Value: Decodable>(
    _ type: Value.Type, _ text: String, _ configure: (inout FerryJSONDecoder) -> Void = { _ in }
) throws -> Value {
    var decoder = FerryJSONDecoder()
    configure(&decoder)
    return try decoder.decode(type, from: Data(text.utf8))
}

func encode(_ value: some Encodable, _ configure: (inout FerryJSONEncoder) -> Void = { _ in }) throws -> String {
    var encoder = FerryJSONEncoder()
    configure(&encoder)
    return String(decoding: try encoder.encode(value), as: UTF8.self)
}

func failure(sourceLocation: SourceLocation = #_sourceLocation, _ body: () async throws -> Any) async -> FerryJSONError?
{
    await #expect(throws: FerryJSONError.self, sourceLocation: sourceLocation) { try await body() }
}

/// The result or the whole error as text, for comparing ways of reading the same bytes.
func outcome(_ body: () async throws -> Any) async -> String {
    do { return "\(try await body())" } catch { return "error: \(error)" }
}

extension FerryJSONValue {
    static func random(depth: Int = 4, using generator: inout SeededGenerator) -> FerryJSONValue {
        func pick(_ choices: [String], times: ClosedRange<Int> = 1...1) -> String {
            (0..<Int.random(in: times, using: &generator)).map { _ in
                choices[Int.random(in: choices.indices, using: &generator)]
            }.joined()
        }
        func text() -> String {
            pick(
                [
                    "a", "plain words", "\"", "\\", "/", "~", "\n", "\0", "\u{7F}", "\u{85}", "é", "e\u{301}", "船", "🚢",
                    "]", "}",
                ], times: 0...6)
        }
        let count = Int.random(in: 0...4, using: &generator)
        switch Int.random(in: 0..<(depth > 0 ? 9 : 5), using: &generator) {
        case 0: return count == 0 ? .null : .bool(count > 2)
        case 1, 2:
            let digits = pick(["", "-"]) + pick(["0", "7", "120", "12345678901234567890123"])
            return FerryJSONNumber(
                digits + pick(["", "", ".5", ".000", ".1234567890123456789"]) + pick(["", "", "e3", "E-12", "e+0"])
            )
            .map(Self.number) ?? "not a number"
        case 3, 4: return .string(text())
        case 5, 6: return .array((0..<count).map { _ in random(depth: depth - 1, using: &generator) })
        default:
            return .object(FerryMembers((0..<count).map { _ in (text(), random(depth: depth - 1, using: &generator)) }))
        }
    }
}
