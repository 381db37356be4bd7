/// One request's search for a credential that a server, or a proxy, accepts.
package struct CredentialSearch: Sendable {
    /// Stops a handler that keeps supplying new credentials.
    private static let maximumFailures: Int = 20

    private let authenticator: Authenticator
    private let request: FerryRequest
    private let own: FerryCredential?
    /// Shared by all protection spaces, so that a password rejected by Digest is not then sent as Basic.
    private var refused: [FerryCredential] = []
    private var rejected: Set<FerryProtectionSpace> = []
    private var lastDecisionSeen: Int

    /// - Parameters:
    ///   - own: What the caller gave for this server or proxy.
    ///   - moment: The authenticator's, before the request was first sent.
    package init(_ authenticator: Authenticator, request: FerryRequest, own: FerryCredential?, since moment: Int) {
        self.authenticator = authenticator
        self.request = request
        self.own = own
        lastDecisionSeen = moment
    }

    package var hasHandler: Bool { authenticator.handler != nil }

    /// A credential that is available without reading a file or calling the handler.
    package func credentialAtHand(for space: FerryProtectionSpace) -> FerryCredential? {
        if let known = authenticator.credential(for: key(space)), isUsable(known, in: space) { return known }
        // A user without a password may have one in .netrc.
        guard let own, isUsable(own, in: space), !own.secret.isEmpty || authenticator.netrc == nil else { return nil }
        return own
    }

    /// The next credential to try in the first of `spaces` that has one. Nil to go on without.
    package mutating func next(
        among spaces: [FerryProtectionSpace], response: FerryResponse<Void>?, mayAsk: Bool = true
    ) async throws -> (space: FerryProtectionSpace, credential: FerryCredential)? {
        guard refused.count < Self.maximumFailures else { return nil }
        let mayAsk: Bool = mayAsk && !authenticator.questions.isCallerInside
        let canLookUp: Bool = authenticator.store != nil || authenticator.netrc != nil
        // Prefer a space that already has a credential to a stronger one that would prompt the user.
        for space in spaces where !rejected.contains(space) {
            if let credential = credentialAtHand(for: space) { return (space, credential) }
        }
        guard canLookUp || hasHandler else { return nil }
        for space in spaces {
            if !mayAsk {
                let found: FerryCredential? = try await request.load.interruptibly { [self] in try await lookUp(space) }
                if let found { return (space, found) }
            }
            while mayAsk, !rejected.contains(space) {
                if let credential = credentialAtHand(for: space) { return (space, credential) }
                switch try await answer(for: space, response: response)?.kind {
                case .use(let credential, _): if isUsable(credential, in: space) { return (space, credential) }
                case .reject, .useProposal: rejected.insert(space)
                case .goWithout: return nil
                case .cancel:
                    throw FerryError(.authenticationCancelled, "Signing in to \(space.origin.authority) was cancelled")
                case nil: continue
                }
            }
        }
        return nil
    }

    package mutating func noteRefused(_ credential: FerryCredential, in space: FerryProtectionSpace) {
        refused.append(credential)
        authenticator.noteRefused(credential, for: key(space))
    }

    package func noteAccepted(_ credential: FerryCredential, in space: FerryProtectionSpace) async throws {
        try await authenticator.noteAccepted(credential, for: key(space), load: request.load)
    }

    private func key(_ space: FerryProtectionSpace) -> Authenticator.Key { Authenticator.Key(space: space, own: own) }

    private func isUsable(_ credential: FerryCredential, in space: FerryProtectionSpace) -> Bool {
        credential.suits(space.method) && !refused.contains(credential)
    }

    /// Reuses an answer that this request has not seen yet, or calls the handler. Returns nil if the answer was already
    /// seen or applies only to another request.
    private mutating func answer(
        for space: FerryProtectionSpace, response: FerryResponse<Void>?
    ) async throws -> FerryChallenge.Answer? {
        let (key, asker): (Authenticator.Key, Int) = (key(space), authenticator.nextNumber())
        let decision: Authenticator.Decision = try await authenticator.questions.result(for: key, load: request.load) {
            [self] in
            if let recent = authenticator.decision(for: key), recent.number > lastDecisionSeen { return recent }
            let answer: Result<FerryChallenge.Answer, any Error>
            do { answer = .success(try await ask(about: space, response: response)) } catch { answer = .failure(error) }
            try Task.checkCancellation()
            let decision: Authenticator.Decision = .init(
                answer: answer, number: authenticator.nextNumber(), asker: asker)
            authenticator.record(decision, for: key)
            return decision
        }
        guard decision.number > lastDecisionSeen else { return nil }
        lastDecisionSeen = decision.number
        let answer: FerryChallenge.Answer = try decision.answer.get()
        if case .use(_, .request) = answer.kind, decision.asker != asker { return nil }
        return answer
    }

    private func ask(
        about space: FerryProtectionSpace, response: FerryResponse<Void>?
    ) async throws -> FerryChallenge.Answer {
        let found: FerryCredential? = try await lookUp(space)
        let challenge = FerryChallenge(
            protectionSpace: space, proposedCredential: found ?? refused.last, previousFailureCount: refused.count,
            request: request, response: response)
        let answer: FerryChallenge.Answer = try await authenticator.handler?(challenge) ?? .performDefaultHandling
        switch answer.kind {
        case .useProposal: return found.map { .use($0) } ?? .rejectProtectionSpace
        case .use(let credential, _) where !credential.suits(space.method): return .rejectProtectionSpace
        case .use(let credential, _) where refused.contains(credential): return .continueWithoutCredential
        default: return answer
        }
    }

    /// An untried credential from the store or `.netrc`. A request that names its user gets no other user's.
    private func lookUp(_ space: FerryProtectionSpace) async throws -> FerryCredential? {
        if let stored = try await authenticator.store?.credential(for: space), isUsable(stored, in: space),
            own == nil || stored.user == own?.user
        {
            return stored
        }
        if !space.isProxy, own?.secret.isEmpty != false,
            let listed = try await authenticator.netrc?(space, own?.user, request), isUsable(listed, in: space)
        {
            return listed
        }
        return own.flatMap { isUsable($0, in: space) ? $0 : nil }
    }
}
