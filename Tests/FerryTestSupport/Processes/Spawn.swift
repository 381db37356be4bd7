import Foundation

/// The system calls that start a process. Foundation's `Process` is avoided because it blocks its caller and closes
/// every descriptor in the child, which would hide one that Ferry leaks.
enum Spawn {
    /// Starts a process group, with default signal handling and `descriptors` as its 0, 1, 2 and so on.
    static func start(_ arguments: [String], environment: [String: String], descriptors: [Int32]) throws -> pid_t {
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        for (target, source) in descriptors.enumerated() {
            posix_spawn_file_actions_adddup2(&actions, source, Int32(target))
        }

        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        var signals = sigset_t()
        sigemptyset(&signals)
        posix_spawnattr_setsigmask(&attributes, &signals)
        sigfillset(&signals)
        posix_spawnattr_setsigdefault(&attributes, &signals)
        let flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF
        posix_spawnattr_setflags(&attributes, Int16(flags))

        let argv = arguments.map { strdup($0) } + [nil]
        let envp = environment.map { strdup("\($0)=\($1)") } + [nil]
        defer { for string in argv + envp { free(string) } }
        var pid: pid_t = 0
        let code = posix_spawn(&pid, arguments[0], &actions, &attributes, argv, envp)
        guard code == 0 else { throw FixtureError("cannot start \(arguments[0]): errno \(code)") }
        return pid
    }

    /// A pipe that no other test's child can inherit.
    static func pipe() throws -> (read: Int32, write: Int32) {
        // Swift's Glibc module leaves out pipe2.
        typealias Pipe2 = @convention(c) (UnsafeMutablePointer<Int32>, Int32) -> Int32
        var ends: [Int32] = [-1, -1]
        guard let symbol = dlsym(nil, "pipe2"), unsafeBitCast(symbol, to: Pipe2.self)(&ends, O_CLOEXEC) == 0 else {
            throw FixtureError("pipe2 failed with errno \(errno)")
        }
        return (ends[0], ends[1])
    }

    /// Finds a program on PATH, or where Debian keeps servers, which is off an ordinary user's PATH.
    static func locate(_ program: String) throws -> String {
        let searchPath = ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin:/bin"
        let directories = "\(searchPath):/usr/sbin".components(separatedBy: ":")
        let candidates = program.contains("/") ? [program] : directories.map { "\($0)/\(program)" }
        guard let path = candidates.first(where: FileManager.default.isExecutableFile) else {
            throw FixtureError("\(program) is not installed: run scripts/setup --test")
        }
        return path
    }
}
