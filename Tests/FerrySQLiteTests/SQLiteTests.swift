import Ferry
import FerryCore
import FerrySQLite
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

struct SQLiteTests {
    let folder: TemporaryDirectory

    init() throws { folder = try TemporaryDirectory() }

    func open(_ migrations: String..., owner: Int32 = 7) throws -> SQLiteConnection {
        try SQLiteConnection(
            path: folder.file("db").path,
            schema: SQLiteSchema(name: "store", applicationID: owner, migrations: migrations))
    }

    @Test func keepsValuesAsTheyAre() throws {
        let database = try open("CREATE TABLE t (a, b, c, d, e)")
        try database.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?)", Int64.min, 0.5, "a\0'é", Data(), String?.none)
        let rows = try database.query("SELECT a, b, c, typeof(d), typeof(e) FROM t") {
            "\($0.integer(0)) \($0.text(1)) \($0.text(2)) \($0.text(3)) \($0.text(4))"
        }
        #expect(rows == ["\(Int64.min) 0.5 a\0'é blob null"])
    }

    @Test func severalMayMakeOneFileAtOnce() async throws {
        let schema = SQLiteSchema(name: "store", applicationID: 7, migrations: ["CREATE TABLE t (a)"])
        for round in 0..<10 {
            let path = folder.file("db\(round)").path
            try await withThrowingDiscardingTaskGroup { group in
                for _ in 0..<8 {
                    group.addTask {
                        try await BlockingPool.disk.run {
                            try SQLiteConnection(path: path, schema: schema).execute("INSERT INTO t VALUES (1)")
                        }
                    }
                }
            }
            let database = try SQLiteConnection(path: path, schema: schema)
            #expect(try database.query("SELECT count(*) FROM t") { $0.integer(0) } == [8])
        }
    }

    @Test func undoesATransactionOrMigrationThatFails() async throws {
        let first = "CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1)"
        let database = try open(first)
        #expect(throws: FerryError.self) {
            try database.transaction {
                for value in [2, 1] { try database.execute("INSERT INTO t VALUES (?)", value) }
            }
        }
        database.close()
        #expect(throws: FerryError.self) { try database.execute("SELECT 1") }
        #expect(throws: FerryError.self) { _ = try open(first, "INSERT INTO t VALUES (3); nonsense") }
        #expect(try open(first, "INSERT INTO t VALUES (4)").query("SELECT a FROM t") { $0.integer(0) } == [1, 4])
    }

    @Test func leavesAloneWhatIsNotItsToChange() async throws {
        try open("CREATE TABLE t (a)", "CREATE TABLE u (a)").close()
        // As a newer version leaves it when it is killed: with changes that are only in the log.
        let script = """
            import os, sqlite3, sys
            db = sqlite3.connect(sys.argv[1], isolation_level=None)
            db.execute("PRAGMA user_version = 3")
            os._exit(0)
            """
        try await ChildProcess.run("/usr/bin/python3", ["-c", script, folder.file("db").path]).checked()
        let before = try ["db", "db-wal"].map(folder.read)
        #expect(await failure { _ = try open("", "") }?.code == .databaseTooNew)
        #expect(await failure { _ = try open("", "", "", owner: 8) }?.code == .databaseFailed)
        #expect(try ["db", "db-wal"].map(folder.read) == before)
    }

    @Test func refusesAFileThatIsNoDatabase() async throws {
        let content = Data(repeating: 0x5A, count: 100_000)
        try folder.write("db", content)
        #expect(await failure { _ = try open("") }?.code == .databaseFailed)
        #expect(try folder.read("db") == content)
    }
}
