import FerryCore
import FerrySQLite
import FoundationEssentials
import Glibc

/// Copies one snapshot of a database that may be in use. Its calls block.
struct Backup {
    private let location: DatabaseLocation

    init(of location: DatabaseLocation) { self.location = location }

    /// The file gets its final name only once it is complete and on disk, and never replaces an existing file.
    func write(to path: String) throws {
        guard fileStatus(at: path) == nil else { throw FerryError.file(.cannotWriteFile, "make", path, errno: EEXIST) }
        // SQLite would take a name that starts with "file:" for a URI.
        let partialPath: String = "\(path.hasPrefix("/") ? "" : "./")\(path).\(Sodium.newCode().prefix(8)).partial"
        let descriptor: Int32 = open(partialPath, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "make", path) }
        let file = OpenFile(descriptor: descriptor, path: path)
        defer { unlink(partialPath) }
        switch location {
        case .sqlite(let source):
            let connection: SQLiteConnection = try SQLiteFile.inspect(path: source)
            guard try connection.acceptedVersion() > 0 else { throw Self.emptyDatabase }
            try connection.execute("VACUUM INTO ?", partialPath)
        case .postgres(let url):
            guard try PostgresConnection(url: url).acceptedVersion() > 0 else { throw Self.emptyDatabase }
            try Self.dump(url, to: file)
        }
        try file.sync()
        guard FileSystem.renameExclusively(partialPath, to: path) == 0 else {
            throw FerryError.file(.cannotWriteFile, "make", path)
        }
        try OpenFile(reading: StagedFile.folder(of: path)).sync()
    }

    private static var emptyDatabase: FerryError {
        FerryError(.databaseFailed, "The database has no ChatCave tables, so there is nothing to back up")
    }

    /// Runs `pg_dump`, whose errors go to standard error. The password is passed in the environment, since other users
    /// can read a command line.
    private static func dump(_ url: String, to file: OpenFile) throws {
        var environment: [String: String] = ProcessInfo.processInfo.environment
        var settings: [String] = []
        for (name, value) in try PostgresConnection.parameters(of: url) {
            if name == "password" {
                environment["PGPASSWORD"] = value
            } else {
                settings.append("\(name)='\(value.map { "'\\".contains($0) ? "\\\($0)" : String($0) }.joined())'")
            }
        }
        let words: [String] =
            ["pg_dump", "--no-owner", "--no-acl", "--no-password"]
            + (settings.isEmpty ? [] : ["--dbname", settings.joined(separator: " ")])

        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_adddup2(&actions, file.descriptor, STDOUT_FILENO)
        // An interruption must reach the child, whatever signals this thread blocks.
        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        var noSignals = sigset_t()
        sigemptyset(&noSignals)
        posix_spawnattr_setsigmask(&attributes, &noSignals)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))

        var process: pid_t = 0
        let failure: Int32 = withCStrings(words) { arguments in
            withCStrings(environment.map { "\($0)=\($1)" }) { variables in
                posix_spawnp(
                    &process, words[0], &actions, &attributes, arguments.map { UnsafeMutablePointer(mutating: $0) },
                    variables.map { UnsafeMutablePointer(mutating: $0) })
            }
        }
        guard failure == 0 else {
            throw FerryError(
                .databaseFailed, "Cannot run pg_dump, which is in PostgreSQL's client package", errno: failure)
        }
        var status: Int32 = 0
        guard retryingInterrupts({ waitpid(process, &status, 0) }) == process, status == 0 else {
            throw FerryError(.databaseFailed, "pg_dump failed, so no backup was made")
        }
    }
}
