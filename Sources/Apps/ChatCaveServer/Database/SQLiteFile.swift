import FerryCore
import FerrySQLite
import Glibc

/// A connection to the embedded database.
final class SQLiteFile: SQLConnection {
    private static let schema: SQLiteSchema = SQLiteSchema(
        name: "chat database", applicationID: 0x4368_4376, migrations: Schema.migrations(clustered: "WITHOUT ROWID"))

    private let connection: SQLiteConnection
    /// SQLite numbers `$2` by where it first stands, and `?2` by its digits.
    private var translations: [String: String] = [:]

    init(path: String) throws { connection = try SQLiteConnection(path: path, schema: Self.schema) }

    /// Keeps other servers off the file, since none would hear of this one's changes.
    ///
    /// Closing the result drops SQLite's own locks too, so it must outlive every connection.
    static func claim(path: String) throws -> OpenFile {
        let descriptor: Int32 = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw FerryError.file(.cannotWriteFile, "open", path) }
        let file: OpenFile = OpenFile(descriptor: descriptor, path: path)
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
            guard errno == EWOULDBLOCK else { throw FerryError.file(.cannotWriteFile, "lock", path) }
            throw FerryError(
                .databaseFailed, "Another server is using \(path.quoted); servers can share only a PostgreSQL database")
        }
        return file
    }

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

    private func translation(of sql: String) -> String {
        if let known = translations[sql] { return known }
        let text: String = String(sql.map { $0 == "$" ? "?" : $0 })
        translations[sql] = text
        return text
    }
}

extension SQLiteRow: SQLRow {
    func number(_ column: Int32) -> Int { Int(integer(column)) }
}
