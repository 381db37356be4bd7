/// A command, declared once for the parser and for help.
struct Command: Sendable {
    let name: String
    /// One line, without a full stop.
    let summary: String
    /// As help shows them, and as they are counted: `FILE`, `[TYPE]` if optional, `URL...` or `[URL...]` for several.
    var operands: [String] = []
    /// Paragraphs for help.
    var details: [String] = []
    let examples: [String]
    var flagGroups: [FlagGroup] = []
    var subcommands: [Command] = []
    /// How long the command has to end after a signal cancels its task. If it returns in time, the status is 0.
    var interruptionGrace: Duration = .seconds(1)
    /// Nil for a command that only holds others.
    var action: (@Sendable (Arguments) async throws -> Void)?

    var flags: [Flag] { flagGroups.flatMap(\.flags) + [.help, .version] }

    func run(_ arguments: Arguments) async throws { try await action?(arguments) }
}

/// Flags that help lists under one heading.
struct FlagGroup: Sendable {
    let title: String
    let flags: [Flag]

    init(_ title: String, _ flags: [Flag]) { (self.title, self.flags) = (title, flags) }
}
