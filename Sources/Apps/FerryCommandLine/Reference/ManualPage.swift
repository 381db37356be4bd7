import Ferry
import FoundationEssentials

/// A command's man page, made from its declaration.
struct ManualPage {
    /// From the root to the command.
    private let path: [Command]
    private let command: Command

    init(_ command: Command, under parents: [Command] = []) {
        self.command = command
        path = parents + [command]
    }

    /// Writes this page and those of all the commands under it.
    func writeAll(to folder: URL, date: String) throws {
        try Data(text(date: date).utf8).write(to: folder.appending(component: "\(name).1"))
        for page in subpages { try page.writeAll(to: folder, date: date) }
    }

    private var name: String { path.map(\.name).joined(separator: "-") }
    private var subpages: [ManualPage] { command.subcommands.map { ManualPage($0, under: path) } }

    private func text(date: String) -> String {
        var lines: [String] = [
            #".TH \#(Self.escape(name.uppercased())) 1 \#(date) "Ferry \#(FerrySession.version)" "Ferry Manual""#,
            // Hyphenation and justification would break up flags and URLs.
            ".nh", ".ad l", ".ds AD l",
        ]
        func add(_ title: String, _ body: [String]) {
            if !body.isEmpty { lines += [".SH \(title.uppercased())"] + body }
        }
        add("Name", [Self.escape("\(name) - \(command.summary)")])
        add("Synopsis", command.forms.flatMap { [".PP", Self.bold(path.spelling), Self.escape($0)] })
        add("Description", (["\(command.summary)."] + command.details).flatMap { [".PP", Self.escape($0)] })
        add("Commands", subpages.flatMap { [".TP", Self.reference(to: $0.name), Self.escape($0.command.summary)] })
        add("Options", command.allFlagGroups.flatMap(Self.options))
        for section in command.manualSections {
            add(section.title, section.entries.flatMap { Self.entry($0.term, $0.text) })
        }
        add("Examples", command.examples.flatMap { [".PP", ".EX", Self.escape($0), ".EE"] })
        add("See also", path.dropLast().prefix(1).map { Self.reference(to: $0.name) })
        return lines.joined(separator: "\n") + "\n"
    }

    private static func options(in group: FlagGroup) -> [String] {
        [".SS \(escape(group.title))"] + group.flags.flatMap { entry($0.label, $0.help) }
    }

    private static func entry(_ term: String, _ text: String) -> [String] { [".TP", bold(term), escape(text)] }
    private static func reference(to name: String) -> String { bold(name) + "(1)" }
    private static func bold(_ text: String) -> String { #"\fB\#(escape(text))\fR"# }

    /// One line of ASCII that roff prints as it stands, so that flags and examples can be copied.
    private static func escape(_ text: String) -> String {
        let pieces: [String] = text.unicodeScalars.map { scalar in
            switch scalar {
            case "\\": return #"\e"#
            case "-": return #"\-"#
            case "'": return #"\(aq"#
            case "\"": return #"\(dq"#
            case "`": return #"\(ga"#
            case "^": return #"\(ha"#
            case "~": return #"\(ti"#
            case "\n": return " "
            case _ where scalar.isASCII: return String(scalar)
            default:
                return #"\[u\#(scalar.value.padded(4, radix: 16, uppercase: true))]"#
            }
        }
        return (text.hasPrefix(".") ? #"\&"# : "") + pieces.joined()
    }
}
