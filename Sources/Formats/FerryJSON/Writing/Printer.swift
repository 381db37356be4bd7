/// Turns values into text, and refuses any order of calls that would not give JSON. It does no I/O.
struct Printer {
    private struct Container {
        let isObject: Bool
        var isEmpty: Bool = true
    }

    var bytes: [UInt8] = []
    var isPretty: Bool = false
    var sortsKeys: Bool = false
    /// Whether a line break follows each value at the root.
    var endsLines: Bool = false
    private var open: [Container] = []
    private var hasKey: Bool = false

    var depth: Int { open.count }

    mutating func write(_ value: FerryJSONValue) throws {
        switch value {
        case .null: try writeScalar { $0 += "null".utf8 }
        case .bool(let value): try writeScalar { $0 += (value ? "true" : "false").utf8 }
        case .number(let number): try writeScalar { $0 += number.description.utf8 }
        case .string(let text): try writeScalar { Self.quote(text, into: &$0) }
        case .array(let elements):
            try begin(isObject: false)
            for element in elements { try write(element) }
            try end()
        case .object(let members):
            try begin(isObject: true)
            for (key, value) in ordered(members) {
                try write(key: key)
                try write(value)
            }
            try end()
        }
    }

    func ordered(_ members: FerryMembers<FerryJSONValue>) -> FerryMembers<FerryJSONValue> {
        sortsKeys ? members.sortedByKey() : members
    }

    mutating func begin(isObject: Bool) throws {
        guard depth < PathStep.maximumDepth else { throw FerryJSONError(.limitExceeded, PathStep.tooDeep) }
        try startValue()
        bytes.append(isObject ? .openBrace : .openBracket)
        open.append(Container(isObject: isObject))
    }

    mutating func write(key: String) throws {
        guard open.last?.isObject == true, !hasKey else {
            throw FerryJSONError(.unrepresentable, "A key can only come before a value in an object")
        }
        startItem()
        Self.quote(key, into: &bytes)
        bytes.append(.colon)
        if isPretty { bytes.append(.space) }
        hasKey = true
    }

    mutating func end() throws {
        guard !hasKey else { throw FerryJSONError(.unrepresentable, "The last key has no value") }
        guard let container = open.popLast() else {
            throw FerryJSONError(.unrepresentable, "No array or object is open")
        }
        if !container.isEmpty { breakLine() }
        bytes.append(container.isObject ? .closeBrace : .closeBracket)
        endValue()
    }

    private mutating func writeScalar(_ write: (inout [UInt8]) -> Void) throws {
        try startValue()
        write(&bytes)
        endValue()
    }

    private mutating func startValue() throws {
        guard let container = open.last else { return }
        guard container.isObject else { return startItem() }
        guard hasKey else { throw FerryJSONError(.unrepresentable, "A value in an object needs a key before it") }
        hasKey = false
    }

    private mutating func endValue() {
        if endsLines, open.isEmpty { bytes.append(.lineFeed) }
    }

    private mutating func startItem() {
        if !open[depth - 1].isEmpty { bytes.append(.comma) }
        open[depth - 1].isEmpty = false
        breakLine()
    }

    private mutating func breakLine() {
        guard isPretty else { return }
        bytes.append(.lineFeed)
        bytes += repeatElement(.space, count: 2 * depth)
    }

    /// Escapes DEL and the C1 controls too, which JSON would allow, so that the text cannot act on a terminal.
    private static func quote(_ text: String, into bytes: inout [UInt8]) {
        var text: String = text
        bytes.append(.quote)
        text.withUTF8 { source in
            var start: Int = 0
            for (index, byte) in source.enumerated() {
                let isC1: Bool = byte == 0xC2 && source[index + 1] < 0xA0
                guard byte < .space || byte == .quote || byte == .backslash || byte == 0x7F || isC1 else { continue }
                bytes += UnsafeBufferPointer(rebasing: source[start..<index])
                bytes += escape(for: isC1 ? source[index + 1] : byte).utf8
                start = index + (isC1 ? 2 : 1)
            }
            bytes += UnsafeBufferPointer(rebasing: source[start...])
        }
        bytes.append(.quote)
    }

    private static func escape(for code: UInt8) -> String {
        switch code {
        case .quote: #"\""#
        case .backslash: #"\\"#
        case .lineFeed: #"\n"#
        case .carriageReturn: #"\r"#
        case .tab: #"\t"#
        case 0x08: #"\b"#
        case 0x0C: #"\f"#
        default: #"\u"# + code.padded(4, radix: 16)
        }
    }
}

extension FerryMembers {
    func sortedByKey() -> FerryMembers { FerryMembers(sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }) }
}
