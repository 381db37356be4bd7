import Ferry
import FerryPlatform

extension ChatCaveService {

    /// Every account on the server. Anyone who is signed in may list them, to add them to a room or write to them.
    public func accounts() async throws -> [ChatAccount] { try await channel.fetch(api.call(.get, "users")) }

    /// Whether the signed-in chatter is an administrator.
    public func isAdmin() async throws -> Bool {
        let own: ChatAccount = try await channel.fetch(api.call(.get, "account"))
        return own.isAdmin
    }

    /// Creates an invitation that is good for one account. Only administrators may call this.
    ///
    /// - Parameters:
    ///   - asAdmin: Whether the new account is an administrator.
    ///   - lifetime: How long it works, from a second to 30 days. Nil is the server's default of 7 days.
    public func invite(asAdmin: Bool = false, lifetime: Duration? = nil) async throws -> IssuedCode {
        struct Fields: Encodable {
            enum CodingKeys: String, CodingKey {
                case admin
                case seconds = "expires_in"
            }

            let admin: Bool
            let seconds: Int64?
        }
        // Clamping keeps `components` from trapping. The server rejects both bounds, so a bad lifetime still fails.
        let seconds: Int64? = lifetime.map { min(max($0, .zero), .seconds(Int32.max)).components.seconds }
        return try await issue(
            .invitation, by: api.call(.post, "invites").sending(Fields(admin: asAdmin, seconds: seconds)))
    }

    /// The invitations that can still be used. Only administrators may list them.
    public func invitations() async throws -> [ChatInvitation] { try await channel.fetch(api.call(.get, "invites")) }

    /// Revokes an invitation. Only administrators may call this.
    public func revokeInvitation(_ id: ChatInvitation.ID) async throws {
        try await channel.send(api.call(.delete, "invites/\(id)"))
    }

    /// Creates a code that lets a chatter set a new password. Only administrators may call this.
    ///
    /// It replaces that chatter's earlier code. The old password works until the code is used.
    public func issuePasswordReset(for chatter: Chatter.ID) async throws -> IssuedCode {
        try await issue(.reset, by: api.call(.post, "users/\(chatter)/reset"))
    }

    /// Removes an account permanently, and ends its sessions. Its messages stay. Only administrators may call this.
    public func removeAccount(_ chatter: Chatter.ID) async throws {
        try await channel.send(api.call(.delete, "users/\(chatter)"))
    }

    /// Grants or revokes a chatter's administrator role. Only administrators may call this.
    public func setAdmin(_ isAdmin: Bool, for chatter: Chatter.ID) async throws {
        try await channel.send(api.call(isAdmin ? .put : .delete, "users/\(chatter)/admin"))
    }

    private func issue(_ purpose: CodeLink.Purpose, by call: FerryRequest) async throws -> IssuedCode {
        var issued: IssuedCode = try await channel.fetch(call)
        // Behind a proxy, the server may not know the scheme, the host or the path by which it is reached.
        let address: Substring = server.absoluteString.prefix { $0 != "#" }
        issued.link = "\(address)\(address.hasSuffix("/") ? "" : "/")#\(purpose.rawValue)=\(issued.code)"
        return issued
    }
}
