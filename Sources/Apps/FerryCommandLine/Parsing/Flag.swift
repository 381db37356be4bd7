/// A flag. Declare it as a static member, list it in a ``FlagGroup``, and read it from ``Arguments``.
package struct Flag: Sendable, Equatable {
    /// What follows a flag, as help names it and as a shell completes it.
    package enum Value: Sendable, Equatable {
        case text(String)
        /// Like text, but it need not be UTF-8.
        case bytes(String)
        case file
        case directory
        case choice([String])

        package var placeholder: String {
            switch self {
            case .text(let name), .bytes(let name): name
            case .file: "FILE"
            case .directory: "DIR"
            case .choice(let choices): choices.joined(separator: "|")
            }
        }
    }

    /// Without the dashes.
    package let name: String
    package let letter: Unicode.Scalar?
    /// Nil for a switch, which `--no-NAME` turns off.
    package let value: Value?
    package let isOnByDefault: Bool
    package let help: String

    package init(
        _ name: String, _ letter: Unicode.Scalar? = nil, value: Value? = nil, isOnByDefault: Bool = false, help: String
    ) {
        self.name = name
        self.letter = letter
        self.value = value
        self.isOnByDefault = isOnByDefault
        self.help = help
    }

    /// Its help is no part of what a flag is.
    package static func == (left: Flag, right: Flag) -> Bool { left.name == right.name }

    /// The same flag, with the help that fits another command.
    package func described(as help: String) -> Flag {
        Flag(name, letter, value: value, isOnByDefault: isOnByDefault, help: help)
    }

    package var spelling: String { "--\(name)" }

    /// As help lists it, such as `-o, --output FILE`.
    var label: String {
        (letter.map { "-\($0), " } ?? "") + (isOnByDefault ? "--[no-]\(name)" : spelling)
            + (value.map { " \($0.placeholder)" } ?? "")
    }

    /// The spelling that turns a switch off. That of `--no-metered` is `--metered`.
    package var negation: String? {
        guard value == nil else { return nil }
        return name.hasPrefix("no-") ? "--\(name.dropFirst(3))" : "--no-\(name)"
    }
}

extension Flag {
    package static let help = Flag("help", "h", help: "Show this help")
    package static let version = Flag("version", "V", help: "Show the version")
    package static let json = Flag("json", help: "Print one JSON object a line")
    package static let silent = Flag("silent", "s", help: "Show no progress and no errors")
    package static let showError = Flag("show-error", "S", help: "Show errors even with -s")
}
