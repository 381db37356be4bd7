/// An authentication challenge from a server or proxy.
///
/// ```swift
/// configuration.challengeHandler = { challenge in
///     if challenge.previousFailureCount == 0, challenge.proposedCredential != nil { return .performDefaultHandling }
///     guard let credential = await askUser(challenge.protectionSpace) else { return .cancel }
///     return .use(credential, persistence: .permanent)
/// }
/// ```
public struct FerryChallenge: Sendable {
    /// Answers a challenge. Protection spaces are offered strongest first: Digest by hash strength, Basic, then Bearer.
    ///
    /// The handler is called once for all the requests that are waiting on a space or in flight to it. They share its
    /// answer, unless the persistence is `.request`. It is cancelled if all those requests end, and only the total
    /// timeout applies while it runs. It may use the session; challenges to its own requests do not call it again.
    ///
    /// While it runs, up to 1 MiB of the 401's body is buffered to free the connection. If that 401 is returned and its
    /// body is longer and has no `Content-Length`, reading it throws `bodyTooLarge`.
    public typealias Handler = @Sendable (FerryChallenge) async throws -> Answer

    /// What to do about a challenge.
    public struct Answer: Sendable {
        enum Kind {
            case use(FerryCredential, FerryCredential.Persistence)
            case goWithout, cancel, useProposal, reject
        }

        let kind: Kind

        /// Tries a credential. A permanent one is stored once the server accepts it.
        ///
        /// If the server has already rejected it for this request, the request continues without a credential.
        public static func use(
            _ credential: FerryCredential, persistence: FerryCredential.Persistence = .session
        ) -> Self {
            Self(kind: .use(credential, persistence))
        }

        /// Continues without a credential, so the caller gets the 401 or 407.
        public static var continueWithoutCredential: Self { Self(kind: .goWithout) }

        /// Fails the request with `authenticationCancelled`.
        public static var cancel: Self { Self(kind: .cancel) }

        /// Behaves as if there were no handler: tries the proposed credential or, if that was rejected, the next space.
        public static var performDefaultHandling: Self { Self(kind: .useProposal) }

        /// Moves to the next protection space that the server offers. After the last, the caller gets the 401 or 407.
        public static var rejectProtectionSpace: Self { Self(kind: .reject) }
    }

    /// The server or proxy, realm and authentication method.
    public let protectionSpace: FerryProtectionSpace

    /// An untried credential from the store or `.netrc`, or else the last one that was rejected.
    public let proposedCredential: FerryCredential?

    /// How many credentials have been rejected for this request.
    public let previousFailureCount: Int

    /// The first of the requests that wait for the answer.
    public let request: FerryRequest

    /// The 401 or 407; nil for other protocols.
    public let response: FerryResponse<Void>?
}

extension FerryError.Code {
    /// The challenge handler answered `cancel`.
    public static let authenticationCancelled = Self(rawValue: "authenticationCancelled")
    /// The credential file or `.netrc` is damaged, has a newer version, or is accessible to other users. It is
    /// unchanged.
    public static let invalidCredentialFile = Self(rawValue: "invalidCredentialFile")
}
