import Ferry

/// What a command was given. Where a flag that takes one value is repeated, the last counts.
package struct Arguments: Sendable {
    /// One use of a flag.
    package struct Use: Sendable {
        package let flag: Flag
        package var bytes: [UInt8]
        package var isNegated: Bool
        /// How many operands came before it.
        package let position: Int

        package init(flag: Flag, bytes: [UInt8] = [], isNegated: Bool = false, position: Int) {
            self.flag = flag
            self.bytes = bytes
            self.isNegated = isNegated
            self.position = position
        }

        package var text: String { String(decoding: bytes, as: UTF8.self) }
    }

    package var operands: [String] = []
    package var uses: [Use] = []

    package init() {}

    /// Whether a switch is on, or a flag with a value was given.
    package subscript(flag: Flag) -> Bool { uses(of: flag).last.map { !$0.isNegated } ?? flag.isOnByDefault }

    /// The uses of any of `flags`, in the order of the command line.
    package func uses(of flags: Flag...) -> [Use] { uses.filter { flags.contains($0.flag) } }

    package func value(_ flag: Flag) -> String? { uses(of: flag).last?.text }

    package func values(_ flag: Flag) -> [String] { uses(of: flag).map(\.text) }

    package func required(_ flag: Flag) throws(Failure) -> String {
        guard let value = value(flag) else { throw .usage("\(flag.spelling) is required") }
        return value
    }

    /// The flag's value as `parse` reads it. If that gives nil, the error says that the flag takes `expectation`.
    package func value<Value>(_ flag: Flag, expecting expectation: String, _ parse: (String) -> Value?) throws(Failure)
        -> Value?
    {
        guard let text = value(flag) else { return nil }
        guard let value = parse(text) else { throw .usage("\(flag.spelling) takes \(expectation), not \(text.quoted)") }
        return value
    }

    package func integer(_ flag: Flag, in range: ClosedRange<Int> = 0...Int.max) throws(Failure) -> Int? {
        let end: String = range.upperBound == .max ? "up" : "to \(range.upperBound)"
        return try value(flag, expecting: "a whole number from \(range.lowerBound) \(end)") { text in
            Int(text).flatMap { range.contains($0) ? $0 : nil }
        }
    }

    package func seconds(_ flag: Flag) throws(Failure) -> Duration? {
        try value(flag, expecting: "seconds, such as 30 or 0.5") { text in
            Double(text).flatMap { (0...1e12).contains($0) ? .seconds($0) : nil }
        }
    }

    /// A count of bytes. As in curl, the suffixes K, M, G, T and P count in 1,024s, and 0 gives nil for no limit.
    package func byteLimit(_ flag: Flag) throws(Failure) -> Int? {
        let count: Int? = try value(flag, expecting: "bytes, such as 500K or 1.5M") { text in
            let number: Substring = text.prefix { $0.isNumber || $0 == "." }
            let powers: [String: Int] = ["": 0, "b": 0, "k": 1, "m": 2, "g": 3, "t": 4, "p": 5]
            guard let value = Double(number), let power = powers[text[number.endIndex...].lowercased()] else {
                return nil
            }
            return Int(min(value * Double(1 << (10 * power)), 1e18).rounded(.up))
        }
        return count == 0 ? nil : count
    }

    /// The same arguments without any use of `flag`.
    package func removing(_ flag: Flag) -> Arguments {
        var rest: Arguments = self
        rest.uses.removeAll { $0.flag == flag }
        return rest
    }

    /// Whether a switch was turned on by the command line, and not just by default.
    package func isExplicit(_ flag: Flag) -> Bool { uses(of: flag).last?.isNegated == false }
}
