internal import CFerryLinux
import Ferry
import FoundationEssentials
import Glibc

/// A process that shares no terminal, signal, folder or descriptor with this one, and so can outlive it.
struct Program: Sendable {
    /// `POSIX_SPAWN_SETSID`.
    private static let ownSession: Int32 = 0x80

    /// Resolved when the process exits.
    let ending = Promise<Void>()

    /// - Parameters:
    ///   - arguments: The first is the program's path, or its name on `PATH`.
    ///   - variables: Environment variables to add to those of this process.
    ///   - log: The file that receives its standard error. It is overwritten.
    /// - Returns: The program, once it runs.
    static func start(
        _ arguments: [String], adding variables: [String: String] = [:], log: String = "/dev/null"
    ) async throws -> Program {
        let environment: [String: String] = ProcessInfo.processInfo.environment.merging(variables) { $1 }
        let process: pid_t = try await BlockingPool.disk.run { try spawn(arguments, environment, log) }
        let program = Program()
        try startThread {
            _ = retryingInterrupts { waitpid(process, nil, 0) }
            program.ending.settle(.success(()))
        }
        return program
    }

    private static func spawn(_ arguments: [String], _ environment: [String: String], _ log: String) throws -> pid_t {
        var actions: posix_spawn_file_actions_t = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0o600)
        _ = ferry_spawn_closefrom(&actions, STDERR_FILENO + 1)
        _ = ferry_spawn_chdir(&actions, "/")

        var attributes: posix_spawnattr_t = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        var signals: sigset_t = sigset_t()
        sigemptyset(&signals)
        posix_spawnattr_setsigmask(&attributes, &signals)
        sigfillset(&signals)
        posix_spawnattr_setsigdefault(&attributes, &signals)
        posix_spawnattr_setflags(&attributes, Int16(ownSession | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))

        let words: [UnsafeMutablePointer<CChar>?] = arguments.map { strdup($0) } + [nil]
        let variables: [UnsafeMutablePointer<CChar>?] = environment.map { strdup("\($0)=\($1)") } + [nil]
        defer { for string in words + variables { free(string) } }
        var process: pid_t = 0
        let name: String = arguments.first ?? ""
        let status: Int32 = posix_spawnp(&process, name, &actions, &attributes, words, variables)
        guard status == 0 else { throw FerryError(.daemonUnavailable, "Cannot start \(name.quoted)", errno: status) }
        return process
    }
}
