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
/// GET reads a file, or lists a folder if the URL ends in a slash. HEAD returns a file's size and date, and PUT uploads
/// one. When the server refuses, the request throws an error such as `remoteFileNotFound` instead of returning an error
/// status. A control character in a path, or a line break in a credential, is rejected before connecting.
///
/// A request for a single `Range` gets a 206, or the whole file if the server cannot seek. The `ETag` is built from the
/// size and the modification time. It is weak unless that time is at least two seconds in the past.
///
/// A protection space's `isSecure` depends only on the scheme, so it is false for `ftp:` even with
/// ``Options/requiresTLS``. A proxy gets its own credential or `proxies.credential`. Through a `socks5` proxy, the
/// system resolves the host for FTPS data connections, even if the session has its own resolver.
///
/// Connections are reused only for the same credential. Some operations prevent reuse, so they cost a new login:
///
/// - A range that stops before the end of the file.
/// - An upload or an empty download over TLS. libcurl may miss the TLS 1.3 ticket that vsftpd requires for the next
///   data connection.
/// - With libcurl 8.12 to 8.21, a refused download or listing over TLS. vsftpd refuses MLSD, so this affects every
///   `listing(of:)` there.
/// - Before libcurl 8.17, reading an empty file on a reused SFTP connection.
///
/// The connect timeout includes logging in. Connect and idle timeouts do not expire while the process is stopped. A
/// request that waits for a connection fails with `idleTimedOut` if no request to that server makes progress for the
/// idle timeout. A `MinProtocol` in `openssl.cnf` that is higher than the session's also applies to an HTTPS proxy.
public struct FerryFTPTransport: FerryTransport {
    /// Settings specific to FTP and SFTP. All others come from the session's configuration.
    public struct Options: Sendable {
        /// Whether `ftp:` URLs must use explicit FTPS (RFC 4217), for both commands and data, before logging in.
        public var requiresTLS: Bool = false

        /// How an `sftp:` server's host key is verified.
        public var hostKeys: FerrySSHHostKeys = .knownHosts()

        /// The private key for `sftp:` servers. If nil, Ferry uses the first of `id_ed25519`, `id_ecdsa` and `id_rsa`
        /// that exists in `~/.ssh`.
        public var privateKey: FerrySSHKey?

        /// Makes the default options.
        public init() {}
    }

    private let options: Options
    /// The pool for requests sent outside a session. Each session has its own.
    private let ownPool: ConnectionPool = ConnectionSettings(nil).makePool()

    /// Makes a transport. libcurl is not opened until the first request.
    public init(options: Options = Options()) { self.options = options }

    /// Sends `request`.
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
            var upload = try await Upload(client)
            return try await upload.run()
        default:
            throw FerryError(
                .invalidRequest,
                "FTP and SFTP support only PUT, and GET or HEAD without a body, not this \(request.method.rawValue.quoted)"
            )
        }
    }
}

extension [String: any FerryTransport] {
    /// Registers `transport` for `ftp:`, `ftps:` and `sftp:` URLs.
    public mutating func register(_ transport: FerryFTPTransport) {
        for scheme in Route.schemes { self[scheme] = transport }
    }
}
