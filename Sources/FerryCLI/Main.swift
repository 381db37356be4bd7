import Ferry
import Glibc

@main
enum Main {
    static func main() async {
        // A failed write is then an error like any other, and unfinished files are cleared away.
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        reserveStandardDescriptors()
        do {
            try await run(try Invocation(words: words, root: .ferry))
            try Output.standard.flush()
            exit(0)
        } catch {
            try? Output.standard.flush()
            Interruption.endProcessIfSignalled()
            let failure: Failure = Failure(error)
            failure.report()
            exit(failure.status.rawValue)
        }
    }

    private static func run(_ invocation: Invocation) async throws {
        switch invocation {
        case .help(let path): try Output.standard.write(Help(path: path).text)
        case .version: try Output.standard.writeLine("ferry \(FerrySession.version)")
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
