/// The scope of a credential: one realm and authentication method on one server or proxy.
public struct FerryProtectionSpace: Hashable, Sendable {
    /// An authentication method.
    public struct Method: RawRepresentable, Hashable, Sendable {
        /// The name, in lower case.
        public let rawValue: String

        /// Makes a method.
        public init(rawValue: String) { self.rawValue = rawValue.lowercased() }

        /// HTTP's Basic (RFC 7617).
        public static let basic = Self(rawValue: "basic")
        /// HTTP's Digest (RFC 7616).
        public static let digest = Self(rawValue: "digest")
        /// A bearer token (RFC 6750).
        public static let bearer = Self(rawValue: "bearer")
        /// The user and password of another protocol, such as FTP or SOCKS.
        public static let password = Self(rawValue: "password")
    }

    package let origin: Origin

    /// The server's name for the protected area. It is untrusted text, so sanitize it before you print it.
    public let realm: String?

    /// The method that was asked for.
    public let method: Method

    /// Whether the challenge comes from a proxy.
    public let isProxy: Bool

    /// Makes a space. An international `host` is given in punycode; a nil `port` is the scheme's default.
    public init(
        scheme: String, host: String, port: Int? = nil, realm: String? = nil, method: Method, isProxy: Bool = false
    ) {
        let origin = Origin(scheme: scheme.lowercased(), host: host.lowercased(), port: port)
        self.init(origin: origin, realm: realm, method: method, isProxy: isProxy)
    }

    package init(origin: Origin, realm: String?, method: Method, isProxy: Bool) {
        self.origin = origin
        self.realm = realm
        self.method = method
        self.isProxy = isProxy
    }

    /// The scheme of the server's or proxy's URL.
    public var scheme: String { origin.scheme }

    /// The host, in lower case and punycode.
    public var host: String { origin.host }

    /// The port.
    public var port: Int { origin.port }

    /// Whether the connection that would carry the credential is encrypted.
    public var isSecure: Bool { origin.isSecure }
}
