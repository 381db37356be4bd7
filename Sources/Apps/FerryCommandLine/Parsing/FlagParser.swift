import Ferry

/// Sorts words into flags and operands, which may come in any order until `--`.
package struct FlagParser {
    private static let dash = UInt8(ascii: "-")

    private let flags: [Flag]
    private let helpAdvice: String
    private var words: ArraySlice<[UInt8]>
    private var arguments = Arguments()

    init(flags: [Flag], words: ArraySlice<[UInt8]>, helpAdvice: String) {
        self.flags = flags
        self.words = words
        self.helpAdvice = helpAdvice
    }

    mutating func parse() throws(Failure) -> Arguments {
        var takesFlags: Bool = true
        while let word = words.popFirst() {
            if !takesFlags || word.count < 2 || word[0] != Self.dash {
                arguments.operands.append(try Self.text(word, of: "An argument"))
            } else if word[1] != Self.dash {
                try readLetters(word.dropFirst())
            } else if word.count > 2 {
                try readName(word)
            } else {
                takesFlags = false
            }
        }
        return arguments
    }

    private mutating func readName(_ word: [UInt8]) throws(Failure) {
        let equals: Int? = word.firstIndex(of: UInt8(ascii: "="))
        let name = String(decoding: word[..<(equals ?? word.count)], as: UTF8.self)
        guard let flag = flags.first(where: { $0.spelling == name }) ?? flags.first(where: { $0.negation == name })
        else { throw unknown(name, closestTo: name) }
        if flag.value != nil { return try readValue(of: flag, attached: equals.map { Array(word[($0 + 1)...]) }) }
        guard equals == nil else { throw .usage("\(name) takes no value", advice: helpAdvice) }
        arguments.uses.append(.init(flag: flag, isNegated: name != flag.spelling, position: arguments.operands.count))
    }

    private mutating func readLetters(_ letters: ArraySlice<UInt8>) throws(Failure) {
        var rest: ArraySlice<UInt8> = letters
        while let byte = rest.popFirst() {
            guard let flag = flags.first(where: { $0.letter == Unicode.Scalar(byte) }) else {
                let name: String = "-" + String(decoding: [byte], as: UTF8.self)
                throw unknown(
                    name, closestTo: letters.count > 2 ? "--" + String(decoding: letters, as: UTF8.self) : nil)
            }
            if flag.value != nil { return try readValue(of: flag, attached: rest.isEmpty ? nil : Array(rest)) }
            arguments.uses.append(.init(flag: flag, position: arguments.operands.count))
        }
    }

    private mutating func readValue(of flag: Flag, attached: [UInt8]?) throws(Failure) {
        guard let bytes = attached ?? words.popFirst() else {
            throw .usage("\(flag.spelling) needs a value: \(flag.value?.placeholder ?? "")", advice: helpAdvice)
        }
        switch flag.value {
        case .bytes, nil: break
        case .text: _ = try Self.text(bytes, of: "The value of \(flag.spelling)")
        case .file, .directory:
            guard try !Self.text(bytes, of: "The path after \(flag.spelling)").isEmpty else {
                throw .usage("The path after \(flag.spelling) is empty")
            }
        case .choice(let choices):
            let text = String(decoding: bytes, as: UTF8.self)
            guard choices.contains(text) else {
                throw .usage("\(flag.spelling) takes one of \(choices.joined(separator: ", ")), not \(text.quoted)")
            }
        }
        arguments.uses.append(.init(flag: flag, bytes: bytes, position: arguments.operands.count))
    }

    private func unknown(_ name: String, closestTo typed: String?) -> Failure {
        let closest: String? = typed?.closest(among: flags.map(\.spelling) + flags.compactMap(\.negation))
        return .usage("There is no flag \(name.quoted)", advice: closest.map { "Try '\($0)'" } ?? helpAdvice)
    }

    package static func text(_ bytes: some Sequence<UInt8>, of what: String) throws(Failure) -> String {
        guard let text = String(validating: Array(bytes), as: UTF8.self) else {
            throw .usage("\(what) is not valid UTF-8")
        }
        return text
    }
}
