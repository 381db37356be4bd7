import Ferry
import FerryPlatform
import Synchronization

/// Checks names and passwords, and answers the server's challenges with them.
final class ChatAuthenticator: Sendable {
    let space: FerryProtectionSpace
    let passwordChange = PasswordChange()
    /// The credential that the server last accepted here. Nil if the service has only used the store's.
    private let accepted = Mutex<FerryCredential?>(nil)
    /// Uses a separate session, so that a wrong password is reported as an error instead of prompting the app again.
    private let channel: Channel
    private let configuration: ChatCaveService.Configuration

    init(server: URL, configuration: ChatCaveService.Configuration) throws {
        let space = try FerryProtectionSpace(
            url: server, realm: "ChatCave Server", method: .basic)
        var anonymous: FerrySession.Configuration = configuration.session
        anonymous.challengeHandler = { challenge in
            guard challenge.protectionSpace != space else { return .continueWithoutCredential }
            return try await configuration.session.challengeHandler?(challenge) ?? .performDefaultHandling
        }
        channel = Channel(api: FerryBaseURL(server), session: FerrySession(configuration: anonymous))
        self.space = space
        self.configuration = configuration
    }

    func signUp(name: String, password: String, invitation: String?) async throws -> Chatter {
        var fields: [String: String] = ["name": name, "password": password]
        fields["invite"] = try invitation.map { try CodeLink.code(in: $0, for: .invitation) }
        return try await channel.fetch(channel.api.call(.post, "users", fields: fields))
    }

    /// Never retried, since a retry after a lost response would report that the code has been used.
    func resetPassword(code: String, to password: String) async throws -> Chatter {
        let fields: [String: String] = ["code": try CodeLink.code(in: code, for: .reset), "new_password": password]
        return try await channel.fetch(channel.api.call(.put, "account/reset", fields: fields, mayRepeat: false))
    }

    /// Never retried, since a retry after a lost response would report that the password is wrong.
    func changePassword(of name: String, from present: String, to new: String) async throws {
        var call: FerryRequest = try channel.api.call(
            .put, "account/password", fields: ["password": present, "new_password": new], mayRepeat: false)
        call.headers["Authorization"] = FerryCredential(user: name, password: present).authorization
        do {
            let _: [String: String] = try await channel.fetch(call)
        } catch let error as ChatCaveError where error.code == .notSignedIn {
            throw ChatCaveError(.wrongPassword, "The current password is wrong", cause: error.cause)
        }
    }

    func signIn(name: String, password: String) async throws -> Chatter {
        do {
            return try await channel.fetch(
                channel.api.call(.put, "account", fields: ["name": name, "password": password]))
        } catch let error as ChatCaveError where error.code == .notSignedIn {
            throw ChatCaveError(.wrongPassword, "The name or the password is wrong", cause: error.cause)
        }
    }

    func noteAccepted(_ credential: FerryCredential) { accepted.withLock { $0 = credential } }

    /// Takes the credential in use, for a sign-out. Returns nil if the store is unreadable, so that sign-out continues.
    func takeCredential() async -> FerryCredential? {
        if let credential = accepted.withLock({ $0.take() }) { return credential }
        return try? await configuration.session.credentialStore?.credential(for: space)
    }

    func signOut(with credential: FerryCredential?) async throws {
        var call: FerryRequest = try channel.api.call(.delete, "account")
        call.headers["Authorization"] = credential?.authorization
        // The server may have ended the sign-in already.
        do { try await channel.send(call) } catch ChatCaveError.Code.notSignedIn {}
    }

    /// Ferry calls this once for all the requests that wait.
    func answer(_ challenge: FerryChallenge) async throws -> FerryChallenge.Answer {
        guard challenge.protectionSpace == space else {
            return try await configuration.session.challengeHandler?(challenge) ?? .performDefaultHandling
        }
        if challenge.previousFailureCount == 0, challenge.proposedCredential != nil { return .performDefaultHandling }
        if let changed = await passwordChange.credential(replacing: challenge.proposedCredential) {
            return .use(changed)
        }
        guard let credential = try await askApp(suggesting: challenge.proposedCredential?.user) else {
            return .continueWithoutCredential
        }
        noteAccepted(credential)
        try await configuration.session.credentialStore?.setCredential(credential, for: space)
        return .use(credential)
    }

    /// Prompts the app, and checks each answer with one request. If the waiting requests each tried it, a typo would
    /// count as one failed attempt per request.
    private func askApp(suggesting name: String?) async throws -> FerryCredential? {
        var prompt = ChatCaveService.SignInPrompt(name: name, failure: nil)
        var refused: FerryCredential?
        while let credential = try await configuration.signInHandler?(prompt), let name = credential.user,
            credential != refused
        {
            do {
                _ = try await signIn(name: name, password: credential.secret)
                return credential
            } catch let error as ChatCaveError where error.code == .wrongPassword || error.code == .invalidInput {
                prompt = ChatCaveService.SignInPrompt(name: name, failure: error)
                refused = credential
            }
        }
        return nil
    }
}
