import FerryCore
import FerrySQLite

extension Transaction {
    /// A newly created code. This is the only time that the server has it in plain text.
    typealias IssuedCode = (code: String, record: CodeRecord)

    func invite(asAdmin isAdmin: Bool, seconds: Int, by issuer: Int?) throws -> IssuedCode {
        try issue(chatter: nil, isAdmin: isAdmin, seconds: seconds, issuer: issuer)
    }

    func revokeInvitation(hash: String) throws {
        guard try database.invitation(hash: hash, isNeeded: false) != nil else {
            throw Problem(404, "There is no such invitation")
        }
        try database.execute("DELETE FROM codes WHERE code_hash = $1", hash)
    }

    /// It replaces the chatter's earlier reset. The password works until the code is used.
    func issueReset(for chatter: Int, by issuer: Int?) throws -> IssuedCode {
        _ = try database.account(chatter)
        try database.execute("DELETE FROM codes WHERE chatter = $1", chatter)
        return try issue(chatter: chatter, isAdmin: false, seconds: Limits.resetSeconds, issuer: issuer)
    }

    func resetPassword(codeHash: String, passwordHash: String) throws -> AccountRecord {
        let chatter: Int = try database.chatter(resetBy: codeHash)
        try setPassword(hash: passwordHash, of: chatter)
        return try database.account(chatter)
    }

    private func issue(chatter: Int?, isAdmin: Bool, seconds: Int, issuer: Int?) throws -> IssuedCode {
        let code: String = Sodium.newCode()
        let record = CodeRecord(
            hash: Sodium.hash(token: code), chatter: chatter, isAdmin: isAdmin, issuer: issuer,
            expiry: time.after(seconds: seconds))
        try database.execute("DELETE FROM codes WHERE expiry <= $1", time.milliseconds)
        try database.execute(
            "INSERT INTO codes (code_hash, chatter, is_admin, issuer, expiry) VALUES ($1, $2, $3, $4, $5)",
            record.hash, chatter, isAdmin, issuer, record.expiry.milliseconds)
        return (code, record)
    }
}
