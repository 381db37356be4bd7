import FerryCore
import FerryPlatform

extension FerrySession {
    /// Gives the session a credential for `space`, as if the challenge handler had. A permanent one is stored at once.
    ///
    /// A Basic or Bearer credential is then sent preemptively with requests to that origin.
    public func remember(
        _ credential: FerryCredential, for space: FerryProtectionSpace,
        persistence: FerryCredential.Persistence = .session
    ) async throws {
        guard persistence != .request else {
            throw FerryError(
                .invalidConfiguration,
                "Cannot remember a credential with .request persistence; set request.credential instead")
        }
        try await pipeline.get().authenticator.set(credential, for: space, inStore: persistence == .permanent)
        // A server that also serves anonymous users would never ask for it.
        if !space.isProxy, space.method == .basic || space.method == .bearer {
            _ = try pipeline.get().offers.keep(Offer(space: space, isPresumed: true))
        }
    }

    /// Signs out of `space`: removes its credential from the session and from the store.
    public func forgetCredential(for space: FerryProtectionSpace) async throws {
        try await pipeline.get().authenticator.set(nil, for: space, inStore: true)
    }
}

extension Authenticator {
    /// `handler` and `store` take the place of the configuration's.
    package convenience init(
        configuration: FerrySession.Configuration, handler: FerryChallenge.Handler? = nil,
        store: (any FerryCredentialStore)? = nil
    ) {
        var lookUp: NetrcLookup?
        if let netrc = configuration.netrc { lookUp = { try await netrc.credential(for: $0, user: $1, request: $2) } }
        self.init(
            handler: handler ?? configuration.challengeHandler, store: store ?? configuration.credentialStore,
            netrc: lookUp)
    }
}

extension FerryProtectionSpace {
    /// Makes the space of a realm on the server of `url`.
    ///
    /// - Throws: `invalidURL`.
    public init(url: URL, realm: String? = nil, method: Method) throws {
        self.init(origin: try RequestTarget(url: url).origin, realm: realm, method: method, isProxy: false)
    }
}
