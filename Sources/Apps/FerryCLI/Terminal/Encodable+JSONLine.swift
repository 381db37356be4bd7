import Ferry
import FoundationEssentials

extension Encodable {
    /// The value as `--json` prints it. Characters that could control a terminal are escaped, even if JSON allows them.
    func jsonLine() throws -> String {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        let line = String(decoding: try encoder.encode(self), as: UTF8.self)
        guard line.utf8.contains(where: { $0 >= 0x7F }) else { return line }
        return line.unicodeScalars.map { scalar in
            let text = String(scalar)
            return text.printable == text ? text : "\\u" + String(0x10000 + scalar.value, radix: 16).dropFirst()
        }.joined()
    }
}
