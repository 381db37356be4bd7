import FerryCore
import FerrySQLite

extension Transaction {
    /// Uses up the invitation, if it is valid.
    func createAccount(named name: Name, passwordHash: String, invitationHash: String?, needsInvitation: Bool) throws
        -> AccountRecord
    {
        let invitation: CodeRecord? = try database.invitation(hash: invitationHash, isNeeded: needsInvitation)
        guard try !database.isTaken(name) else { throw Problem.nameTaken }
        try database.execute("DELETE FROM codes WHERE code_hash = $1", invitation?.hash)
        let id: Int = (try database.number("SELECT max(id) FROM chatters") ?? 0) + 1
        try database.execute(
            """
            INSERT INTO chatters (id, name, folded_name, name_key, password_hash, is_admin)
            VALUES ($1, $2, $3, $4, $5, $6)
            """, id, name.text, Name.spelling(of: name.text), name.key, passwordHash, invitation?.isAdmin ?? false)
        return try database.account(id)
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
        if !ended.isEmpty { try announceSignOut(of: chatter.id) }
        try database.execute(
            "INSERT INTO sessions (token_hash, chatter, expiry) VALUES ($1, $2, $3)",
            tokenHash, chatter.id, time.after(seconds: Limits.sessionSeconds).milliseconds)
    }

    /// Ends the session if it is the chatter's own.
    func signOut(_ chatter: ChatterRecord, tokenHash: String?) throws {
        try database.execute("DELETE FROM sessions WHERE token_hash = $1 AND chatter = $2", tokenHash, chatter.id)
        try announceSignOut(of: chatter.id)
    }

    /// Also revokes whatever somebody who knew the old password could have created: sessions, devices, subscriptions
    /// and the codes that the account issued. A pending password reset is revoked too.
    ///
    /// - Parameter kept: The token hash of the one session that stays valid.
    func setPassword(hash: String, of id: Int, keepingSession kept: String? = nil) throws {
        try database.execute("UPDATE chatters SET password_hash = $1 WHERE id = $2", hash, id)
        try database.execute("DELETE FROM sessions WHERE chatter = $1 AND token_hash <> $2", id, kept ?? "")
        try database.execute("DELETE FROM subscriptions WHERE chatter = $1 AND session IS NULL", id)
        try database.execute("DELETE FROM devices WHERE chatter = $1", id)
        try database.execute("DELETE FROM codes WHERE chatter = $1 OR issuer = $1", id)
        try announceSignOut(of: id)
    }

    /// Demoting an administrator revokes the codes that they issued.
    func setAdmin(_ isAdmin: Bool, for id: Int) throws -> AccountRecord {
        try flush()
        try database.execute("UPDATE chatters SET is_admin = $1 WHERE id = $2 AND is_removed = 0", isAdmin, id)
        if !isAdmin { try database.execute("DELETE FROM codes WHERE issuer = $1", id) }
        return try database.account(id)
    }

    /// The account leaves all its rooms and can never sign in again. Its messages and its name stay.
    func removeAccount(_ id: Int) throws {
        let chatter: ChatterRecord = try database.account(id).chatter
        for room in try database.query("SELECT room FROM members WHERE chatter = $1", id, row: { $0.number(0) }) {
            try takeOut(chatter, of: room, notice: "\(chatter.name) was removed from the server")
        }
        try setPassword(hash: "", of: id)
        try database.execute("UPDATE chatters SET is_removed = 1, is_admin = 0 WHERE id = $1", id)
    }

    /// Throws a 409 if the server would have no administrator without this account.
    func requireAnotherAdmin(besides id: Int) throws {
        guard try database.account(id).isAdmin, try database.administratorCount() == 1 else { return }
        throw Problem(409, "That is the only administrator; promote another first")
    }

    /// Has every server check the chatter's remembered passwords, sessions and streams again.
    private func announceSignOut(of id: Int) throws {
        try flush()
        try database.execute("UPDATE chatters SET sign_out_revision = $1 WHERE id = $2", revision, id)
    }
}
