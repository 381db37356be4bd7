import FerryCommandLine
import FoundationEssentials

/// Prints one result per line, as human-readable text or as JSON.
struct Listing {
    static let flags = FlagGroup("Output", [.json])

    private let isJSON: Bool

    init(_ arguments: Arguments) { isJSON = arguments[.json] }

    /// - Parameter text: It must be safe for a terminal.
    func print(_ value: some Encodable, as text: @autoclosure () -> String) throws {
        try Output.standard.writeLine(isJSON ? jsonLine(value) : text())
    }
}

/// Encodes a value as one line of JSON, escaping characters that could control a terminal.
func jsonLine(_ value: some Encodable) throws -> String {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    return String(decoding: try encoder.encode(value), as: UTF8.self).unicodeScalars.map { scalar in
        let text = String(scalar)
        guard !scalar.isASCII || scalar.value == 0x7F, text.terminalSafe != text else { return text }
        return "\\u" + String(0x10000 | scalar.value, radix: 16).dropFirst()
    }.joined()
}
