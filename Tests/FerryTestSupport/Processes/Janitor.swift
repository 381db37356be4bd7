import Foundation

/// A process that outlives the tests just long enough to kill their children and remove their files.
///
/// It reads a pipe that the kernel closes however the test process ends, SIGKILL included. Lines on the pipe add
/// (`+ 123`) and remove (`- 123`) process groups.
struct Janitor: Sendable {
    static let shared: Result<Janitor, any Error> = Result { try Janitor() }

    /// The parent of every temporary directory.
    let directory: String
    /// The writing end of the pipe.
    let lifeline: Int32

    private static let script: String = """
        declare -A groups
        while read -r change group; do
            if [ "$change" = + ]; then groups[$group]=1; else unset "groups[$group]"; fi
        done
        for group in "${!groups[@]}"; do kill -KILL -- "-$group"; done
        chmod -R u+rwX "$1"
        rm -rf "$1"
        """

    private init() throws {
        let name = "ferry-tests-" + String(UInt64.random(in: .min ... .max), radix: 36)
        directory = FileManager.default.temporaryDirectory.appendingPathComponent(name).path
        guard mkdir(directory, 0o700) == 0 else { throw FixtureError("cannot make \(directory): errno \(errno)") }
        let pipe = try Spawn.pipe()
        let null = open("/dev/null", O_WRONLY | O_CLOEXEC)
        defer {
            close(pipe.read)
            close(null)
        }
        _ = try Spawn.start(
            ["/bin/bash", "-c", Self.script, "ferry-test-janitor", directory],
            environment: ["PATH": "/usr/bin:/bin"], descriptors: [pipe.read, null, null])
        lifeline = pipe.write
    }

    /// Wraps a command so that it reports its own group on descriptor 3 before it runs. It holds the pipe open until
    /// then, so there is no moment at which a crash would leave it behind.
    static func registering(_ command: [String], in directory: String) -> [String] {
        ["/bin/sh", "-c", #"echo "+ $$" >&3 && cd "$1" && shift && exec "$@" 3>&-"#, "sh", directory] + command
    }

    func forget(group: pid_t) {
        let line = "- \(group)\n"
        _ = write(lifeline, line, line.utf8.count)
    }
}
