import FerryPlatform

/// What a server has shown to prove who it is, and what Ferry makes of it.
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

        /// Trusts the server, whatever the ``FerryServerTrust/failure``.
        public static var accept: Self { Self(name: "accept") }

        /// Fails with `certificateUntrusted`, or with the ``FerryServerTrust/failure`` if there is one.
        public static var reject: Self { Self(name: "reject") }

        /// Does as without a handler.
        public static var performDefaultHandling: Self { Self(name: "default") }
    }

    /// An X.509 certificate.
    public struct Certificate: Hashable, Sendable {
        /// The whole certificate, as DER.
        public let der: Data
        /// Whose it is, such as `CN=example.com` (RFC 2253).
        public let subject: String
        /// Who signed it.
        public let issuer: String
        /// The pin of its key.
        public let pin: FerryPublicKeyPin

        package init(der: Data, subject: String, issuer: String, pin: FerryPublicKeyPin) {
            (self.der, self.subject, self.issuer, self.pin) = (der, subject, issuer, pin)
        }
    }

    /// The host that was asked for.
    public let host: String

    /// The port.
    public let port: Int

    /// The server's own certificate, and then its issuers: up to the trusted root, or after a ``failure`` whatever
    /// the server sent. Never empty.
    public let chain: [Certificate]

    /// Why the chain or the name did not verify; nil if they did.
    public let failure: FerryError?

    package init(host: String, port: Int, chain: [Certificate], failure: FerryError?) {
        (self.host, self.port, self.chain, self.failure) = (host, port, chain, failure)
    }
}
