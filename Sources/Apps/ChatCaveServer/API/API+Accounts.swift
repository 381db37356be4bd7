import FerryCore
import FerryJSON
import FerryServer

extension API {
    private static let accountsPerRead: Int = 500
    private static let proxyFields: [String] = [
        "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "forwarded", "via",
    ]

    /// Unless the operator has set a policy, sign-up is open only to this machine. An undeclared proxy would open it to
    /// the network, so a request with proxy headers also needs an invitation.
    func signUpPolicy(for request: ServerRequest) -> SignUpPolicy {
        if let chosen = settings.signUpPolicy { return chosen }
        return settings.isLocal && !Self.proxyFields.contains { request.headers.contains($0) } ? .open : .invite
    }

    func signUp(_ request: ServerRequest, from client: Client) async throws -> ServerResponse {
        let fields = try await Fields(of: request, model: "user")
        let invitationHash: String? = fields.object["invite"] == nil ? nil : try fields.codeHash("invite")
        let needsInvitation: Bool = signUpPolicy(for: request) == .invite
        // Check the invitation first, so that an uninvited client cannot probe for names or trigger password hashing.
        _ = try await store.reader.run { try $0.invitation(hash: invitationHash, isNeeded: needsInvitation) }
        let name: Name = try fields.name()
        guard !name.text.utf8.contains(UInt8(ascii: ":")) else {
            throw Problem(422, "The name holds a colon, which HTTP Basic cannot carry")
        }
        let password: String = try fields.string("password", length: Limits.passwordLength)
        guard try await !store.reader.run({ try $0.isTaken(name) }) else { throw Problem.nameTaken }
        let passwordHash: String = try await passwords.hash(password, from: client)
        return try await startSession(for: client) {
            try $0.createAccount(
                named: name, passwordHash: passwordHash, invitationHash: invitationHash,
                needsInvitation: needsInvitation)
        }
    }

    func signIn(_ request: ServerRequest, from client: Client) async throws -> ServerResponse {
        let fields = try await Fields(of: request, model: "user")
        try await store.replica.catchUp()
        let caller: Caller = try await passwords.caller(
            name: fields.string("name"), password: fields.string("password"), from: client)
        return try await startSession(for: client) { transaction in
            try transaction.confirm(caller)
            return try transaction.database.account(caller.chatter.id)
        }
    }

    func signOut(_ request: ServerRequest, from client: Client, by caller: Caller) async throws -> ServerResponse {
        let tokenHash: String? = SessionCookie.tokenHash(in: request.headers)
        try await store.write(as: caller) { try $0.signOut(caller.chatter, tokenHash: tokenHash) }
        return .json([:], headers: SessionCookie.headers(token: nil, for: client))
    }

    func account(of caller: Caller) async throws -> ServerResponse {
        .json(try await store.reader.run { try $0.account(caller.chatter.id) }.json)
    }

    /// Lists the accounts. Any chatter may see them, in order to add them to a room or message them.
    func accounts(for _: Caller) async throws -> ServerResponse {
        try await .array(from: 1) { [store] first in
            try await store.reader.run { database in
                let page: [AccountRecord] = try database.accounts(from: first, limit: Self.accountsPerRead)
                let next: Int? = page.count < Self.accountsPerRead ? nil : page.last.map { $0.chatter.id + 1 }
                return (page.map(\.json.description), next)
            }
        }
    }

    func changePassword(_ request: ServerRequest, from client: Client, by caller: Caller) async throws -> ServerResponse
    {
        let fields = try await Fields(of: request, model: "user")
        let newPassword: String = try fields.string("new_password", length: Limits.passwordLength)
        // A 401 would tell the client that it is no longer signed in.
        let wrongPassword = Problem(403, "The current password is wrong")
        let prover: Caller
        do {
            prover = try await passwords.caller(
                name: caller.chatter.name, password: fields.string("password"), from: client)
        } catch let problem as Problem where problem.status == 401 {
            throw wrongPassword
        }
        guard prover.chatter.id == caller.chatter.id else { throw wrongPassword }
        let hash: String = try await passwords.hash(newPassword, from: client)
        let session: String? = SessionCookie.tokenHash(in: request.headers)
        try await store.write(as: caller) { transaction in
            try transaction.confirm(prover)
            try transaction.setPassword(hash: hash, of: caller.chatter.id, keepingSession: session)
        }
        return .json([:])
    }

    func resetPassword(_ request: ServerRequest, from client: Client) async throws -> ServerResponse {
        let fields = try await Fields(of: request, model: "user")
        let codeHash: String = try fields.codeHash("code")
        let password: String = try fields.string("new_password", length: Limits.passwordLength)
        // Check the code first, so that a client without a valid one cannot trigger password hashing.
        _ = try await store.reader.run { try $0.chatter(resetBy: codeHash) }
        let hash: String = try await passwords.hash(password, from: client)
        return try await startSession(for: client) { try $0.resetPassword(codeHash: codeHash, passwordHash: hash) }
    }

    private func startSession(
        for client: Client, as findAccount: @escaping @Sendable (Transaction) throws -> AccountRecord
    ) async throws -> ServerResponse {
        let token: String = Sodium.newToken()
        let account: AccountRecord = try await store.write { transaction in
            let account: AccountRecord = try findAccount(transaction)
            try transaction.startSession(tokenHash: Sodium.hash(token: token), for: account.chatter)
            return account
        }
        return .json(account.json, status: 201, headers: SessionCookie.headers(token: token, for: client))
    }
}
