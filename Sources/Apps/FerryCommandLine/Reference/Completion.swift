/// What may stand at the cursor, for the shells' scripts in `packaging/completions`.
struct Completion {
    private enum Kind: String { case words, files, folders }

    private var kind: Kind = .words
    /// The start of the word that is no part of what is completed, such as `--output=` or `@`.
    private var prefix: String = ""
    private var candidates: [(word: String, help: String)] = []

    /// - Parameter words: Those after the program's name. The last is the one at the cursor, and may be empty.
    init(words: [String], root: Command) {
        let current: String = words.last ?? ""
        var earlier: ArraySlice<String> = words.dropLast()
        let asksForHelp: Bool = earlier.first == "help"
        if asksForHelp { earlier.removeFirst() }
        var command: Command = root
        while let next = command.subcommands.first(where: { $0.name == earlier.first }) {
            command = next
            earlier.removeFirst()
        }
        let place = Place(after: earlier, flags: command.flags)
        if let flag = place.flagAwaitingValue {
            offerValues(of: flag, for: current)
        } else if place.takesFlags, current.hasPrefix("-") {
            offerFlags(of: command, for: current)
        } else if earlier.isEmpty, !command.subcommands.isEmpty {
            candidates = command.subcommands.map { ($0.name, $0.summary) }
        } else if !asksForHelp, let operand = command.operand(at: place.operandCount), Self.namesPath(operand) {
            kind = .files
        }
        let typed: Substring = current.dropFirst(prefix.count)
        candidates.removeAll { !$0.word.hasPrefix(typed) }
    }

    /// A line with the kind and the prefix, then one for each candidate, with its help after a tab.
    var text: String { "\(kind.rawValue) \(prefix)\n" + candidates.map { "\($0.word)\t\($0.help)\n" }.joined() }

    private mutating func offerFlags(of command: Command, for word: String) {
        if let equals = word.firstIndex(of: "=") {
            guard let flag = command.flags.first(where: { $0.spelling == word[..<equals] }) else { return }
            prefix = String(word[...equals])
            return offerValues(of: flag, for: String(word.dropFirst(prefix.count)))
        }
        for flag in command.flags {
            candidates.append((flag.spelling, flag.help))
            if flag.isOnByDefault, let negation = flag.negation {
                candidates.append((negation, "Turn off \(flag.spelling)"))
            }
        }
    }

    private mutating func offerValues(of flag: Flag, for value: String) {
        switch flag.value {
        case .file: kind = .files
        case .directory: kind = .folders
        case .choice(let choices): candidates = choices.map { ($0, "") }
        case .text(let placeholder), .bytes(let placeholder):
            if let at = value.firstIndex(of: "@"), flag.help.contains("@FILE") {
                prefix += value[...at]
                kind = .files
            } else if Self.namesPath(placeholder) {
                kind = .files
            }
        case nil: break
        }
    }

    private static func namesPath(_ placeholder: String) -> Bool {
        placeholder.split { !$0.isLetter }.contains { ["FILE", "PATH", "SOURCE"].contains($0) }
    }
}

/// Where some words leave the parser. Unlike ``FlagParser``, it passes over mistakes.
private struct Place {
    var flagAwaitingValue: Flag?
    var takesFlags: Bool = true
    var operandCount: Int = 0

    init(after words: ArraySlice<String>, flags: [Flag]) {
        let valued: [Flag] = flags.filter { $0.value != nil }
        for word in words {
            if flagAwaitingValue != nil {
                flagAwaitingValue = nil
            } else if !takesFlags || word == "-" || !word.hasPrefix("-") {
                operandCount += 1
            } else if word.hasPrefix("--") {
                takesFlags = word != "--"
                flagAwaitingValue = valued.first { $0.spelling == word }
            } else {
                // In a bundle, what follows the first letter that takes a value is that value.
                let rest: Substring.UnicodeScalarView = word[...].unicodeScalars.drop { letter in
                    !valued.contains { $0.letter == letter }
                }
                if rest.count == 1 { flagAwaitingValue = valued.first { $0.letter == rest.first } }
            }
        }
    }
}
