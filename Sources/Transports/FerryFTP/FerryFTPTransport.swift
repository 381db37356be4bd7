import FerryCore

/// Loads `ftp:`, `ftps:` and `sftp:` URLs, through the system's libcurl.
///
/// ```swift
/// var configuration = FerrySession.Configuration()
/// configuration.schemes.register(FerryFTPTransport())
/// let session = FerrySession(configuration: configuration)
/// try await session.download(from: url, to: file)
/// ```
///
/// GET reads a file, or lists a folder if the URL ends in a slash. HEAD gives a file's size and date, and PUT stores
/// one. What the server refuses is thrown, with a code such as `remoteFileNotFound`; it is never a status.
public struct FerryFTPTransport: FerryTransport {
    /// What only these schemes need. All else comes from the session's configuration.
    public struct Options: Sendable {
        /// Whether `ftp:` URLs must change to TLS (RFC 4217) before signing in, for commands and data alike.
        public var requiresTLS: Bool = false

        /// How an `sftp:` server is recognised.
        public var hostKeys: FerrySSHHostKeys = .knownHosts()

        /// The key to sign in to `sftp:` servers with. If nil, the first of `id_ed25519`, `id_ecdsa` and `id_rsa` that
        /// is in `~/.ssh`.
        public var privateKey: FerrySSHKey?

        /// Makes the default options.
        public init() {}
    }

    private let options: Options
    /// For requests from outside a session. Each session has a pool of its own.
    private let ownPool: ConnectionPool = ConnectionSettings(nil).makePool()

    /// Makes a transport. libcurl is not opened until the first request.
    public init(options: Options = Options()) { self.options = options }

    /// Carries out `request`.
    public func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        try request.refuseConnectionSettings(except: ConnectionSettings.accepted)
        let settings = ConnectionSettings(request.connectionSettings)
        let pool: ConnectionPool =
            request.connectionSettings?.scope?.resource(of: ownPool, make: settings.makePool) ?? ownPool
        var client = Client(
            request: request, route: try Route(request, options: options, settings: settings), pool: pool)
        switch request.method {
        case .get where request.body == nil: return try await client.get()
        case .head where request.body == nil: return try await client.head()
        case .put:
            var upload: Upload = try await Upload(client)
            return try await upload.run()
        default:
            throw FerryError(
                .invalidRequest,
                "FTP and SFTP take PUT, or GET or HEAD without a body, not this \(request.method.rawValue.quoted)")
        }
    }
}

extension [String: any FerryTransport] {
    /// Has `transport` load `ftp:`, `ftps:` and `sftp:` URLs.
    public mutating func register(_ transport: FerryFTPTransport) {
        for scheme in Route.schemes { self[scheme] = transport }
    }
}
