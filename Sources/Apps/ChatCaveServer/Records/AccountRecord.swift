import FerryJSON

/// A chatter's id and name, as other members of a room see them.
struct ChatterRecord: Sendable {
    let id: Int
    let name: String

    var json: FerryJSONValue { ["id": .id(id), "name": .string(name)] }
}

/// An account that has not been removed.
struct AccountRecord: Sendable {
    /// What `init(_:)` reads.
    static let columns: String = "chatters.id, chatters.name, is_admin, password_hash, sign_out_revision"

    let chatter: ChatterRecord
    let isAdmin: Bool
    let passwordHash: String
    /// The revision at which a session of it last ended, or its password changed.
    let signOutRevision: Int

    init(_ row: any SQLRow) {
        chatter = ChatterRecord(id: row.number(0), name: row.text(1))
        isAdmin = row.number(2) != 0
        passwordHash = row.text(3)
        signOutRevision = row.number(4)
    }

    var json: FerryJSONValue { chatter.json.adding(["admin": isAdmin ? true : nil]) }
}
