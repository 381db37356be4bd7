import FerryPlatform

// Each of these does what the async call of the same name does.
extension ChatCaveService {
    /// Fetches the server's public information.
    @discardableResult
    public func serverInfo(completion: @escaping Completion<ChatServerInfo>) -> CallID {
        start(completion) { try await self.serverInfo() }
    }

    /// Makes an account with an invitation, and signs in to it.
    @discardableResult
    public func signUp(name: String, password: String, invitation: String?, completion: @escaping Completion<Chatter>)
        -> CallID
    {
        start(completion) { try await self.signUp(name: name, password: password, invitation: invitation) }
    }

    /// Sets a new password with a reset code, and signs in.
    @discardableResult
    public func resetPassword(code: String, to password: String, completion: @escaping Completion<Chatter>) -> CallID {
        start(completion) { try await self.resetPassword(code: code, to: password) }
    }

    /// Changes the password, and stores the new one for later calls.
    @discardableResult
    public func changePassword(from present: String, to new: String, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.changePassword(from: present, to: new) }
    }

    /// Fetches every account.
    @discardableResult
    public func accounts(completion: @escaping Completion<[ChatAccount]>) -> CallID {
        start(completion) { try await self.accounts() }
    }

    /// Fetches whether the signed-in chatter is an administrator.
    @discardableResult
    public func isAdmin(completion: @escaping Completion<Bool>) -> CallID {
        start(completion) { try await self.isAdmin() }
    }

    /// Makes an invitation.
    @discardableResult
    public func invite(asAdmin: Bool = false, lifetime: Duration? = nil, completion: @escaping Completion<IssuedCode>)
        -> CallID
    {
        start(completion) { try await self.invite(asAdmin: asAdmin, lifetime: lifetime) }
    }

    /// Fetches the invitations that can still be used.
    @discardableResult
    public func invitations(completion: @escaping Completion<[ChatInvitation]>) -> CallID {
        start(completion) { try await self.invitations() }
    }

    /// Revokes an invitation.
    @discardableResult
    public func revokeInvitation(_ id: ChatInvitation.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.revokeInvitation(id) }
    }

    /// Makes a code with which a chatter sets a new password.
    @discardableResult
    public func issuePasswordReset(for chatter: Chatter.ID, completion: @escaping Completion<IssuedCode>) -> CallID {
        start(completion) { try await self.issuePasswordReset(for: chatter) }
    }

    /// Removes an account permanently.
    @discardableResult
    public func removeAccount(_ chatter: Chatter.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.removeAccount(chatter) }
    }

    /// Makes a chatter an administrator, or an ordinary account.
    @discardableResult
    public func setAdmin(_ isAdmin: Bool, for chatter: Chatter.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.setAdmin(isAdmin, for: chatter) }
    }

    /// Asks the server to send Web Push notifications to a subscription.
    @discardableResult
    public func subscribeToWebPush(
        endpoint: URL, p256dh: String, auth: String, completion: @escaping Completion<String>
    ) -> CallID {
        start(completion) { try await self.subscribeToWebPush(endpoint: endpoint, p256dh: p256dh, auth: auth) }
    }

    /// Stops the notifications to a subscription.
    @discardableResult
    public func unsubscribeFromWebPush(_ id: String, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.unsubscribeFromWebPush(id) }
    }
}
