import FerryCore

/// What a database file holds, in all its versions.
package struct SQLiteSchema: Sendable {
    /// What errors call the file, such as "transfer journal".
    let name: String
    /// Tells this kind of file from any other database.
    let applicationID: Int32
    /// The script at index N takes a file from version N to N + 1. One that has been released is never changed.
    package let migrations: [String]
    /// For a new file.
    let pageSize: Int

    package init(name: String, applicationID: Int32, pageSize: Int = 4096, migrations: [String]) {
        self.name = name
        self.applicationID = applicationID
        self.pageSize = pageSize
        self.migrations = migrations
    }
}
