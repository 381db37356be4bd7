import Ferry
import FerrySQLite
import FoundationEssentials

/// A queue's file, which one engine has open at a time. Its calls block.
final class TransferJournal {
    private static let schema = SQLiteSchema(
        name: "transfer journal", applicationID: 0x4652_5954, pageSize: pageSize,
        migrations: [
            """
            CREATE TABLE transfers (
                number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, group_name TEXT, ended REAL,
                record BLOB NOT NULL);
            CREATE INDEX transfers_by_group ON transfers (group_name) WHERE group_name IS NOT NULL;
            CREATE INDEX transfers_by_end ON transfers (ended) WHERE ended IS NOT NULL;
            CREATE TABLE jobs (
                transfer INTEGER PRIMARY KEY REFERENCES transfers ON DELETE CASCADE, padding BLOB NOT NULL,
                job BLOB NOT NULL);
            CREATE TABLE completions (
                number INTEGER PRIMARY KEY AUTOINCREMENT, transfer INTEGER NOT NULL REFERENCES transfers,
                record BLOB NOT NULL, reply BLOB NOT NULL);
            CREATE INDEX completions_by_transfer ON completions (transfer);
            CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
            """,
            """
            ALTER TABLE transfers ADD COLUMN list TEXT;
            CREATE INDEX unfinished_by_list ON transfers (list) WHERE list IS NOT NULL AND ended IS NULL;
            CREATE TABLE uploads (
                transfer INTEGER PRIMARY KEY REFERENCES transfers ON DELETE CASCADE, key TEXT NOT NULL,
                padding BLOB NOT NULL, resume_data BLOB NOT NULL);
            CREATE INDEX uploads_by_key ON uploads (key);
            """,
        ])
    private static let pageSize: Int = 1024
    /// The most completions kept for one repeating transfer, in case the app never acknowledges them.
    private static let maximumCompletions: Int = 1000

    let path: String
    private let lock: FileLock
    private let database: SQLiteConnection
    private var reserve: DiskReserve
    /// Starts as true, because the previous process may have died before it could erase the write-ahead log.
    private(set) var logHoldsSecret: Bool = true

    init(path: String) throws {
        guard let lock = try FileLock(path + "-lock") else {
            throw FerryError(.journalBusy, "The transfer journal \(path.quoted) is in use by another queue")
        }
        (self.path, self.lock, database) = (path, lock, try SQLiteConnection(path: path, schema: Self.schema))
        reserve = try DiskReserve(at: path + "-reserve")
        eraseSecrets()
    }

    func close() {
        database.close()
        lock.release()
    }

    func transaction<Value>(isSynced: Bool, _ body: () throws -> Value) throws -> Value {
        defer { eraseSecrets() }
        return try database.transaction(isSynced: isSynced, body)
    }

    /// A transaction that uses the disk reserve if a download has filled the disk, so that the download's failure or
    /// cancellation can still be recorded.
    func urgentTransaction(isSynced: Bool, _ body: () throws -> Void) throws {
        defer { reserve.refill() }
        for attempt in 0... {
            do {
                return try transaction(isSynced: isSynced, body)
            } catch let error as FerryError where error.code == .diskFull {
                guard attempt == 0 || reserve.spend() else { throw error }
                // After a checkpoint, the write-ahead log reuses the space that it already has.
                try? database.execute("PRAGMA wal_checkpoint")
            }
        }
    }

    func eraseSecrets() { if logHoldsSecret { logHoldsSecret = !database.eraseLog() } }

    // MARK: Transfers

    /// Returns the record with its assigned number, or nil if the transfer was already stored.
    func insert(_ transfer: NewTransfer) throws -> Record? {
        var record: Record = transfer.record
        try database.execute(
            "INSERT OR IGNORE INTO transfers (id, group_name, list, record) VALUES (?, ?, ?, ?)", record.id,
            record.group,
            record.repeatSeconds == nil ? record.list : nil,
            try Coding.encode(record))
        guard database.changeCount > 0 else { return nil }
        record.number = database.lastInsertedRow
        try insert(transfer.job, of: record.number)
        return record
    }

    func update(_ record: Record) throws {
        try database.execute(
            "UPDATE transfers SET ended = ?, record = ? WHERE number = ?", record.end?.timeIntervalSince1970,
            try Coding.encode(record), record.number)
    }

    func record(id: String) throws -> Record {
        let sql: String = "SELECT number, record FROM transfers WHERE id = ?"
        guard let record = try database.query(sql, id, row: record).first else { throw FerryError.noTransfer(id) }
        return record
    }

    func record(number: Int64) throws -> Record {
        let sql: String = "SELECT number, record FROM transfers WHERE number = ?"
        guard let record = try database.query(sql, number, row: record).first else { throw damage }
        return record
    }

    /// The next page.
    func records(inGroup group: String?, after number: Int64) throws -> [Record] {
        let start: String = "SELECT number, record FROM transfers WHERE number > ?"
        guard let group else { return try database.query(start + " ORDER BY number LIMIT 1000", number, row: record) }
        return try database.query(start + " AND group_name = ? ORDER BY number LIMIT 1000", number, group, row: record)
    }

    /// Removes and returns a page of the transfers that ended before `date` and have no completion waiting.
    ///
    /// A transfer is kept while others in its list are unfinished, so that they do not take its file name.
    func prune(before date: Date) throws -> [Record] {
        let sql: String = """
            DELETE FROM transfers WHERE number IN (
                SELECT number FROM transfers AS old
                WHERE ended < ? AND NOT EXISTS (SELECT 1 FROM completions WHERE transfer = old.number)
                    AND NOT EXISTS (SELECT 1 FROM transfers WHERE list = old.list AND ended IS NULL) LIMIT 1000)
            RETURNING number, record
            """
        return try database.query(sql, date.timeIntervalSince1970, row: record)
    }

    // MARK: Jobs

    func job(of number: Int64) throws -> Job? {
        try database.query("SELECT job FROM jobs WHERE transfer = ?", number) {
            try Coding.decode($0.data(0), or: damage) as Job
        }.first
    }

    func insert(_ job: Job, of number: Int64) throws {
        // SQLite moves rows between pages, and can leave copies that no delete overwrites. A page of padding pushes
        // the job into overflow pages, which never move.
        try database.execute(
            "INSERT INTO jobs VALUES (?, zeroblob(?), ?)", number, job.mayHoldSecret ? Self.pageSize : 0,
            try Coding.encode(job))
    }

    func forgetJob(of number: Int64, onlyIfSecret: Bool = false) throws {
        try database.execute("DELETE FROM jobs WHERE transfer = ? AND length(padding) > 0", number)
        if database.changeCount > 0 { logHoldsSecret = true }
        if !onlyIfSecret { try database.execute("DELETE FROM jobs WHERE transfer = ?", number) }
    }

    // MARK: Uploads

    func upload(of number: Int64) throws -> FerryUploadResumeData? {
        try database.query("SELECT resume_data FROM uploads WHERE transfer = ?", number) {
            try FerryUploadResumeData(encoded: $0.data(0))
        }.first
    }

    /// Lets a transfer without resume data inherit it from an earlier, failed transfer of the same upload.
    func inheritUpload(withKey key: String, for number: Int64) throws -> FerryUploadResumeData? {
        let sql: String = """
            SELECT transfer FROM uploads JOIN transfers ON number = transfer WHERE key = ? AND ended IS NOT NULL LIMIT 1
            """
        guard let failed = try database.query(sql, key, row: { $0.integer(0) }).first,
            let upload = try upload(of: failed)
        else { return nil }
        try transaction(isSynced: true) {
            try forgetUpload(of: failed)
            try setUpload(upload, withKey: key, of: number)
        }
        return upload
    }

    /// The row is padded like a job with secrets, because an upload's URL alone may grant write access.
    func setUpload(_ upload: FerryUploadResumeData, withKey key: String, of number: Int64) throws {
        try database.execute(
            "REPLACE INTO uploads VALUES (?, ?, zeroblob(?), ?)", number, key, Self.pageSize, try upload.encoded())
    }

    func forgetUpload(of number: Int64) throws {
        try database.execute("DELETE FROM uploads WHERE transfer = ?", number)
        if database.changeCount > 0 { logHoldsSecret = true }
    }

    // MARK: Completions

    func addCompletion(_ record: Record, reply: Data) throws {
        try database.execute(
            "INSERT INTO completions (transfer, record, reply) VALUES (?, ?, ?)", record.number,
            try Coding.encode(record), reply)
        guard record.repeatSeconds != nil else { return }
        try database.execute(
            """
            DELETE FROM completions WHERE number IN (
                SELECT number FROM completions WHERE transfer = ? ORDER BY number DESC LIMIT -1 OFFSET ?)
            """, record.number, Self.maximumCompletions)
    }

    func completions(after number: Int64, limit: Int) throws -> [Completion] {
        let sql: String = "SELECT number, record, reply FROM completions WHERE number > ? ORDER BY number LIMIT ?"
        return try database.query(sql, number, limit) {
            Completion(number: $0.integer(0), record: try Coding.decode($0.data(1), or: damage), reply: $0.data(2))
        }
    }

    func removeCompletion(_ number: Int64) throws {
        try database.execute("DELETE FROM completions WHERE number = ?", number)
    }

    // MARK: Settings

    func setting<Value: Decodable>(_ name: String) throws -> Value? {
        try database.query("SELECT value FROM settings WHERE name = ?", name) {
            try Coding.decode($0.data(0), or: damage) as Value
        }.first
    }

    func set(_ name: String, to value: some Encodable) throws {
        try database.execute("REPLACE INTO settings VALUES (?, ?)", name, try Coding.encode(value))
    }

    var damage: FerryError { FerryError(.databaseFailed, "The transfer journal \(path.quoted) is damaged") }

    private func record(_ row: SQLiteRow) throws -> Record {
        var record: Record = try Coding.decode(row.data(1), or: damage)
        record.number = row.integer(0)
        return record
    }
}
