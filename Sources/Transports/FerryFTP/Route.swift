import FerryCore
import FerrySockets
import FoundationEssentials

/// Where a request goes and how it is secured, checked before anything is sent.
struct Route: Sendable {
    typealias Addresses = [Origin: [FerryIPAddress]]

    static let schemes: [String] = ["ftp", "ftps", "sftp"]

    let origin: Origin
    /// Percent-encoded, so that libcurl treats no character in it as special.
    private(set) var path: String
    let proxy: FerryProxy?
    /// Nil where TLS is not used.
    let tls: FerryTLSConfiguration?
    let options: FerryFTPTransport.Options
    /// Nil if libcurl uses the system resolver.
    private let resolver: (any FerryResolver)?
    private let hostOverrides: [FerryHostOverride]
    let addressFamily: FerryAddressFamily?

    init(_ request: FerryRequest, options: FerryFTPTransport.Options, settings: ConnectionSettings) throws {
        let target: RequestTarget = try request.target ?? RequestTarget(url: request.url) { $0 }
        guard Self.schemes.contains(target.origin.scheme) else {
            throw FerryError(.unsupportedScheme, "The scheme \(target.origin.scheme.quoted) is not ftp, ftps or sftp")
        }
        origin = target.origin
        self.options = options
        resolver = settings.resolver
        hostOverrides = settings.hostOverrides
        addressFamily = settings.addressFamily
        path = try Self.path(of: target)
        proxy = try request.proxy()
        tls = origin.scheme == "ftps" || (origin.scheme == "ftp" && options.requiresTLS) ? settings.tls : nil

        try tls?.validateHosts()
        if tls?.trustHandler != nil { throw FerryError.unsupported("tls.trustHandler") }
        if hasTLSProxy, settings.hasProxyTLS {
            throw FerryError.unsupported("proxyTLS")
        }
        // libcurl would ask the proxy for the URL's own host for each data connection.
        if proxy != nil, !isSSH, endpoint != origin { throw FerryError.unsupported("hostOverrides") }
        try proxy?.credential?.checkIsOneLine()
    }

    /// The host and port that the control connection goes to.
    var endpoint: Origin { hostOverrides.endpoint(for: origin) }
    /// Whether libcurl has to be given addresses from ``lookUp()``.
    var needsLookUp: Bool { resolver != nil || !hostOverrides.isEmpty || addressFamily != nil }
    var isSSH: Bool { origin.scheme == "sftp" }
    var isFolder: Bool { path.hasSuffix("/") }
    var hasTLSProxy: Bool { proxy?.origin.scheme == "https" }

    /// The last component of the path, decoded. It is empty for a folder.
    var name: [UInt8] { PercentEncoding.decode((segments.last ?? "").utf8) }

    /// The route to the folder that holds the file.
    var folder: Route { sibling([]) }

    /// The route to the same path, taken as a folder.
    var asFolder: Route {
        var route: Route = self
        if !isFolder { route.path += "/" }
        return route
    }

    /// The decoded path as an SFTP server takes it, which is relative if it starts at the home folder.
    var sftpPath: [UInt8] {
        let decoded: [UInt8] = PercentEncoding.decode(path.utf8)
        return decoded.starts(with: "/~/".utf8) ? Array("./".utf8) + decoded.dropFirst(3) : decoded
    }

    /// libcurl decodes a path before it splits it, so an encoded slash separates components too.
    private var segments: [Substring] {
        path.replacing("%2F", with: "/").replacing("%2f", with: "/").split(
            separator: "/", omittingEmptySubsequences: false)
    }

    /// The route to another name in the same folder.
    func sibling(_ name: [UInt8]) -> Route {
        var route: Route = self
        route.path = segments.dropLast().joined(separator: "/") + "/" + PercentEncoding.encode(name, allowing: .none)
        return route
    }

    /// Resolves the names that are looked up on this machine, using the host overrides and the resolver.
    func lookUp() async throws -> Addresses {
        let isLocal: Bool = proxy == nil || proxy?.origin.scheme == "socks5"
        var found: Addresses = [:]
        for hop in [proxy?.origin, isLocal ? endpoint : nil].compactMap({ $0 }) {
            let fixed: [FerryIPAddress]? = hostOverrides.addresses(of: hop)
            let literal: [FerryIPAddress]? = FerryIPAddress(hop.host).map { [$0] }
            var addresses: [FerryIPAddress]? = fixed ?? literal
            if addresses == nil { addresses = try await resolver?.resolve(hop.host) }
            if let all = addresses, let addressFamily { addresses = try addressFamily.select(from: all, of: hop.host) }
            if fixed != nil || literal == nil { found[hop] = addresses }
        }
        return found
    }

    func url(addresses: Addresses) -> String {
        // Through a proxy, libcurl would ask the system for the data connection's host. TLS and SSH need the name.
        let name: String =
            (proxy != nil && tls == nil && !isSSH ? addresses[origin]?.first?.description : nil) ?? origin.host
        let host: String = name.contains(":") ? "[\(name.replacing("%", with: "%25"))]" : name
        return "\(origin.scheme)://\(host):\(origin.port)\(path)"
    }

    private static func path(of target: RequestTarget) throws(FerryError) -> String {
        var path: Substring = target.path
        guard path.endIndex == target.pathAndQuery.endIndex else {
            throw FerryError(.invalidURL, "An FTP or SFTP URL cannot have a query; write ? in a file name as %3F")
        }
        guard !PercentEncoding.decode(path.utf8).contains(where: { $0 < 0x20 }) else {
            throw FerryError(.invalidURL, "The URL's path holds a line break or other control character")
        }
        // RFC 1738 3.2.2.
        if target.origin.scheme != "sftp", path.dropLast().hasSuffix(";type=") {
            guard path.last?.lowercased() == "i" else {
                throw FerryError(.invalidURL, "Transfers are always binary; remove \(path.suffix(7)) from the URL")
            }
            path = path.dropLast(7)
        }
        return String(path.replacing(";", with: "%3B"))
    }
}

extension FerryCredential {
    /// Rejects a line break, which would inject another command, and a NUL, which would truncate the command.
    func checkIsOneLine() throws(FerryError) {
        guard ((user ?? "") + secret).utf8.contains(where: { $0 == 0 || $0 == 0x0A || $0 == 0x0D }) else { return }
        throw FerryError(.invalidRequest, "The user or password holds a line break or a NUL")
    }
}
