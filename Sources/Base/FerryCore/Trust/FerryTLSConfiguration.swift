import FerryPlatform

/// TLS settings: server verification, pinning and the client certificate.
public struct FerryTLSConfiguration: Sendable {
    /// The trusted root certificates. Combine sets with `+`: `.system + .file(companyRoot)`.
    public struct Roots: Hashable, Sendable {
        package enum Source: Hashable, Sendable {
            case system
            case file(URL)
            case directory(URL)
            case data(Data)
        }

        package let sources: [Source]

        /// OpenSSL's default bundle and folder. `SSL_CERT_FILE` replaces the bundle, and `SSL_CERT_DIR` the folder.
        public static var system: Roots { Roots(sources: [.system]) }

        /// The certificates in a PEM or DER file.
        public static func file(_ url: URL) -> Roots { Roots(sources: [.file(url)]) }

        /// The certificates in a folder that `openssl rehash` has prepared.
        public static func directory(_ url: URL) -> Roots { Roots(sources: [.directory(url)]) }

        /// Certificates in memory, as PEM or DER.
        public static func data(_ data: Data) -> Roots { Roots(sources: [.data(data)]) }

        /// Trusts both sets.
        public static func + (left: Roots, right: Roots) -> Roots { Roots(sources: left.sources + right.sources) }
    }

    /// The trusted roots. They are read at the session's first TLS connection.
    public var roots: Roots = .system

    /// Whether the server's chain and host name are verified. Turning this off allows man-in-the-middle attacks.
    ///
    /// A wildcard matches exactly the first label, which may contain underscores: `*.apps.example` matches
    /// `my_app.apps.example`. A wildcard for a top-level domain, such as `*.example`, matches nothing. An IP address
    /// must be listed as one in the certificate. The common name is used only if the certificate has no DNS names.
    public var verifiesServer: Bool = true

    /// The oldest version of TLS to accept. A higher `MinProtocol` in the system's openssl.cnf still holds.
    public var minimumVersion: Version = .tls12

    /// The newest version of TLS to offer, for a server that mishandles TLS 1.3. Nil sets no limit.
    public var maximumVersion: Version?

    /// The pinned public keys, by host: `example.com`, `*.example.com` for its subdomains, or `*`.
    ///
    /// Only the most specific matching entry applies. Pins are enforced regardless of ``verifiesServer`` and the trust
    /// handler.
    ///
    /// Pins are checked during the handshake, so a server that fails receives no client certificate, and its TLS
    /// session is never resumed.
    public var pins: [String: [FerryPublicKeyPin]] = [:]

    /// Inspects the certificate chain of every new connection, and can override the result of verification.
    public var trustHandler: FerryServerTrust.Handler?

    /// The certificate for mutual TLS (mTLS), sent when a server requests one.
    public var clientCertificate: FerryClientCertificate?

    /// Makes the default configuration: the system's roots, with everything verified.
    public init() {}

    package var isDefault: Bool {
        roots == .system && verifiesServer && minimumVersion == .tls12 && maximumVersion == nil && !judgesServers
            && clientCertificate == nil
    }

    /// This configuration, with `base`'s settings in place of those that have not been changed. Pins of both apply.
    func filled(from base: Self) -> Self {
        var result: Self = base
        if roots != .system { result.roots = roots }
        if !verifiesServer { result.verifiesServer = false }
        if minimumVersion != .tls12 { result.minimumVersion = minimumVersion }
        result.maximumVersion = maximumVersion ?? base.maximumVersion
        result.pins.merge(pins) { _, own in own }
        result.trustHandler = trustHandler ?? base.trustHandler
        result.clientCertificate = clientCertificate ?? base.clientCertificate
        return result
    }
}
