import FerryPlatform

/// A proxy server.
///
/// Its scheme is `http`, `https` (TLS to the proxy itself), `socks5` (names are resolved locally) or `socks5h` (names
/// are resolved by the proxy).
///
/// A CONNECT request carries `Host`, any `Proxy-Authorization`, and the `User-Agent` of the first request to that
/// destination, because some proxies filter on it. Any 2xx opens the tunnel. Ferry never sends `Proxy-Connection`, but
/// obeys `Proxy-Connection: close`. With `socks5`, a host's addresses are tried in order.
public struct FerryProxy: Hashable, Sendable {
    package let origin: Origin

    /// The credential for the proxy. If nil, the session's store and challenge handler are used.
    public var credential: FerryCredential?

    /// Parses `[scheme://][user:password@]host[:port]` as curl does. The scheme defaults to `http`, and the port to
    /// 1080, or 443 for `https`.
    ///
    /// - Throws: `invalidConfiguration`. The message leaves the text out, as it may hold a password.
    public init(_ text: String) throws { try self.init(text, named: "The proxy") }

    init(_ text: String, named name: String) throws(FerryError) {
        let parts: [Substring] = text.trimmingPrefix(while: \.isWhitespace)
            .split(separator: "://", maxSplits: 1, omittingEmptySubsequences: false)
        let scheme: String = parts.count == 2 ? parts[0].lowercased() : "http"
        var address: Substring = parts.last ?? ""
        while address.last?.isWhitespace == true { address.removeLast() }
        guard ["http", "https", "socks5", "socks5h"].contains(scheme) else {
            throw FerryError(.invalidConfiguration, "\(name) must have the scheme http, https, socks5 or socks5h")
        }
        // A password's raw "/" or "#" would make a part of it pass for the host.
        guard let url = URL(lenient: "\(scheme)://\(address)".utf8), url.fragment() == nil, url.query() == nil,
            !url.path().contains("@"), let host = try? RequestTarget(url: url, punycode: { $0 }).origin.host,
            !host.isEmpty
        else {
            let form: String = "[scheme://][user:password@]host[:port], with a password's symbols percent-encoded"
            throw FerryError(.invalidConfiguration, "\(name) is not of the form \(form)")
        }
        origin = Origin(scheme: scheme, host: host, port: url.port ?? (scheme == "https" ? 443 : 1080))
        credential = FerryCredential(in: url)
    }

    package var isSOCKS: Bool { !origin.isHTTP }
}

extension FerryProxy: CustomStringConvertible {
    /// The proxy's URL, with its port and without its credential.
    public var description: String { "\(origin.scheme)://\(origin.bracketedHost):\(origin.port)" }
}

extension FerryError {
    /// The code that this failure would have without a proxy, which decides whether it is transient.
    package var directCode: Code { code == .proxyFailed ? (cause as? FerryError)?.code ?? code : code }
}

extension FerryError.Code {
    /// The proxy violated its protocol or refused to open a tunnel.
    ///
    /// The proxy's error page is withheld, because it could pass for the server's. If the proxy cannot reach the server
    /// (500, 502, 503, 504 or a SOCKS equivalent), the cause is `cannotConnect`, which is how retries and event sources
    /// treat it.
    public static let proxyFailed = Self(rawValue: "proxyFailed")
    /// The proxy requires a valid credential to open a tunnel.
    public static let proxyAuthenticationRequired = Self(rawValue: "proxyAuthenticationRequired")
}
