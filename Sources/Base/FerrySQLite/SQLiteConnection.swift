internal import CFerrySQLite
import FerryCore
import Glibc

/// An open database. Its calls block, and must come one at a time: use it on a ``SQLiteExecutor``.
///
/// The file is in WAL mode, readable by its owner alone, and overwrites what is deleted. Errors never hold a parameter.
package final class SQLiteConnection {
    private let path: String
    private let schema: SQLiteSchema
    private var handle: OpaquePointer?
    private var statements: [String: OpaquePointer] = [:]

    /// Opens or makes the file, and brings it up to the schema's version.
    ///
    /// - Throws: `databaseTooNew` or `databaseFailed` for a file that is not ours to change, which is left as it is.
    package convenience init(path: String, schema: SQLiteSchema) throws {
        // SQLite gives its side files the mode of this one. Closing a descriptor drops the process's locks on the
        // file, so one that exists is not opened.
        if mknod(path, S_IFREG | 0o600, 0) != 0, errno != EEXIST {
            throw FerryError.file(.cannotWriteFile, "make", path)
        }
        try self.init(inspecting: path, schema: schema)
        try prepareForWriting()
    }

    /// Opens a file that exists, at whatever version it has, and changes nothing in it.
    ///
    /// - Throws: `databaseTooNew` or `databaseFailed` for a file that is not ours to change.
    package init(inspecting path: String, schema: SQLiteSchema) throws {
        self.path = path
        self.schema = schema
        // SQLite takes a device for an empty database, and its mode would be changed below.
        var status: stat = stat()
        if stat(path, &status) == 0, status.st_mode & S_IFMT != S_IFREG {
            throw failure(.databaseFailed, "cannot be used: it is not a regular file")
        }
        try check(sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nil))
        sqlite3_busy_timeout(handle, 5000)
        _ = ferry_sqlite_checkpoint_on_close(handle, 0)
        _ = try acceptedVersion()
        _ = ferry_sqlite_checkpoint_on_close(handle, 1)
    }

    deinit { close() }

    /// Protects the file, puts it in WAL mode, and brings it up to the schema's version.
    ///
    /// - Parameter didReach: Called with the new version after each migration script, in the same transaction, for the
    ///   steps that SQL cannot express.
    package func prepareForWriting(didReach: (_ version: Int) throws -> Void = { _ in }) throws {
        for suffix in ["", "-wal", "-shm"] where chmod(path + suffix, 0o600) != 0 && errno != ENOENT {
            throw FerryError.file(.cannotWriteFile, "protect", path + suffix)
        }
        try execute(script: "PRAGMA page_size = \(schema.pageSize)")
        try enterWALMode()
        try execute(
            script: """
                PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
                PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
                """)
        if try acceptedVersion() < schema.migrations.count { try migrate(didReach: didReach) }
    }

    package var lastInsertedRow: Int64 { handle.map(sqlite3_last_insert_rowid) ?? 0 }

    /// How many rows the last statement changed.
    package var changeCount: Int { handle.map { Int(sqlite3_changes($0)) } ?? 0 }

    /// Any later call throws.
    package func close() {
        for statement in statements.values { sqlite3_finalize(statement) }
        statements = [:]
        sqlite3_close_v2(handle.take())
    }

    /// Runs one statement. It stays prepared, so `sql` must be a constant.
    package func execute(_ sql: String, _ parameters: any SQLiteBindable...) throws {
        try run(sql, parameters) { _ in }
    }

    package func query<Value>(
        _ sql: String, _ parameters: any SQLiteBindable..., row read: (SQLiteRow) throws -> Value
    ) throws -> [Value] {
        var values: [Value] = []
        try run(sql, parameters) { values.append(try read($0)) }
        return values
    }

    /// Runs `body` so that all of its changes are made, or none. Transactions do not nest.
    ///
    /// - Parameter isSynced: Whether the changes must outlast a power cut. They always outlast the process.
    package func transaction<Value>(isSynced: Bool = true, _ body: () throws -> Value) throws -> Value {
        if isSynced { try execute(script: "PRAGMA synchronous = FULL") }
        defer { if isSynced { try? execute(script: "PRAGMA synchronous = NORMAL") } }
        try execute("BEGIN IMMEDIATE")
        do {
            let value: Value = try body()
            try execute("COMMIT")
            return value
        } catch {
            // After some errors SQLite has rolled back by itself.
            try? execute("ROLLBACK")
            throw error
        }
    }

    /// Empties the log, which still holds what has been deleted. Returns false, at once, if a reader is in the way.
    package func eraseLog() -> Bool {
        guard let handle else { return false }
        sqlite3_busy_timeout(handle, 0)
        defer { sqlite3_busy_timeout(handle, 5000) }
        return sqlite3_wal_checkpoint_v2(handle, nil, SQLITE_CHECKPOINT_TRUNCATE, nil, nil) == SQLITE_OK
    }

    private func execute(script: String) throws { try check(sqlite3_exec(handle, script, nil, nil, nil)) }

    /// Runs one statement, for a caller who has its parameters as a list.
    package func run(_ sql: String, _ parameters: [any SQLiteBindable], _ read: (SQLiteRow) throws -> Void) throws {
        // Out of the cache while it runs, so that `read` can run the same text.
        var prepared: OpaquePointer? = statements.removeValue(forKey: sql)
        if prepared == nil, handle != nil { try check(sqlite3_prepare_v2(handle, sql, -1, &prepared, nil)) }
        guard let statement = prepared else { throw failure(.databaseFailed, "is closed") }
        defer {
            sqlite3_reset(statement)
            sqlite3_clear_bindings(statement)
            sqlite3_finalize(statements.updateValue(statement, forKey: sql))
        }
        for (index, parameter) in parameters.enumerated() {
            try check(parameter.sqliteValue.bind(to: statement, at: Int32(index + 1)))
        }
        while true {
            let status: Int32 = sqlite3_step(statement)
            guard status == SQLITE_ROW else { return try check(status) }
            try read(SQLiteRow(statement: statement))
        }
    }

    /// When two connections do this to a new file at once, SQLite fails one without waiting, lest they deadlock.
    private func enterWALMode() throws {
        let deadline: Uptime = Uptime.now.after(.seconds(5))
        while true {
            let status: Int32 = sqlite3_exec(handle, "PRAGMA journal_mode = WAL", nil, nil, nil)
            guard status == SQLITE_BUSY, Uptime.now < deadline else { return try check(status) }
            usleep(2000)
        }
    }

    /// The file's version, which is 0 if it has no tables.
    package func acceptedVersion() throws -> Int {
        let sql: String = """
            SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)
            FROM pragma_user_version, pragma_application_id
            """
        let (version, owner, tables): (Int64, Int64, Int64) =
            try query(sql) { ($0.integer(0), $0.integer(1), $0.integer(2)) }.first ?? (0, 0, 0)
        guard version >= 0, owner == schema.applicationID || (version, owner, tables) == (0, 0, 0) else {
            throw failure(.databaseFailed, "is another program's database")
        }
        guard version <= schema.migrations.count else {
            throw failure(
                .databaseTooNew, "is from a newer Ferry: its version is \(version), not \(schema.migrations.count)")
        }
        return Int(version)
    }

    private func migrate(didReach: (Int) throws -> Void) throws {
        try transaction {
            // Another process may have been first.
            for index in try acceptedVersion()..<schema.migrations.count {
                try execute(script: schema.migrations[index])
                try didReach(index + 1)
            }
            try execute(
                script:
                    "PRAGMA application_id = \(schema.applicationID); PRAGMA user_version = \(schema.migrations.count)")
        }
    }

    private func check(_ status: Int32) throws {
        guard status != SQLITE_OK, status != SQLITE_DONE else { return }
        let reason = String(cString: handle == nil ? sqlite3_errstr(status) : sqlite3_errmsg(handle))
        throw failure(status == SQLITE_FULL ? .diskFull : .databaseFailed, "cannot be used: \(reason.printable)")
    }

    private func failure(_ code: FerryError.Code, _ words: String) -> FerryError {
        FerryError(code, "The \(schema.name) \(path.quoted) \(words)")
    }
}
