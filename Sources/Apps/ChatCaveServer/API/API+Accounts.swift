import FerryCore
import FerryJSON
import FerryServer

extension API {
    func signUp(_ request: ServerRequest, from client: Client) async throws -> ServerResponse {
        let fields: Fields = try await Fields(of: request, model: "user")
        let name: Name = try fields.name()
        guard !name.text.utf8.contains(UInt8(ascii: ":")) else {
            throw Problem(422, "The name holds a colon, which HTTP Basic cannot carry")
        }
        let password: String = try fields.string("password", length: Limits.passwordLength)
        guard try await store.reader.run({ try $0.account(foldedName: name.folded) == nil }) else {
            throw Problem.nameTaken
        }
        let passwordHash: String = try await passwords.hash(password, from: client)
        return try await startSession(for: client) { try $0.createChatter(named: name, passwordHash: passwordHash) }
    }

    func signIn(_ request: ServerRequest, from client: Client) async throws -> ServerResponse {
        let fields: Fields = try await Fields(of: request, model: "user")
        let chatter: ChatterRecord = try await passwords.chatter(
            name: fields.string("name"), password: fields.string("password"), from: client)
        return try await startSession(for: client) { _ in chatter }
    }

    func signOut(_ request: ServerRequest, from client: Client, by caller: Caller) async throws -> ServerResponse {
        let tokenHash: String? = SessionCookie.tokenHash(in: request.headers)
        try await store.write { try $0.signOut(caller.chatter, tokenHash: tokenHash) }
        return .json([:], headers: SessionCookie.headers(token: nil, for: client))
    }

    func setDevice(_ typed: String, isRegistered: Bool, by caller: Caller) async throws -> ServerResponse {
        let (token, length): (String, ClosedRange<Int>) = (typed.lowercased(), Limits.deviceTokenLength)
        guard isRegistered else {
            try await store.write { try $0.unregister(device: token, for: caller.chatter) }
            return .json([:])
        }
        guard length.contains(token.utf8.count), token.utf8.count.isMultiple(of: 2),
            token.utf8.allSatisfy({ $0.hexValue != nil })
        else { throw Problem(422, "A device token is 1 to \(length.upperBound / 2) bytes in hexadecimal") }
        try await store.write { try $0.register(device: token, for: caller.chatter) }
        return .json([:], status: 201)
    }

    private func startSession(
        for client: Client, as findChatter: @escaping @Sendable (Transaction) throws -> ChatterRecord
    ) async throws -> ServerResponse {
        let token: String = Sodium.newToken()
        let chatter: ChatterRecord = try await store.write { transaction in
            let chatter: ChatterRecord = try findChatter(transaction)
            try transaction.startSession(tokenHash: Sodium.hash(token: token), for: chatter)
            return chatter
        }
        return .json(chatter.json, status: 201, headers: SessionCookie.headers(token: token, for: client))
    }
}
