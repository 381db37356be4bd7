import FerryPlatform

/// A client certificate and private key for mutual TLS (mTLS). They are read at the first TLS connection.
public struct FerryClientCertificate: Sendable {
    package enum Source: Sendable {
        case file(URL)
        case data(Data)
    }

    package let certificate: Source
    package let key: Source?
    package let passphrase: String?

    /// The hosts that may receive the certificate, even after a redirect. The patterns are those of
    /// ``FerryTLSConfiguration/pins``.
    ///
    /// If this is empty, only the requested origin receives it, and never another origin that a redirect leads to.
    public var hosts: [String] = []

    /// A PKCS #12 file, or a PEM or DER chain with the leaf certificate first. A PEM file may also contain the key.
    ///
    /// Keys may be encrypted. PKCS #12 files that use RC2, such as Keychain's, need OpenSSL's legacy provider. Ferry
    /// loads it only to read the file, so connections gain no weak ciphers.
    public static func file(_ url: URL, key: URL? = nil, passphrase: String? = nil) -> Self {
        Self(certificate: .file(url), key: key.map { .file($0) }, passphrase: passphrase)
    }

    /// The same forms as ``file(_:key:passphrase:)``, in memory.
    public static func data(_ data: Data, key: Data? = nil, passphrase: String? = nil) -> Self {
        Self(certificate: .data(data), key: key.map { .data($0) }, passphrase: passphrase)
    }
}

extension FerryClientCertificate: CustomStringConvertible, CustomReflectable {
    /// Lists only the hosts.
    public var description: String {
        "a client certificate for \(hosts.isEmpty ? "the requested origin" : hosts.joined(separator: ", "))"
    }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
