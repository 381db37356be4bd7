import FerryCore
import FerryPlatform

/// An HTTP cookie (RFC 6265bis 5.7).
public struct FerryCookie: Hashable, Sendable {
    /// The `SameSite` attribute, which controls whether a browser sends the cookie with cross-site requests.
    public struct SameSite: Hashable, Sendable, CustomStringConvertible {
        /// The attribute's value.
        public let description: String

        /// Never sent cross-site.
        public static var strict: Self { Self(description: "Strict") }
        /// Sent cross-site only with a safe navigation.
        public static var lax: Self { Self(description: "Lax") }
        /// Always sent: `SameSite=None`.
        public static var unrestricted: Self { Self(description: "None") }
    }

    /// Bytes, since a server must get back exactly what it sent, in whatever encoding.
    var nameBytes: [UInt8]
    var valueBytes: [UInt8]
    /// Nil for a cookie that was set without a credential, which any request may carry.
    var owner: CookieOwner?

    /// The host that it is sent to. In a jar it is lower-case ASCII, without a leading dot.
    public var domain: String

    /// Whether it is also sent to the hosts under ``domain``.
    public var includesSubdomains: Bool

    /// The percent-encoded path that it is sent to, including subpaths.
    public var path: String

    /// When it expires, or nil for a session cookie.
    public var expires: Date?

    /// Whether it is sent only over https, or to `localhost`, `127.0.0.1` or `::1`.
    public var isSecure: Bool

    /// Whether the server asked that scripts not see it.
    public var isHTTPOnly: Bool

    /// The `SameSite` attribute. It has no effect in Ferry, which has no pages to make cross-site requests.
    public var sameSite: SameSite?

    /// Makes a cookie. A jar checks it when it is inserted.
    public init(
        name: String, value: String, domain: String, includesSubdomains: Bool = false, path: String = "/",
        expires: Date? = nil, isSecure: Bool = false, isHTTPOnly: Bool = false, sameSite: SameSite? = nil
    ) {
        nameBytes = Array(name.utf8)
        valueBytes = Array(value.utf8)
        self.domain = domain
        self.includesSubdomains = includesSubdomains
        self.path = path
        self.expires = expires
        self.isSecure = isSecure
        self.isHTTPOnly = isHTTPOnly
        self.sameSite = sameSite
    }

    /// The name, which may be empty. Bytes that are not UTF-8 are read as Latin-1.
    public var name: String {
        get { nameBytes.withUnsafeBytes(String.init(fieldBytes:)) }
        set { nameBytes = Array(newValue.utf8) }
    }

    /// The value, with any quotes. Bytes that are not UTF-8 are read as Latin-1, but are sent back unchanged.
    public var value: String {
        get { valueBytes.withUnsafeBytes(String.init(fieldBytes:)) }
        set { valueBytes = Array(newValue.utf8) }
    }

    func owned(by owner: CookieOwner?) -> FerryCookie {
        var cookie: FerryCookie = self
        cookie.owner = owner
        return cookie
    }

    func isExpired(at now: Date) -> Bool { expires.map { $0 <= now } ?? false }

    /// Whether one replaces the other, if both have the same owner.
    func hasIdentity(of other: FerryCookie) -> Bool {
        nameBytes == other.nameBytes && path == other.path && includesSubdomains == other.includesSubdomains
            && domain == other.domain
    }

    /// RFC 6265bis 5.1.4.
    func covers(path other: some StringProtocol) -> Bool {
        let slash = UInt8(ascii: "/")
        guard other.utf8.starts(with: path.utf8) else { return false }
        return path.utf8.last == slash || other.utf8.dropFirst(path.utf8.count).first ?? slash == slash
    }
}

extension FerryCookie: CustomStringConvertible, CustomReflectable {
    /// The name and where it is sent; never the value.
    public var description: String {
        "\(name.printable)=<hidden> for \(includesSubdomains ? "." : "")\(domain.printable)\(path.printable)"
    }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
