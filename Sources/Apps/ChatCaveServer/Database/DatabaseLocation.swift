import FerryCore
import FoundationEssentials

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
                    .invalidConfiguration, "The database must be a path or a postgres:// URL, not a \(scheme):// URL")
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

    /// The value to pass to `--database` on this host, without any password.
    var description: String {
        switch self {
        case .sqlite(let path):
            return URL(filePath: path.hasPrefix("~") ? "./" + path : path).absoluteURL.path(percentEncoded: false)
        case .postgres(let url):
            // The URL has been used to connect, so an @ can only be the end of its user part.
            var text: String = url
            if let start = url.firstIndex(of: "/"), let end = url.lastIndex(of: "@"),
                let colon = url[start..<end].firstIndex(of: ":")
            {
                text.removeSubrange(colon..<end)
            }
            let parts: [Substring] = text.split(separator: "?", maxSplits: 1)
            let address = String(parts[0])
            let query: [Substring] = parts.dropFirst().flatMap { $0.split(separator: "&") }
                .filter { ["host", "port", "user", "dbname", "sslmode"].contains($0.prefix { $0 != "=" }) }
            return query.isEmpty ? address : address + "?" + query.joined(separator: "&")
        }
    }

    /// Opens a connection, and brings the tables up to date.
    func connect() throws -> any SQLConnection {
        switch self {
        case .sqlite(let path):
            return try SQLiteFile(path: path)
        case .postgres(let url):
            let connection = try PostgresConnection(url: url)
            try connection.migrate()
            return connection
        }
    }
}
