import FerrySQLite

/// What the store needs of SQLite and of PostgreSQL, so that each query is written once. Every call blocks.
///
/// Parameters are spelled `$1`, and are integers, text or null. Statements stay prepared, so `sql` must be a constant.
protocol SQLConnection: AnyObject {
    /// False once the other end has gone.
    var isUsable: Bool { get }

    func run(_ sql: String, _ parameters: [any SQLiteBindable], _ read: (any SQLRow) throws -> Void) throws

    /// Runs `body` as one transaction, which is on disk when this returns and is announced to other servers.
    func writing<Value>(_ body: () throws -> Value) throws -> Value

    /// Runs `body` against one snapshot.
    func reading<Value>(_ body: () throws -> Value) throws -> Value
}

/// A row of a result, valid only in the closure that is given it. NULL reads as zero or empty.
protocol SQLRow {
    func number(_ column: Int32) -> Int
    func text(_ column: Int32) -> String
}

extension SQLConnection {
    func execute(_ sql: String, _ parameters: any SQLiteBindable...) throws { try run(sql, parameters) { _ in } }

    func query<Value>(_ sql: String, _ parameters: any SQLiteBindable..., row read: (any SQLRow) -> Value) throws
        -> [Value]
    {
        var values: [Value] = []
        try run(sql, parameters) { values.append(read($0)) }
        return values
    }

    /// The first column of a result that has at most one row.
    func number(_ sql: String, _ parameters: any SQLiteBindable...) throws -> Int? {
        var value: Int?
        try run(sql, parameters) { value = $0.number(0) }
        return value
    }
}
