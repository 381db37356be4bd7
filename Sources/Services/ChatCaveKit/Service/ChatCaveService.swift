import Ferry
import FerryPlatform
import Synchronization

/// A client for one account on a ChatCave server.
///
/// ```swift
/// let service = try ChatCaveService(server: url)
/// try await service.signIn(name: "ada", password: password)
/// let room = try await service.createRoom(named: "Engines")
/// try await service.post("Hello", to: room.id)
/// for try await message in service.follow(room.id) { print(message.author, message.text) }
/// ```
///
/// Calls throw ``ChatCaveError``, `CancellationError`, or what the sign-in handler throws. Each also has a callback
/// form, which ``cancel(_:)`` can end. A service needs no shutdown.
public final class ChatCaveService: Sendable {
    let calls = Calls()
    let pollingInterval: Duration
    let api: FerryBaseURL
    private let current: Mutex<Channel>
    private let authenticator: ChatAuthenticator

    /// The current channel. Signing out replaces it, so a call that makes several requests must read it only once.
    var channel: Channel { current.withLock { $0 } }

    /// The URL that the service was made with.
    public var server: URL { api.url }

    /// Makes a service for the server at this `http` or `https` URL, which may have a path. It sends nothing yet.
    public init(server: URL, configuration: Configuration = Configuration()) throws(ChatCaveError) {
        guard ["http", "https"].contains(server.scheme?.lowercased()), server.query() == nil, server.user() == nil,
            let authenticator = try? ChatAuthenticator(server: server, configuration: configuration)
        else {
            throw ChatCaveError(
                .misconfigured, "The server's URL must be http or https, with a host and without a user name or query")
        }
        var session: FerrySession.Configuration = configuration.session
        session.challengeHandler = { try await authenticator.answer($0) }
        api = FerryBaseURL(server)
        current = Mutex(
            Channel(
                api: api, session: FerrySession(configuration: session), passwordChange: authenticator.passwordChange))
        self.authenticator = authenticator
        pollingInterval = configuration.pollingInterval
    }

    /// The server's public information. It needs no account.
    public func serverInfo() async throws -> ChatServerInfo {
        struct Reply: Decodable {
            enum CodingKeys: String, CodingKey {
                case signup
                case webPushKey = "web_push_key"
            }

            let signup: String
            let webPushKey: String?
        }
        let reply: Reply = try await channel.fetch(api.call(.get, "server"))
        return ChatServerInfo(needsInvitation: reply.signup != "open", webPushKey: reply.webPushKey)
    }

    /// Makes an account and signs in to it.
    @discardableResult
    public func signUp(name: String, password: String) async throws -> Chatter {
        try await signUp(name: name, password: password, invitation: nil)
    }

    /// Makes an account with an invitation, which is a code or the link that holds it, and signs in to it.
    ///
    /// - Throws: `notAllowed` if the server needs an invitation and this one is missing, used or expired.
    @discardableResult
    public func signUp(name: String, password: String, invitation: String?) async throws -> Chatter {
        try await enter(password: password) {
            try await $0.signUp(name: name, password: password, invitation: invitation)
        }
    }

    /// Sets a new password with a reset code, or the link that holds it, and signs in to that account.
    @discardableResult
    public func resetPassword(code: String, to password: String) async throws -> Chatter {
        try await enter(password: password) { try await $0.resetPassword(code: code, to: password) }
    }

    /// Changes the password and stores the new one. This service's feeds continue, and the account's other sessions
    /// end.
    ///
    /// - Throws: `wrongPassword` if `present` is not the account's password.
    public func changePassword(from present: String, to new: String) async throws {
        let channel: Channel = channel
        let own: Chatter = try await channel.fetch(api.call(.get, "account"))
        try await channel.scope.run { [authenticator] in
            try await authenticator.passwordChange.run {
                try await authenticator.changePassword(of: own.name, from: present, to: new)
                let credential = FerryCredential(user: own.name, password: new)
                try await self.keep(credential, in: channel)
                return credential
            }
        }
    }

    /// Checks the password, and keeps it for later calls and in the credential store.
    @discardableResult
    public func signIn(name: String, password: String) async throws -> Chatter {
        try await enter(password: password) { try await $0.signIn(name: name, password: password) }
    }

    /// Cancels the calls and feeds in progress, forgets the password and then tells the server. The account stays.
    ///
    /// If the server cannot be notified, the call throws, but the password is still forgotten.
    public func signOut() async throws {
        let (ended, channel): (LoginScope, Channel) = current.withLock { channel in
            let ended: LoginScope = exchange(&channel.scope, with: LoginScope())
            return (ended, channel)
        }
        ended.end()
        authenticator.passwordChange.forget()
        // This closes the streams that feeds are reading.
        channel.session.cancelAll()
        // Use a separate task, so that cancelling the caller does not interrupt this.
        let forgetting: Task<FerryCredential?, any Error> = Task { [authenticator] in
            let credential: FerryCredential? = await authenticator.takeCredential()
            try await channel.session.forgetCredential(for: authenticator.space)
            return credential
        }
        try await authenticator.signOut(with: translatingErrors { try await forgetting.value })
    }

    /// Who is signed in.
    public func account() async throws -> Chatter { try await channel.fetch(api.call(.get, "account")) }

    private func enter(
        password: String, by authenticate: @escaping @Sendable (ChatAuthenticator) async throws -> Chatter
    )
        async throws -> Chatter
    {
        let channel: Channel = channel
        return try await channel.scope.run { [authenticator] in
            let chatter: Chatter = try await authenticate(authenticator)
            channel.recognition.confirm()
            authenticator.passwordChange.forget()
            try await self.keep(FerryCredential(user: chatter.name, password: password), in: channel)
            return chatter
        }
    }

    private func keep(_ credential: FerryCredential, in channel: Channel) async throws {
        try channel.scope.check()
        authenticator.noteAccepted(credential)
        try await translatingErrors {
            try await channel.session.remember(credential, for: authenticator.space, persistence: .permanent)
        }
    }
}
