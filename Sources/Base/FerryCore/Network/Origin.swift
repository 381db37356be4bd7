/// A scheme, host and port in canonical form: the one key for pools, credentials and caches.
package struct Origin: Hashable, Sendable, CustomStringConvertible {
    /// Lower case.
    package let scheme: String
    /// Lower-case ASCII, with international names in punycode. An IPv6 address has no brackets.
    package let host: String
    /// The scheme's default where the URL gave none; 0 if the scheme has no default.
    package let port: Int
    package let isHTTP: Bool

    package init(scheme: String, host: String, port: Int?) {
        self.scheme = scheme
        self.host = host
        self.port = port ?? Self.defaultPort(of: scheme)
        isHTTP = scheme == "http" || scheme == "https"
    }

    package var isSecure: Bool { scheme == "https" || scheme == "wss" || scheme == "ftps" || scheme == "sftp" }

    /// The host as a header names it. An IPv6 zone means nothing to the server, and is left out (RFC 6874 4).
    package var bracketedHost: String {
        host.utf8.contains(UInt8(ascii: ":")) ? "[\(host.prefix { $0 != "%" })]" : host
    }

    /// The value of `Host`.
    package var authority: String { port == Self.defaultPort(of: scheme) ? bracketedHost : "\(bracketedHost):\(port)" }

    package var description: String { "\(scheme)://\(authority)" }

    private static func defaultPort(of scheme: String) -> Int {
        switch scheme {
        case "http", "ws": 80
        case "https", "wss": 443
        case "ftp": 21
        case "ftps": 990
        case "sftp": 22
        default: 0
        }
    }

    /// Whether what was meant for this origin may go to `other`: the same origin, or its https form on the usual port.
    package func isSameServer(as other: Origin) -> Bool {
        self == other || (scheme == "http" && port == 80 && other == Origin(scheme: "https", host: host, port: nil))
    }
}
