import FerryPropertyList
import FerryTestSupport
import Foundation
import Testing

typealias List = FerryPropertyListValue

func parse(_ text: String) throws -> List { try List(parsing: Data(text.utf8)) }

func failure(sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any) -> FerryPropertyListError? {
    #expect(throws: FerryPropertyListError.self, sourceLocation: sourceLocation) { try body() }
}

/// A binary list of these objects, with one-byte references and the first as its root.
func binaryList(_ objects: [[UInt8]]) -> [UInt8] {
    var (bytes, table) = (Array("bplist00".utf8), [UInt8]())
    for object in objects {
        table += [UInt8(bytes.count >> 8), UInt8(bytes.count & 255)]
        bytes += object
    }
    let fields = [objects.count, 0, bytes.count].flatMap { withUnsafeBytes(of: $0.bigEndian, Array.init) }
    return bytes + table + [0, 0, 0, 0, 0, 0, 2, 1] + fields
}

extension List {
    /// A list that every format can hold exactly.
    static func random(depth: Int = 3, using generator: inout SeededGenerator) -> List {
        func number(_ range: Range<Int>) -> Int { Int.random(in: range, using: &generator) }
        func text() -> String {
            let parts = [
                "a", "some longer words", " ", "<", "&", "]]>", "\"", "\n", "\t", "é", "船", "🚢", "$date", "$dict",
            ]
            return (0..<number(0..<3)).map { _ in parts[number(parts.indices)] }.joined()
        }
        switch number(0..<(depth > 0 ? 11 : 7)) {
        case 0: return .bool(number(0..<2) == 0)
        case 1: return .integer([Int128(Int64.min), Int128(UInt64.max)][number(0..<2)] >> number(0..<65))
        case 2: return .real([0.1, 1, -2.5e-300, 1e21, .infinity, -.infinity][number(0..<6)])
        case 3: return .date(Date(timeIntervalSince1970: Double(number(-2_000_000_000..<4_000_000_000))))
        case 4: return .data(Data((0..<number(0..<120)).map { _ in UInt8(number(0..<256)) }))
        case 5, 6: return .string(text())
        case 7, 8:
            return .array(
                (0..<number(0..<(depth == 1 ? 20 : 4))).map { _ in random(depth: depth - 1, using: &generator) })
        default:
            var members = FerryMembers<List>()
            for _ in 0..<number(0..<5) { members[text()] = random(depth: depth - 1, using: &generator) }
            return .dictionary(members)
        }
    }
}
