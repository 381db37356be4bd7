import FerryCore

/// Where a server keeps everything.
enum DatabaseLocation: Sendable {
    case sqlite(path: String)
    case postgres(url: String)

    init(_ text: String) throws(FerryError) {
        let scheme: Substring = text.prefix { $0.isLetter || $0.isNumber || $0 == "+" }
        let rest: Substring = text.dropFirst(scheme.count)
        if rest.hasPrefix("://") {
            guard scheme == "postgres" || scheme == "postgresql" else {
                throw FerryError(
                    .invalidConfiguration, "The database is a path or a postgres:// URL, not a \(scheme):// URL")
            }
            self = .postgres(url: text)
        } else {
            guard !text.isEmpty else { throw FerryError(.invalidConfiguration, "The database's path is empty") }
            // A mistyped URL, or libpq's `host=… password=…`, must not become the name of a new file.
            guard !rest.hasPrefix("="), !(scheme.hasPrefix("postgres") && rest.hasPrefix(":")) else {
                throw FerryError(
                    .invalidConfiguration, "Name PostgreSQL by a postgres:// URL, or start a file's path with ./")
            }
            // SQLite gives names such as ":memory:" and "file:…" a meaning of their own.
            self = .sqlite(path: !text.hasPrefix("/") && text.contains(":") ? "./" + text : text)
        }
    }

    /// Whether other servers may change it.
    var isShared: Bool { if case .postgres = self { true } else { false } }

    /// Opens a connection, and brings the tables up to date.
    func connect() throws -> any SQLConnection {
        switch self {
        case .sqlite(let path):
            return try SQLiteFile(path: path)
        case .postgres(let url):
            let connection: PostgresConnection = try PostgresConnection(url: url)
            try connection.migrate()
            return connection
        }
    }
}
