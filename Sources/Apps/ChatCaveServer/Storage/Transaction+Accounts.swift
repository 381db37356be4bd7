import FerryCore
import FerrySQLite

extension Transaction {
    func createChatter(named name: Name, passwordHash: String) throws -> ChatterRecord {
        guard try database.account(foldedName: name.folded) == nil else { throw Problem.nameTaken }
        let id: Int = (try database.number("SELECT max(id) FROM chatters") ?? 0) + 1
        try database.execute(
            "INSERT INTO chatters (id, name, folded_name, password_hash) VALUES ($1, $2, $3, $4)",
            id, name.text, name.folded, passwordHash)
        return ChatterRecord(id: id, name: name.text)
    }

    /// Also ends the chatter's sessions that have expired, and the oldest beyond the limit.
    func startSession(tokenHash: String, for chatter: ChatterRecord) throws {
        let ended: [String] = try database.query(
            """
            DELETE FROM sessions WHERE chatter = $1 AND token_hash NOT IN (
                SELECT token_hash FROM sessions WHERE chatter = $1 AND expiry > $2 ORDER BY expiry DESC LIMIT $3
            ) RETURNING token_hash
            """, chatter.id, time.milliseconds, Limits.sessionsPerChatter - 1
        ) { $0.text(0) }
        if !ended.isEmpty { try signOut(chatter, tokenHash: nil) }
        try database.execute(
            "INSERT INTO sessions (token_hash, chatter, expiry) VALUES ($1, $2, $3)",
            tokenHash, chatter.id, time.after(seconds: Limits.sessionSeconds).milliseconds)
    }

    /// Ends the session if it is the chatter's own, and has every server look at the chatter's streams.
    func signOut(_ chatter: ChatterRecord, tokenHash: String?) throws {
        try database.execute("DELETE FROM sessions WHERE token_hash = $1 AND chatter = $2", tokenHash, chatter.id)
        try database.execute("UPDATE chatters SET sign_out_revision = $1 WHERE id = $2", revision, chatter.id)
    }

    /// A device belongs to whoever registered it last. The chatter's oldest beyond the limit is forgotten.
    func register(device token: String, for chatter: ChatterRecord) throws {
        try database.execute("DELETE FROM devices WHERE token = $1", token)
        try database.execute(
            """
            DELETE FROM devices WHERE chatter = $1 AND token NOT IN (
                SELECT token FROM devices WHERE chatter = $1 ORDER BY registered DESC LIMIT $2
            )
            """, chatter.id, Limits.devicesPerChatter - 1)
        try database.execute(
            "INSERT INTO devices (token, chatter, registered) VALUES ($1, $2, $3)", token, chatter.id, time.milliseconds
        )
    }

    /// Another chatter's device is as unknown as one that nobody has.
    func unregister(device token: String, for chatter: ChatterRecord) throws {
        let sql: String = "DELETE FROM devices WHERE token = $1 AND chatter = $2 RETURNING chatter"
        guard try database.number(sql, token, chatter.id) != nil else {
            throw Problem(404, "You have no device with that token")
        }
    }
}
