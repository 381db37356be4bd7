import FerryCore
import FerrySQLite

extension PostgresConnection {
    private static let migrations: [String] = Schema.migrations(clustered: "")

    /// Brings the tables up to date.
    ///
    /// - Throws: `databaseTooNew` or `databaseFailed` for a database that is not ours to change, which stays as it is.
    func migrate() throws {
        guard try acceptedVersion() < Self.migrations.count else { return }
        guard try query("SHOW server_encoding", row: { $0.text(0) }) == ["UTF8"] else {
            throw FerryError(.databaseFailed, "The PostgreSQL database must be created with the encoding UTF8")
        }
        try writing {
            // Servers that start together take turns, and the later ones find nothing left to do.
            try execute(
                script: """
                    SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('chatcave'));
                    CREATE TABLE IF NOT EXISTS chatcave_schema (version BIGINT NOT NULL)
                    """)
            for script in Self.migrations.dropFirst(try acceptedVersion()) { try execute(script: script) }
            try execute(
                script: "DELETE FROM chatcave_schema; INSERT INTO chatcave_schema VALUES (\(Self.migrations.count))")
        }
    }

    private func acceptedVersion() throws -> Int {
        guard try number("SELECT count(to_regclass('chatcave_schema'))") == 1 else { return 0 }
        let version: Int = try number("SELECT max(version) FROM chatcave_schema") ?? 0
        guard (0...Self.migrations.count).contains(version) else {
            throw FerryError(
                .databaseTooNew,
                "The PostgreSQL database is from a newer Ferry: its version is \(version), not \(Self.migrations.count)"
            )
        }
        return version
    }
}
