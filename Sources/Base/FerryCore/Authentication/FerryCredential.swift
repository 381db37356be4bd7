import FerryPlatform

/// A user's name and password, or a bearer token. Printing or dumping one shows no secret.
public struct FerryCredential: Hashable, Sendable {
    /// How long a credential is kept.
    public struct Persistence: Hashable, Sendable {
        private let name: String

        /// For the one request that was challenged.
        public static var request: Self { Self(name: "request") }

        /// In memory, for all of the session's requests to the same protection space.
        public static var session: Self { Self(name: "session") }

        /// For the session, and in its ``FerryCredentialStore`` if it has one.
        ///
        /// If storing fails, the request throws and the session still keeps the credential.
        public static var permanent: Self { Self(name: "permanent") }
    }

    /// The user's name; nil for a token.
    public let user: String?

    /// The password or the token.
    public let secret: String

    /// Makes a credential for Basic, Digest, FTP or SOCKS.
    public init(user: String, password: String) {
        self.user = user
        secret = password
    }

    /// Makes a bearer token.
    public init(token: String) {
        user = nil
        secret = token
    }

    /// The Basic or Bearer value of an `Authorization` field, for a server that expects one without asking.
    public var authorization: String {
        user.map { "Basic " + Data("\($0):\(secret)".utf8).base64EncodedString() } ?? "Bearer \(secret)"
    }

    /// The user and password in a URL.
    package init?(in url: URL) {
        let (user, password): (String, String) = (url.user() ?? "", url.password() ?? "")
        guard !user.isEmpty || !password.isEmpty else { return nil }
        self.init(
            user: String(decoding: PercentEncoding.decode(user.utf8), as: UTF8.self),
            password: String(decoding: PercentEncoding.decode(password.utf8), as: UTF8.self))
    }

    package func suits(_ method: FerryProtectionSpace.Method) -> Bool { (user == nil) == (method == .bearer) }
}

extension FerryCredential: CustomStringConvertible, CustomReflectable {
    /// The kind of credential. The user name is hidden too, because some services use it for an API key.
    public var description: String { user == nil ? "a token" : "a user and password" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}

extension FerryRequest {
    /// The credential for this request. It overrides a user in the URL and the session's credentials.
    ///
    /// It is sent preemptively unless `passwordPolicy` says otherwise. It is not used for other requests, and does not
    /// follow a redirect to another origin.
    public var credential: FerryCredential? {
        get { attachments[FerryCredential.self] }
        set { attachments[FerryCredential.self] = newValue }
    }

    package var ownCredential: FerryCredential? { credential ?? FerryCredential(in: url) }

    /// Whether it has an ``ownCredential``. This is cheap enough to ask of every request.
    package var hasOwnCredential: Bool { attachments.contains(FerryCredential.self) || hasUserInURL }
}
