/// A server's or proxy's demand for a credential.
///
/// ```swift
/// configuration.challengeHandler = { challenge in
///     if challenge.previousFailureCount == 0, challenge.proposedCredential != nil { return .performDefaultHandling }
///     guard let credential = await askUser(challenge.protectionSpace) else { return .cancel }
///     return .use(credential, persistence: .permanent)
/// }
/// ```
public struct FerryChallenge: Sendable {
    /// Answers a challenge, once for all the requests that meet it. It is cancelled if they have all ended.
    public typealias Handler = @Sendable (FerryChallenge) async throws -> Answer

    /// What to do about a challenge.
    public struct Answer: Sendable {
        enum Kind {
            case use(FerryCredential, FerryCredential.Persistence)
            case goWithout, cancel, useProposal, reject
        }

        let kind: Kind

        /// Tries a credential. A permanent one is stored once it has been accepted.
        ///
        /// One that this request has already had refused is not sent again: the request goes on without.
        public static func use(
            _ credential: FerryCredential, persistence: FerryCredential.Persistence = .session
        ) -> Self {
            Self(kind: .use(credential, persistence))
        }

        /// Goes on without a credential, so that the 401 or 407 is the response.
        public static var continueWithoutCredential: Self { Self(kind: .goWithout) }

        /// Fails the request with `authenticationCancelled`.
        public static var cancel: Self { Self(kind: .cancel) }

        /// Does as without a handler: tries the proposed credential unless it was refused, or else the next space.
        public static var performDefaultHandling: Self { Self(kind: .useProposal) }

        /// Passes on to the next space that the server offers. After the last, the request goes on without.
        public static var rejectProtectionSpace: Self { Self(kind: .reject) }
    }

    /// Who asks, and by which method.
    public let protectionSpace: FerryProtectionSpace

    /// An untried credential from the store or `.netrc`, or else the one that was refused last.
    public let proposedCredential: FerryCredential?

    /// How many credentials this request has had refused.
    public let previousFailureCount: Int

    /// The first of the requests that wait for the answer.
    public let request: FerryRequest

    /// The 401 or 407; nil for other protocols.
    public let response: FerryResponse<Void>?
}

extension FerryError.Code {
    /// The challenge handler answered `cancel`.
    public static let authenticationCancelled: Self = Self(rawValue: "authenticationCancelled")
    /// The credential file or `.netrc` is damaged, of a newer version, or open to other users. It was left as it is.
    public static let invalidCredentialFile: Self = Self(rawValue: "invalidCredentialFile")
}
