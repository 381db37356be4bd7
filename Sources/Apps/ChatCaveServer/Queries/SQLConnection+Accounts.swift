import FerryCore
import FerrySQLite

extension SQLConnection {
    /// Finds the account to sign in to. If several names have the same key, the one spelled as typed is preferred.
    func account(named typed: String) throws -> AccountRecord? {
        let sql: String = """
            SELECT \(AccountRecord.columns) FROM chatters WHERE name_key = $1 AND is_removed = 0
            ORDER BY folded_name = $2 DESC, id LIMIT 1
            """
        // PostgreSQL would read a name only up to a NUL.
        guard !typed.utf8.contains(0) else { return nil }
        return try query(sql, Name.key(for: typed), Name.spelling(of: typed), row: AccountRecord.init).first
    }

    /// Throws a 404 if there is none.
    func account(_ id: Int) throws -> AccountRecord {
        guard let account = try accounts(from: id, limit: 1).first, account.chatter.id == id else {
            throw Problem.noSuchChatter
        }
        return account
    }

    /// The first accounts whose id is at least `first`.
    func accounts(from first: Int, limit: Int) throws -> [AccountRecord] {
        let sql: String =
            "SELECT \(AccountRecord.columns) FROM chatters WHERE id >= $1 AND is_removed = 0 ORDER BY id LIMIT $2"
        return try query(sql, first, limit, row: AccountRecord.init)
    }

    /// The name of a removed account stays taken.
    func isTaken(_ name: Name) throws -> Bool {
        try number("SELECT 1 FROM chatters WHERE name_key = $1 LIMIT 1", name.key) != nil
    }

    func administratorCount() throws -> Int { try number("SELECT count(*) FROM chatters WHERE is_admin = 1") ?? 0 }

    /// The ids of accounts from version 1 whose name has the key of another's.
    func lookAlikeAccounts() throws -> [Int] {
        let sql: String = """
            SELECT id FROM chatters WHERE is_removed = 0 AND name_key IN (
                SELECT name_key FROM chatters WHERE is_removed = 0 GROUP BY name_key HAVING count(*) > 1
            ) ORDER BY id
            """
        return try query(sql) { $0.number(0) }
    }

    func session(tokenHash: String) throws -> (account: AccountRecord, expiry: WallTime)? {
        let sql: String =
            "SELECT \(AccountRecord.columns), expiry FROM sessions JOIN chatters ON id = chatter WHERE token_hash = $1"
        return try query(sql, tokenHash) { (AccountRecord($0), WallTime(milliseconds: $0.number(5))) }.first
    }

    /// The invitation, if it is valid. If it is not and one is needed, this throws a 403.
    func invitation(hash: String?, isNeeded: Bool) throws -> CodeRecord? {
        if let hash, let code = try code(hash: hash), code.chatter == nil { return code }
        guard isNeeded else { return nil }
        throw Problem(
            403,
            hash == nil
                ? "Signing up here needs an invitation from an administrator"
                : "The invitation is unknown, has expired or has been used")
    }

    /// The id of the chatter whose password the code resets. Throws a 403 if it is not valid.
    func chatter(resetBy hash: String) throws -> Int {
        guard let chatter = try code(hash: hash)?.chatter else {
            throw Problem(403, "The reset code is unknown, has expired or has been used")
        }
        return chatter
    }

    /// Nil if there is none, or it has expired.
    private func code(hash: String) throws -> CodeRecord? {
        let sql: String =
            "SELECT code_hash, chatter, is_admin, issuer, expiry FROM codes WHERE code_hash = $1 AND expiry > $2"
        return try query(sql, hash, WallTime.now.milliseconds, row: Self.code).first
    }

    /// The first open invitations whose hash comes after `hash`.
    func invitations(after hash: String, limit: Int) throws -> [CodeRecord] {
        let sql: String = """
            SELECT code_hash, chatter, is_admin, issuer, expiry FROM codes
            WHERE code_hash > $1 AND chatter IS NULL AND expiry > $2 ORDER BY code_hash LIMIT $3
            """
        return try query(sql, hash, WallTime.now.milliseconds, limit, row: Self.code)
    }

    private static func code(_ row: any SQLRow) -> CodeRecord {
        CodeRecord(
            hash: row.text(0), chatter: row.optionalID(1), isAdmin: row.number(2) != 0, issuer: row.optionalID(3),
            expiry: WallTime(milliseconds: row.number(4)))
    }
}
