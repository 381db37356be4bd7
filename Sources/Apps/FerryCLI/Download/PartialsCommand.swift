import Ferry
import FerryTransfers
import FoundationEssentials

extension Command {
    /// Lists and clears the partial files of unfinished downloads.
    ///
    /// A file that a queue has worked on stays `queued` while that queue's journal exists. For other files the command
    /// asks the daemon, and starts it if there are background sessions.
    static var partials: Command {
        Command(
            name: "partials", summary: "List and clear the hidden files of unfinished downloads",
            details: ["It searches each DIR, or the working directory, without recursing."],
            examples: ["ferry partials list ~/Downloads", "ferry partials clear"],
            subcommands: [
                Command(
                    name: "list", summary: "List partial files as running, queued, resumable or abandoned",
                    operands: ["[DIR...]"], examples: ["ferry partials list --json"], flagGroups: [Partial.flags]
                ) { arguments in
                    for partial in try await Partial.all(arguments) { try partial.print(arguments) }
                },
                Command(
                    name: "clear", summary: "Remove and list the resumable and abandoned partial files",
                    operands: ["[DIR...]"],
                    details: ["A background transfer's file is kept. Use 'ferry transfers cancel' to remove it."],
                    examples: ["ferry partials clear ~/Downloads"], flagGroups: [Partial.flags]
                ) { arguments in
                    for partial in try await Partial.all(arguments) {
                        if partial.state != .queued, try partial.file.remove() {
                            try partial.print(arguments)
                        } else {
                            Console.shared.warn(
                                "Kept \(partial.file.path.quoted), which a running or queued transfer holds")
                        }
                    }
                },
            ])
    }
}

/// A partial file as `ferry partials` sees it.
private struct Partial {
    private struct Line: Encodable {
        let path: String
        let state: String
        let bytes: Int64
        let name: String?
        let url: String?
    }

    static let flags = FlagGroup("Partial files", [.json, .stateDirectory])

    let file: LeftoverFile
    let state: LeftoverFile.State

    static func all(_ arguments: Arguments) async throws -> [Partial] {
        let files: [LeftoverFile] = try (arguments.operands.isEmpty ? ["."] : arguments.operands).flatMap(
            LeftoverFile.all(in:))
        // A file records its queue only once the queue has run it, and never if Ferry 1.0.0 wrote it.
        let transfers: [FerryTransfer] =
            files.contains { $0.state == .resumable } ? try await backgroundTransfers(arguments) : []
        return files.map { file in
            Partial(
                file: file,
                state: file.state == .resumable && transfers.contains { $0.holds(file) } ? .queued : file.state)
        }
    }

    func print(_ arguments: Arguments) throws {
        guard !arguments[.json] else {
            let line = Line(path: file.path, state: state.rawValue, bytes: file.size, name: file.name, url: file.url)
            return try Output.standard.writeLine(line.jsonLine())
        }
        let columns: [String?] = [state.rawValue, ByteCount.text(file.size), file.path, file.url ?? file.name]
        try Output.standard.writeLine(columns.compactMap { $0?.printable }.joined(separator: "\t"))
    }

    private static func backgroundTransfers(_ arguments: Arguments) async throws -> [FerryTransfer] {
        let daemon = try await DaemonClient(arguments)
        var transfers: [FerryTransfer] = []
        for session in try await StateFolder(arguments).identifiers {
            transfers += try await FerryTransferQueue(session: session, of: daemon).transfers()
        }
        return transfers
    }
}
