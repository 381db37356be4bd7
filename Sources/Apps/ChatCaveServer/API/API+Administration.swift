import FerryCore
import FerryJSON
import FerryServer

extension API {
    private static let invitationsPerRead: Int = 500

    func invitations(for caller: Caller) async throws -> ServerResponse {
        try await requireAdmin(caller)
        return try await .array(from: "") { [store] hash in
            let page: [CodeRecord] = try await store.reader.run {
                try $0.invitations(after: hash, limit: Self.invitationsPerRead)
            }
            return (page.map(\.json.description), page.count < Self.invitationsPerRead ? nil : page.last?.hash)
        }
    }

    func invite(_ request: ServerRequest, from client: Client, by caller: Caller) async throws -> ServerResponse {
        try await requireAdmin(caller)
        let fields = try await Fields(of: request, model: "invite", mayBeEmpty: true)
        let isAdmin: Bool = try fields.flag("admin")
        let seconds: Int =
            try fields.integer("expires_in", in: Limits.invitationSeconds) ?? Limits.defaultInvitationSeconds
        let issued: Transaction.IssuedCode = try await administer(as: caller) {
            try $0.invite(asAdmin: isAdmin, seconds: seconds, by: caller.chatter.id)
        }
        return response(with: issued, to: request, from: client)
    }

    func revokeInvitation(_ id: String, by caller: Caller) async throws -> ServerResponse {
        try await administer(as: caller) { try $0.revokeInvitation(hash: id) }
        return .json([:])
    }

    func issueReset(_ request: ServerRequest, for id: Int, from client: Client, by caller: Caller) async throws
        -> ServerResponse
    {
        let issued: Transaction.IssuedCode = try await administer(as: caller) {
            try $0.issueReset(for: id, by: caller.chatter.id)
        }
        return response(with: issued, to: request, from: client)
    }

    func removeAccount(_ id: Int, by caller: Caller) async throws -> ServerResponse {
        try await administer(as: caller) { transaction in
            try transaction.requireAnotherAdmin(besides: id)
            try transaction.removeAccount(id)
        }
        store.purgeDeletedRooms()
        return .json([:])
    }

    func setAdmin(_ isAdmin: Bool, for id: Int, by caller: Caller) async throws -> ServerResponse {
        let account: AccountRecord = try await administer(as: caller) { transaction in
            if !isAdmin { try transaction.requireAnotherAdmin(besides: id) }
            return try transaction.setAdmin(isAdmin, for: id)
        }
        return .json(account.json)
    }

    private func requireAdmin(_ caller: Caller) async throws {
        guard try await store.reader.run({ try $0.account(caller.chatter.id) }).isAdmin else { throw Problem.notAdmin }
    }

    private func administer<Value: Sendable>(
        as caller: Caller, _ change: @escaping @Sendable (Transaction) throws -> Value
    ) async throws -> Value {
        try await store.write(as: caller) { transaction in
            try transaction.requireAdmin(caller.chatter)
            return try change(transaction)
        }
    }

    /// The link uses the host name by which the administrator reached the server.
    private func response(with issued: Transaction.IssuedCode, to request: ServerRequest, from client: Client)
        -> ServerResponse
    {
        let origin: String = request.headers["host"].map { "\(client.isSecure ? "https" : "http")://\($0)" } ?? ""
        let link: String = issued.record.link(to: issued.code, at: origin)
        return .json(issued.record.json.adding(["code": .string(issued.code), "link": .string(link)]), status: 201)
    }
}
