import FerryCore
import FerrySQLite

extension PostgresConnection {
    private static let migrations: [String] = Schema.migrations(in: .postgres)

    /// Brings the tables up to date.
    ///
    /// - Throws: `databaseTooNew` or `databaseFailed` if this version must not change the database, which is left as
    ///   is.
    func migrate() throws {
        guard try acceptedVersion() < Self.migrations.count else { return }
        guard try query("SHOW server_encoding", row: { $0.text(0) }) == ["UTF8"] else {
            throw FerryError(.databaseFailed, "The PostgreSQL database must be created with the encoding UTF8")
        }
        // Indexing a long history takes minutes.
        let usualTimeout: Duration = exchange(&timeout, with: .seconds(86_400))
        defer { timeout = usualTimeout }
        try writing {
            // The advisory lock serializes servers that start together, and the later ones find nothing left to do.
            try execute(
                script: """
                    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '5min';
                    SET LOCAL enable_seqscan = on; SELECT pg_advisory_xact_lock(hashtext('chatcave'));
                    CREATE TABLE IF NOT EXISTS chatcave_schema (version BIGINT NOT NULL)
                    """)
            let version: Int = try acceptedVersion()
            guard version < Self.migrations.count else { return }
            try refuseOlderServers()
            for index in version..<Self.migrations.count {
                try execute(script: Self.migrations[index])
                try Migration(database: self).complete(version: index + 1)
            }
            try execute(
                script: "DELETE FROM chatcave_schema; INSERT INTO chatcave_schema VALUES (\(Self.migrations.count))")
        }
    }

    /// Refuses to migrate while an older server is running, since it checks the version only when it connects and would
    /// show private rooms to everyone. Servers are detected by their `LISTEN` connection, which each opens only after
    /// its own migration.
    private func refuseOlderServers() throws {
        let sql: String = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query = $1"
        guard try number(sql, "LISTEN \(Self.channel)") == 0 else {
            throw FerryError(
                .databaseFailed, "The PostgreSQL database needs a migration; first stop the older servers that use it")
        }
    }

    /// The database's version, which is 0 if it has no tables.
    func acceptedVersion() throws -> Int {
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
