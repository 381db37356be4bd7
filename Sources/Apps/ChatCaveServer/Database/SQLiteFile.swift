import FerryCore
import FerrySQLite
import Glibc

/// A connection to the embedded database.
final class SQLiteFile: SQLConnection {
    private static let schema = SQLiteSchema(
        name: "chat database", applicationID: 0x4368_4376, migrations: Schema.migrations(in: .sqlite))

    private let connection: SQLiteConnection
    /// Statements rewritten from `$2` to `?2`. SQLite numbers `$2` by where it first appears, but `?2` by its digits.
    private var translations: [String: String] = [:]

    /// Opens an existing file, and migrates its tables. An empty file becomes a new database.
    init(path: String) throws {
        connection = try Self.inspect(path: path)
        try connection.prepareForWriting { try Migration(database: self).complete(version: $0) }
    }

    /// Opens a file that exists, and changes nothing in it.
    static func inspect(path: String) throws -> SQLiteConnection {
        guard let status = fileStatus(at: path, followingLinks: true) else {
            throw FerryError.file(.cannotReadFile, "open", path)
        }
        let connection = try SQLiteConnection(inspecting: path, schema: schema)
        // Until its first checkpoint, a live database has all its tables in the file that ends in -wal.
        guard try status.st_size == 0 || connection.acceptedVersion() > 0 else {
            throw FerryError(
                .databaseFailed,
                """
                The chat database \(path.quoted) has no tables, as happens when a live database is copied with cp. \
                Restore a copy from 'chatcave admin backup', or remove the file to start anew
                """)
        }
        return connection
    }

    /// Whether opening the file would need no migration.
    static func isUpToDate(path: String) throws -> Bool {
        try inspect(path: path).acceptedVersion() == schema.migrations.count
    }

    /// Locks the file against other servers, since they would not be notified of this server's changes.
    ///
    /// Closing the result drops SQLite's own locks too, so it must outlive every connection.
    ///
    /// - Parameter advice: What the error adds if another server has the file.
    static func claim(path: String, advice: String = "servers can share only a PostgreSQL database") throws -> OpenFile
    {
        let descriptor: Int32 = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "open", path) }
        let file = OpenFile(descriptor: descriptor, path: path)
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
            guard errno == EWOULDBLOCK else { throw FerryError.file(.cannotWriteFile, "lock", path) }
            throw FerryError(
                .databaseFailed, "Another server is using \(path.quoted); \(advice)")
        }
        return file
    }

    var dialect: SQLDialect { .sqlite }
    var isUsable: Bool { true }

    func run(_ sql: String, _ parameters: [any SQLiteBindable], _ read: (any SQLRow) throws -> Void) throws {
        try connection.run(translation(of: sql), parameters) { try read($0) }
    }

    func writing<Value>(_ body: () throws -> Value) throws -> Value { try connection.transaction(body) }

    func reading<Value>(_ body: () throws -> Value) throws -> Value {
        try connection.execute("BEGIN")
        defer { try? connection.execute("ROLLBACK") }
        return try body()
    }

    func eraseLog() { _ = connection.eraseLog() }

    private func translation(of sql: String) -> String {
        if let known = translations[sql] { return known }
        let text = String(sql.map { $0 == "$" ? "?" : $0 })
        translations[sql] = text
        return text
    }
}

extension SQLiteRow: SQLRow {
    func number(_ column: Int32) -> Int { Int(integer(column)) }
}
