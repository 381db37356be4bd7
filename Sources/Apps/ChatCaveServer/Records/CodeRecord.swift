import FerryJSON

/// An invitation or a password reset, which works once and until its expiry.
struct CodeRecord: Sendable {
    /// The database stores only the code's hash, so a copy of the database gives no access.
    let hash: String
    /// Whose password it resets. Nil for an invitation.
    let chatter: Int?
    /// Whether the invitation makes an administrator.
    let isAdmin: Bool
    /// Nil if it was made on the server's host.
    let issuer: Int?
    let expiry: WallTime

    var json: FerryJSONValue {
        let common: FerryJSONValue = ["expires": .string(expiry.description)]
        guard chatter == nil else { return common }
        return common.adding(["id": .string(hash), "admin": .bool(isAdmin), "issuer": issuer.map { .id($0) }])
    }

    /// The web app's address for `code`. A browser never sends a fragment, which keeps the code out of logs.
    func link(to code: String, at origin: String) -> String {
        "\(origin)/#\(chatter == nil ? "invite" : "reset")=\(code)"
    }
}
