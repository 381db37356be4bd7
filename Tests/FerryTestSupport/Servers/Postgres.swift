import Foundation
import Synchronization

/// A PostgreSQL cluster of its own on 127.0.0.1, running until it is released.
package final class Postgres: Sendable {
    package static let password = "cluster-secret"
    private static let sharedTask = Task { try await Postgres() }

    /// For the tests that leave it running.
    package static var shared: Postgres { get async throws { try await sharedTask.value } }

    private let directory: TemporaryDirectory
    private let programs: String
    private let port: ReservedPort
    private let process = Mutex<ChildProcess?>(nil)
    private let databaseCount = Atomic(0)

    package init() async throws {
        let versions = (try? FileManager.default.contentsOfDirectory(atPath: "/usr/lib/postgresql")) ?? []
        guard let newest = versions.compactMap({ Int($0) }).max() else {
            throw FixtureError("PostgreSQL is not installed: run scripts/setup --test")
        }
        (programs, directory, port) = (
            "/usr/lib/postgresql/\(newest)/bin/", try TemporaryDirectory(), try ReservedPort()
        )
        try directory.write("password", Self.password)
        if geteuid() == 0 {
            chmod(directory.url.deletingLastPathComponent().path, 0o711)
            try await ChildProcess.run("chown", ["-R", "nobody", directory.path]).checked()
        }
        let options = ["-D", "data", "-U", "chat", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-locale", "-N"]
        try await launch("initdb", options).wait().checked()
        try await start()
    }

    /// Its commits are not synchronous unless the client insists, as a server that promises durability must.
    package func start() async throws {
        let settings = [
            "listen_addresses=127.0.0.1", "port=\(port.number)", "unix_socket_directories=", "fsync=off",
            "synchronous_commit=off", "wal_writer_delay=10s", "dynamic_shared_memory_type=mmap", "shared_buffers=32MB",
        ]
        let server = try launch("postgres", ["-D", "data"] + settings.flatMap { ["-c", $0] })
        process.withLock { $0 = server }
        try await server.waitUntil("start") { server.errors.contains("ready to accept connections") }
    }

    /// Stops it as a crash would, with no checkpoint.
    package func crash() async throws { try await process.withLock { $0 }?.stop(with: SIGQUIT) }

    package func url(_ database: String) -> String {
        "postgres://chat:\(Self.password)@127.0.0.1:\(port.number)/\(database)"
    }

    /// The URL of an empty database.
    package func newDatabase() async throws -> String {
        let name = "chat\(databaseCount.add(1, ordering: .relaxed).newValue)"
        try await run("CREATE DATABASE \(name)", at: url("postgres"))
        return url(name)
    }

    @discardableResult
    package func run(_ sql: String, at url: String) async throws -> String {
        try await ChildProcess.run(programs + "psql", ["-XqAt", "-c", sql, url]).checked().output
    }

    /// The statements that would make the database again, on any version of PostgreSQL.
    package func dump(_ url: String) async throws -> String {
        try await ChildProcess.run(programs + "pg_dump", ["--no-owner", "--no-acl", "--inserts", url]).checked().output
            .split(separator: "\n").filter { line in !["--", "\\", "SET ", "SELECT "].contains { line.hasPrefix($0) } }
            .map { $0 + "\n" }.joined()
    }

    /// PostgreSQL refuses to run as root.
    private func launch(_ program: String, _ arguments: [String]) throws -> ChildProcess {
        let unprivileged = geteuid() == 0 ? ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] : []
        let command = unprivileged + [programs + program] + arguments
        return try ChildProcess(command[0], Array(command.dropFirst()), directory: directory.url)
    }
}
