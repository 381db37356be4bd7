import Ferry

/// What a command line asks for.
package enum Invocation {
    /// The path runs from the root to the command in question.
    case help(path: [Command])
    case version
    case run(Command, Arguments)
    /// `__complete WORD...`, from a shell's completion script.
    case complete(words: [String])
    /// `__manual DIR DATE`, from `scripts/package`.
    case manual(folder: String, date: String)

    package init(words: [[UInt8]], root: Command) throws(Failure) {
        var rest: [String] { words.dropFirst().map { String(decoding: $0, as: UTF8.self) } }
        switch words.first.map({ String(decoding: $0, as: UTF8.self) }) {
        case "__complete": self = .complete(words: rest)
        case "__manual":
            guard words.count == 3 else { throw .usage("__manual takes a folder and a date") }
            self = .manual(folder: rest[0], date: rest[1])
        default: try self.init(typed: words, root: root)
        }
    }

    private init(typed words: [[UInt8]], root: Command) throws(Failure) {
        var words: ArraySlice<[UInt8]> = words[...]
        var (path, command): ([Command], Command) = ([root], root)
        let asksForHelp: Bool = words.first?.elementsEqual("help".utf8) == true
        if asksForHelp { words.removeFirst() }
        while !command.subcommands.isEmpty, let word = words.first, word.first != UInt8(ascii: "-") {
            let name = String(decoding: word, as: UTF8.self)
            guard let next = command.subcommands.first(where: { $0.name == name }) else {
                if command.action != nil, !command.operands.isEmpty { break }
                throw Self.unknownCommand(name, in: path)
            }
            path.append(next)
            command = next
            words.removeFirst()
        }

        var parser = FlagParser(flags: command.flags, words: words, helpAdvice: path.helpAdvice)
        let arguments: Arguments = try parser.parse()
        if asksForHelp || arguments[.help] {
            self = .help(path: path)
        } else if arguments[.version] {
            self = .version
        } else if command.action == nil {
            let names: String = command.subcommands.map(\.name).joined(separator: ", ")
            throw .usage("A command is needed: \(names)", advice: path.helpAdvice)
        } else {
            try Self.count(arguments.operands, for: command, advice: path.helpAdvice)
            self = .run(command, arguments)
        }
    }

    private static func count(_ given: [String], for command: Command, advice: String) throws(Failure) {
        let declared: [String] = command.operands
        if let missing = declared.dropFirst(given.count).first, !missing.hasPrefix("[") {
            throw .usage("\(missing.prefix { $0 != "." }) is missing", advice: advice)
        }
        if let last = given.indices.last, command.operand(at: last) == nil {
            throw .usage("Too many arguments: it takes \(declared.count), and got \(given.count)", advice: advice)
        }
    }

    private static func unknownCommand(_ name: String, in path: [Command]) -> Failure {
        // A URL may hold a secret, and so is not repeated.
        if path.count == 1, name.contains(where: { ":/.".contains($0) }) {
            return .usage("A command must come first", advice: path.first?.adviceForURL)
        }
        let closest: String? = name.closest(among: path.last?.subcommands.map(\.name) ?? [])
        return .usage("There is no command \(name.quoted)", advice: closest.map { "Try '\($0)'" } ?? path.helpAdvice)
    }
}

extension [Command] {
    package var spelling: String { map(\.name).joined(separator: " ") }
    fileprivate var helpAdvice: String { "See '\(spelling) --help'" }
}
