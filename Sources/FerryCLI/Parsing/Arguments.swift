import Ferry

/// What a command was given. Where a flag that takes one value is repeated, the last counts.
struct Arguments: Sendable {
    /// One use of a flag.
    struct Use: Sendable {
        let flag: Flag
        var bytes: [UInt8] = []
        var isNegated: Bool = false
        /// How many operands came before it.
        let position: Int

        var text: String { String(decoding: bytes, as: UTF8.self) }
    }

    var operands: [String] = []
    var uses: [Use] = []

    /// Whether a switch is on, or a flag with a value was given.
    subscript(flag: Flag) -> Bool { uses(of: flag).last.map { !$0.isNegated } ?? flag.isOnByDefault }

    /// The uses of any of `flags`, in the order of the command line.
    func uses(of flags: Flag...) -> [Use] { uses.filter { flags.contains($0.flag) } }

    func value(_ flag: Flag) -> String? { uses(of: flag).last?.text }

    func values(_ flag: Flag) -> [String] { uses(of: flag).map(\.text) }

    func required(_ flag: Flag) throws(Failure) -> String {
        guard let value = value(flag) else { throw .usage("\(flag.spelling) is required") }
        return value
    }

    /// The flag's value as `parse` reads it. If that gives nil, the error says that the flag takes `expectation`.
    func value<Value>(_ flag: Flag, expecting expectation: String, _ parse: (String) -> Value?) throws(Failure)
        -> Value?
    {
        guard let text = value(flag) else { return nil }
        guard let value = parse(text) else { throw .usage("\(flag.spelling) takes \(expectation), not \(text.quoted)") }
        return value
    }

    func integer(_ flag: Flag, in range: ClosedRange<Int> = 0...Int.max) throws(Failure) -> Int? {
        let end: String = range.upperBound == .max ? "up" : "to \(range.upperBound)"
        return try value(flag, expecting: "a whole number from \(range.lowerBound) \(end)") { text in
            Int(text).flatMap { range.contains($0) ? $0 : nil }
        }
    }

    func seconds(_ flag: Flag) throws(Failure) -> Duration? {
        try value(flag, expecting: "seconds, such as 30 or 0.5") { text in
            Double(text).flatMap { (0...1e12).contains($0) ? .seconds($0) : nil }
        }
    }
}
