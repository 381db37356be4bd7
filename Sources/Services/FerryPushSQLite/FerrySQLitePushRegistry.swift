import FerryPush
import FerrySQLite
import FoundationEssentials

/// A registry of device tokens in an SQLite file, which only its owner can read. Several processes may share it.
///
/// Each user keeps their 1,000 most recently registered devices.
public actor FerrySQLitePushRegistry: FerryPushRegistry {
    /// Beyond this, a user's devices that were registered longest ago are forgotten.
    private static let maximumDevices: Int = 1000
    private static let pageSize: Int = 1000

    private static let schema = SQLiteSchema(
        name: "push registry", applicationID: 0x4650_5348,
        migrations: [
            """
            CREATE TABLE devices (token TEXT PRIMARY KEY, user TEXT NOT NULL, registered REAL NOT NULL) WITHOUT ROWID;
            CREATE INDEX devices_by_user ON devices (user, registered);
            """
        ])

    private let executor = SQLiteExecutor()
    private let path: String
    private var connection: SQLiteConnection?

    /// A dedicated executor, which keeps blocking disk I/O off the cooperative thread pool.
    public nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    /// Opens or makes the file.
    ///
    /// - Throws: `cannotWriteFile`, `databaseFailed`, or `databaseTooNew` for a later version's file, which is left alone.
    public init(file: URL) async throws {
        path = try file.filePath(or: .cannotWriteFile)
        // An async initializer moves to the actor's executor once its properties are set.
        _ = try database()
    }

    /// Registers `token` for `user` as of `date`. The change is synced to disk before this returns.
    public func register(_ token: FerryDeviceToken, for user: String, at date: Date) throws {
        let database: SQLiteConnection = try database()
        try database.transaction {
            try database.execute("INSERT OR REPLACE INTO devices VALUES (?, ?, ?)", token.hex, user, date.milliseconds)
            try database.execute(
                """
                DELETE FROM devices WHERE token IN
                    (SELECT token FROM devices WHERE user = ? ORDER BY registered DESC LIMIT -1 OFFSET ?)
                """, user, Self.maximumDevices)
        }
    }

    /// Forgets `token` if it is `user`'s.
    public func unregister(_ token: FerryDeviceToken, for user: String) throws {
        let database: SQLiteConnection = try database()
        try database.transaction {
            try database.execute("DELETE FROM devices WHERE token = ? AND user = ?", token.hex, user)
        }
    }

    /// The tokens of a user's devices, the one registered longest ago first.
    public func tokens(of user: String) throws -> [FerryDeviceToken] {
        try database().query("SELECT token FROM devices WHERE user = ? ORDER BY registered", user) {
            try FerryDeviceToken($0.text(0))
        }
    }

    /// Forgets a token, unless it was registered after `date`.
    public func prune(_ token: FerryDeviceToken, deadSince date: Date) throws {
        // Not synced: a prune that is lost happens again.
        try database().execute("DELETE FROM devices WHERE token = ? AND registered <= ?", token.hex, date.milliseconds)
    }

    /// Every token, read a page at a time. No token appears twice, even if the registry changes during the iteration.
    public nonisolated var allTokens: some AsyncSequence<FerryDeviceToken, any Error> & Sendable {
        Pages<FerryDeviceToken> { last in
            let page: [FerryDeviceToken] = try await self.page(after: last?.hex ?? "")
            return page.isEmpty ? nil : page
        }
    }

    private func page(after token: String) throws -> [FerryDeviceToken] {
        try database().query("SELECT token FROM devices WHERE token > ? ORDER BY token LIMIT ?", token, Self.pageSize) {
            try FerryDeviceToken($0.text(0))
        }
    }

    private func database() throws -> SQLiteConnection {
        let open: SQLiteConnection = try connection ?? SQLiteConnection(path: path, schema: Self.schema)
        connection = open
        return open
    }
}

extension Date {
    /// As precise as APNs's own timestamps.
    fileprivate var milliseconds: Double { (timeIntervalSince1970 * 1000).rounded() }
}
