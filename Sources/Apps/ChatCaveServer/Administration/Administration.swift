import FerryCore
import FerrySQLite

/// What `chatcave admin` does to a database, whether or not servers are using it.
///
/// Anyone who can open the database may run these operations, which is how a server gets its first administrator.
package struct Administration: Sendable {
    package struct Account: Encodable, Sendable {
        package let id: String
        package let name: String
        package let admin: Bool
    }

    /// An invitation or a password reset.
    package struct Code: Encodable, Sendable {
        package let code: String
        /// A link into the web app. It is relative if the server's URL was not given.
        package let link: String
        package let expires: String
    }

    /// How an account is named.
    package enum Reference: Sendable {
        case name(String)
        case id(Int)
    }

    package static let invitationSeconds: ClosedRange<Int> = Limits.invitationSeconds

    private let location: DatabaseLocation

    /// - Parameter database: A path for SQLite, or a `postgres://` URL.
    package init(database: String) throws {
        try Sodium.start()
        location = try DatabaseLocation(database)
    }

    /// Whether the database is a file that does not exist.
    package var isMissing: Bool {
        if case .sqlite(let path) = location { fileStatus(at: path, followingLinks: true) == nil } else { false }
    }

    /// - Parameter origin: The server's URL, without a final slash.
    package func invite(asAdmin isAdmin: Bool, seconds: Int?, origin: String) async throws -> Code {
        try await change {
            Code(
                try $0.invite(asAdmin: isAdmin, seconds: seconds ?? Limits.defaultInvitationSeconds, by: nil),
                at: origin)
        }
    }

    package func issueReset(for account: Reference, origin: String) async throws -> Code {
        try await change { Code(try $0.issueReset(for: $0.database.account(account).chatter.id, by: nil), at: origin) }
    }

    package func accounts() async throws -> [Account] {
        try await connect { try $0.accounts(from: 1, limit: .max).map(Account.init) }
    }

    package func setAdmin(_ isAdmin: Bool, for account: Reference) async throws -> Account {
        try await change { Account(try $0.setAdmin(isAdmin, for: $0.database.account(account).chatter.id)) }
    }

    /// Returns when no server accepts the account any more.
    package func remove(_ account: Reference) async throws -> Account {
        let removed: Account = try await change { transaction in
            let record: AccountRecord = try transaction.database.account(account)
            try transaction.removeAccount(record.chatter.id)
            return Account(record)
        }
        if !location.isShared { try await Task.sleep(for: Replica.lease) }
        return removed
    }

    /// Writes a consistent copy to a new file, without migrating or blocking the database.
    package func backUp(to path: String) async throws {
        try await BlockingPool.disk.run { [location] in try Backup(of: location).write(to: path) }
    }

    /// What the operator of a server on this database should be told at its start.
    static func advice(on database: any SQLConnection, at location: DatabaseLocation) throws -> [String] {
        var lines: [String] = []
        let flag: String = "--database \(location.description.shellQuoted)"
        if try database.administratorCount() == 0 {
            lines.append("This server has no administrator. To invite one, run: chatcave admin invite --admin \(flag)")
            if try !database.accounts(from: 1, limit: 1).isEmpty {
                lines.append("Or promote an account: chatcave admin promote NAME \(flag)")
            }
        }
        let lookAlikes: [Int] = try database.lookAlikeAccounts()
        if !lookAlikes.isEmpty {
            let ids: String = lookAlikes.prefix(20).map(String.init).joined(separator: ", ")
            lines.append("Some accounts have names that look alike (ids \(ids)). See: chatcave admin users \(flag)")
        }
        return lines
    }

    private func change<Value: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Value) async throws
        -> Value
    {
        try await connect { try Transaction.run(on: $0, body) }
    }

    private func connect<Value: Sendable>(_ work: @escaping @Sendable (any SQLConnection) throws -> Value) async throws
        -> Value
    {
        try await BlockingPool.disk.run { [location, isMissing] in
            var claim: OpenFile?
            // An older server must not have its tables migrated while it runs.
            if case .sqlite(let path) = location, try isMissing || !SQLiteFile.isUpToDate(path: path) {
                claim = try SQLiteFile.claim(path: path, advice: "it must be restarted with this version first")
            }
            defer { withExtendedLifetime(claim) {} }
            do { return try work(location.connect()) } catch let problem as Problem {
                throw FerryError(.invalidConfiguration, problem.detail)
            }
        }
    }
}

extension Administration.Account {
    fileprivate init(_ record: AccountRecord) {
        self.init(id: String(record.chatter.id), name: record.chatter.name, admin: record.isAdmin)
    }
}

extension Administration.Code {
    fileprivate init(_ issued: Transaction.IssuedCode, at origin: String) {
        self.init(
            code: issued.code, link: issued.record.link(to: issued.code, at: origin),
            expires: issued.record.expiry.description)
    }
}

extension SQLConnection {
    /// Finds an account. The name must be unambiguous, since guessing among look-alike names could promote an impostor.
    fileprivate func account(_ reference: Administration.Reference) throws -> AccountRecord {
        switch reference {
        case .id(let id):
            return try account(id)
        case .name(let name):
            let sql: String = "SELECT id FROM chatters WHERE name_key = $1 AND is_removed = 0 ORDER BY id"
            let ids: [Int] = try query(sql, Name.key(for: name)) { $0.number(0) }
            guard let id = ids.first else { throw Problem(404, "There is no account called \(name.quoted)") }
            guard ids.count == 1 else {
                let list: String = ids.map(String.init).joined(separator: ", ")
                throw Problem(409, "Several accounts look like \(name.quoted); name one with --id: \(list)")
            }
            return try account(id)
        }
    }
}

extension String {
    fileprivate var shellQuoted: String {
        allSatisfy { $0.isLetter || $0.isNumber || "/._-:@".contains($0) }
            ? self : "'" + map { $0 == "'" ? #"'\''"# : String($0) }.joined() + "'"
    }
}
