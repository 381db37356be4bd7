import Ferry
import FoundationEssentials
import Glibc

/// The life of a process that runs one command.
package enum Program {
    /// Runs the command under `root` that the command line names. `explain` words its failure.
    package static func main(_ root: Command, explaining explain: (any Error) -> Failure) async -> Never {
        Console.shared.setProgramName(root.name)
        // A failed write is then an error like any other, and unfinished files are cleared away.
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        reserveStandardDescriptors()
        do {
            try await run(try Invocation(words: words, root: root), of: root)
            try Output.standard.flush()
            exit(0)
        } catch {
            try? Output.standard.flush()
            Interruption.endProcessIfSignalled()
            let failure: Failure = explain(error)
            failure.report()
            exit(failure.status.rawValue)
        }
    }

    private static func run(_ invocation: Invocation, of root: Command) async throws {
        switch invocation {
        case .help(let path): try Output.standard.write(Help(path: path).text)
        case .version: try Output.standard.writeLine("\(root.name) \(FerrySession.version)")
        case .complete(let words): try Output.standard.write(Completion(words: words, root: root).text)
        case .manual(let folder, let date): try ManualPage(root).writeAll(to: URL(typedPath: folder), date: date)
        case .run(let command, let arguments):
            if arguments[.silent], !arguments[.showError] { Console.shared.silenceErrors() }
            try await Interruption.run(grace: command.interruptionGrace) { try await command.run(arguments) }
        }
    }

    /// If one was closed, a socket or file would get its number, and then the output. Its stand-in refuses all use.
    private static func reserveStandardDescriptors() {
        for descriptor in STDIN_FILENO...STDERR_FILENO where fcntl(descriptor, F_GETFD) == -1 {
            _ = open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY)
        }
    }

    /// As bytes, since `CommandLine.arguments` silently replaces what is not UTF-8.
    private static var words: [[UInt8]] {
        (0..<Int(CommandLine.argc)).dropFirst().compactMap { CommandLine.unsafeArgv[$0] }.map {
            Array(UnsafeRawBufferPointer(start: $0, count: strlen($0)))
        }
    }
}
