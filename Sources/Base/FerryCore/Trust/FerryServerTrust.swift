import FerryPlatform

/// A server's certificate chain and the result of verifying it.
///
/// ```swift
/// configuration.tls.trustHandler = { trust in
///     guard trust.failure != nil else { return .performDefaultHandling }
///     return await userVouches(for: trust.chain[0]) ? .accept : .reject
/// }
/// ```
public struct FerryServerTrust: Sendable {
    /// Decides whether to trust a server. The handshake waits for it, within the connect timeout.
    public typealias Handler = @Sendable (FerryServerTrust) async throws -> Answer

    /// What to do with the connection.
    public struct Answer: Hashable, Sendable {
        private let name: String

        /// Trusts the server, even if there is a ``FerryServerTrust/failure``.
        public static var accept: Self { Self(name: "accept") }

        /// Fails with `certificateUntrusted`, or with the ``FerryServerTrust/failure`` if there is one.
        public static var reject: Self { Self(name: "reject") }

        /// Behaves as if there were no handler.
        public static var performDefaultHandling: Self { Self(name: "default") }
    }

    /// An X.509 certificate.
    public struct Certificate: Hashable, Sendable {
        /// The whole certificate, as DER.
        public let der: Data
        /// The subject, such as `CN=example.com` (RFC 2253).
        public let subject: String
        /// The issuer's name.
        public let issuer: String
        /// The pin of its key.
        public let pin: FerryPublicKeyPin

        package init(der: Data, subject: String, issuer: String, pin: FerryPublicKeyPin) {
            self.der = der
            self.subject = subject
            self.issuer = issuer
            self.pin = pin
        }
    }

    /// The host that was asked for.
    public let host: String

    /// The port.
    public let port: Int

    /// The leaf certificate followed by its issuers, up to the trusted root. After a ``failure``, it is the chain that
    /// the server sent. It is never empty.
    public let chain: [Certificate]

    /// Why the chain or the host name failed verification, or nil if both passed.
    public let failure: FerryError?

    package init(host: String, port: Int, chain: [Certificate], failure: FerryError?) {
        self.host = host
        self.port = port
        self.chain = chain
        self.failure = failure
    }
}
