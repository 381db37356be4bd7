/// A command, declared once for the parser, help, its man page and the shells' completion.
package struct Command: Sendable {
    package let name: String
    /// One line, without a full stop.
    package let summary: String
    /// As help shows them, and as they are counted: `FILE`, `[TYPE]` if optional, `URL...` or `[URL...]` for several.
    package var operands: [String]
    /// Paragraphs for help.
    package var details: [String]
    package let examples: [String]
    package var flagGroups: [FlagGroup]
    package var subcommands: [Command]
    /// How long the command has to end after a signal cancels its task. If it returns in time, the status is 0.
    package var interruptionGrace: Duration
    /// Nil for a command that only holds others.
    package var action: (@Sendable (Arguments) async throws -> Void)?
    /// What the root tells a user who typed a URL in place of a command.
    package var adviceForURL: String?
    package var manualSections: [ManualSection]

    package init(
        name: String, summary: String, operands: [String] = [], details: [String] = [], examples: [String],
        adviceForURL: String? = nil, flagGroups: [FlagGroup] = [], subcommands: [Command] = [],
        manualSections: [ManualSection] = [], interruptionGrace: Duration = .seconds(1),
        action: (@Sendable (Arguments) async throws -> Void)? = nil
    ) {
        self.name = name
        self.summary = summary
        self.operands = operands
        self.details = details
        self.examples = examples
        self.flagGroups = flagGroups
        self.subcommands = subcommands
        self.interruptionGrace = interruptionGrace
        self.adviceForURL = adviceForURL
        self.action = action
        self.manualSections = manualSections
    }

    package var flags: [Flag] { allFlagGroups.flatMap(\.flags) }
    var allFlagGroups: [FlagGroup] { flagGroups + [FlagGroup("Help", [.help, .version])] }

    /// The ways to go on after its name.
    var forms: [String] {
        (action == nil ? [] : [(["[FLAGS]"] + operands).joined(separator: " ")])
            + (subcommands.isEmpty ? [] : ["COMMAND ..."])
    }

    /// The declared operand that the one at `index` would be, or nil if that is one too many.
    func operand(at index: Int) -> String? {
        index < operands.count ? operands[index] : operands.last.flatMap { $0.contains("...") ? $0 : nil }
    }

    package func run(_ arguments: Arguments) async throws { try await action?(arguments) }
}

/// Flags that help lists under one heading.
package struct FlagGroup: Sendable {
    package let title: String
    package let flags: [Flag]

    package init(_ title: String, _ flags: [Flag]) {
        self.title = title
        self.flags = flags
    }
}
