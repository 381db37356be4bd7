/// A command's `--help`, made from its declaration.
package struct Help {
    private static let width: Int = 80
    private static let labelWidth: Int = 30

    /// From the root to the command.
    private let path: [Command]

    package init(path: [Command]) { self.path = path }

    package var text: String {
        guard let command = path.last else { return "" }
        let usages: [String] = command.forms.map { "\(path.spelling) \($0)" }
        var sections: [String] = ["\(command.summary).", "Usage: " + usages.joined(separator: "\n       ")]
        sections += command.details.map { Self.wrap($0, to: Self.width).joined(separator: "\n") }
        if !command.subcommands.isEmpty {
            sections.append(Self.table("Commands", command.subcommands.map { ($0.name, $0.summary) }, labelWidth: 16))
        }
        for group in command.allFlagGroups {
            sections.append(Self.table(group.title, group.flags.map { (Self.label(of: $0), $0.help) }))
        }
        let heading: String = command.examples.count == 1 ? "Example:" : "Examples:"
        sections.append(([heading] + command.examples).joined(separator: "\n  "))
        return sections.joined(separator: "\n\n") + "\n"
    }

    private static func label(of flag: Flag) -> String { (flag.letter == nil ? "    " : "") + flag.label }

    private static func table(_ title: String, _ rows: [(String, String)], labelWidth: Int = labelWidth) -> String {
        var lines: [String] = ["\(title):"]
        for (label, text) in rows {
            var lead: String = "  \(label)"
            if lead.count + 2 > labelWidth {
                lines.append(lead)
                lead = ""
            }
            for line in wrap(text, to: width - labelWidth) {
                lines.append(lead + String(repeating: " ", count: labelWidth - lead.count) + line)
                lead = ""
            }
        }
        return lines.joined(separator: "\n")
    }

    private static func wrap(_ text: String, to width: Int) -> [String] {
        var lines: [String] = []
        for word in text.split(whereSeparator: \.isWhitespace) {
            if let last = lines.last, last.count + 1 + word.count <= width {
                lines[lines.count - 1] += " \(word)"
            } else {
                lines.append(String(word))
            }
        }
        return lines
    }
}
