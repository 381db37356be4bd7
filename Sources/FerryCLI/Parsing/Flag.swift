/// A flag. Declare it as a static member, list it in a ``FlagGroup``, and read it from ``Arguments``.
struct Flag: Sendable, Equatable {
    /// What follows a flag, as help names it and as a shell could complete it.
    enum Value: Sendable, Equatable {
        case text(String)
        /// Like text, but it need not be UTF-8.
        case bytes(String)
        case file
        case directory
        case choice([String])

        var placeholder: String {
            switch self {
            case .text(let name), .bytes(let name): name
            case .file: "FILE"
            case .directory: "DIR"
            case .choice(let choices): choices.joined(separator: "|")
            }
        }
    }

    /// Without the dashes.
    let name: String
    let letter: Unicode.Scalar?
    /// Nil for a switch, which `--no-NAME` turns off.
    let value: Value?
    let isOnByDefault: Bool
    let help: String

    init(
        _ name: String, _ letter: Unicode.Scalar? = nil, value: Value? = nil, isOnByDefault: Bool = false, help: String
    ) {
        (self.name, self.letter, self.value, self.isOnByDefault, self.help) = (name, letter, value, isOnByDefault, help)
    }

    /// Its help is no part of what a flag is.
    static func == (left: Flag, right: Flag) -> Bool { left.name == right.name }

    /// The same flag, with the help that fits another command.
    func described(as help: String) -> Flag {
        Flag(name, letter, value: value, isOnByDefault: isOnByDefault, help: help)
    }

    var spelling: String { "--\(name)" }

    /// The spelling that turns a switch off. That of `--no-metered` is `--metered`.
    var negation: String? {
        guard value == nil else { return nil }
        return name.hasPrefix("no-") ? "--\(name.dropFirst(3))" : "--no-\(name)"
    }
}

extension Flag {
    static let help: Flag = Flag("help", "h", help: "Show this help")
    static let version: Flag = Flag("version", "V", help: "Show the version")
}
