import FerryPlatform

/// A certificate and its private key, shown to servers that ask for one. It is read at the first TLS connection.
public struct FerryClientCertificate: Sendable {
    package enum Source: Sendable {
        case file(URL)
        case data(Data)
    }

    package let certificate: Source
    package let key: Source?
    package let passphrase: String?

    /// The hosts that may see it, also after a redirect, written as the keys of ``FerryTLSConfiguration/pins`` are.
    ///
    /// While this is empty, the origin that a request asks for sees it, and no other that a redirect leads to.
    public var hosts: [String] = []

    /// A PKCS #12 file, or a PEM or DER chain with its own certificate first. A PEM file may hold the key too.
    public static func file(_ url: URL, key: URL? = nil, passphrase: String? = nil) -> Self {
        Self(certificate: .file(url), key: key.map { .file($0) }, passphrase: passphrase)
    }

    /// The same forms as ``file(_:key:passphrase:)``, in memory.
    public static func data(_ data: Data, key: Data? = nil, passphrase: String? = nil) -> Self {
        Self(certificate: .data(data), key: key.map { .data($0) }, passphrase: passphrase)
    }
}

extension FerryClientCertificate: CustomStringConvertible, CustomReflectable {
    /// Names the hosts alone.
    public var description: String {
        "a client certificate for \(hosts.isEmpty ? "the requested origin" : hosts.joined(separator: ", "))"
    }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
