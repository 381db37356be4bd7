/// The kind of database, for the few statements that cannot be written once for both.
enum SQLDialect: Sendable {
    case sqlite
    case postgres

    /// The clause that stores a table's rows in primary key order, if the database supports that.
    var clustered: String { self == .sqlite ? "WITHOUT ROWID" : "" }

    /// The row counts that one `INSERT` may have, in descending order. Only PostgreSQL has round trips to save.
    var insertSizes: [Int] { self == .sqlite ? [1] : [256, 32, 8, 2, 1] }
}
