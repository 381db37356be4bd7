import FerryCore
import FerrySQLite

/// One connection and a thread to block on it. The connection is opened at first use, and again after it is lost.
actor DatabaseLane {
    private let executor = SQLiteExecutor()
    private let location: DatabaseLocation
    private var connection: (any SQLConnection)?
    /// Work that queued behind a slow, failed connect gets the same error, instead of each waiting for its own attempt.
    private var latestFailure: (error: any Error, time: Uptime)?
    private var isClosed: Bool = false

    nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }

    init(_ location: DatabaseLocation) { self.location = location }

    func run<Value: Sendable>(askedAt: Uptime = .now, _ work: @Sendable (any SQLConnection) throws -> Value) throws
        -> Value
    {
        if let connection, connection.isUsable { return try work(connection) }
        connection = nil
        guard !isClosed else { throw FerryError(.databaseFailed, "The database is closed") }
        if let latestFailure, askedAt < latestFailure.time { throw latestFailure.error }
        let opened: any SQLConnection
        do { opened = try location.connect() } catch {
            latestFailure = (error, .now)
            throw error
        }
        connection = opened
        return try work(opened)
    }

    func close() {
        connection = nil
        isClosed = true
    }
}
