import Ferry
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Reads a property that Foundation deprecates, but that old code still sets.
private protocol PipeliningSetting {
    var httpShouldUsePipelining: Bool { get }
}

extension URLSessionConfiguration: PipeliningSetting {}

extension FerrySession.Configuration {
    /// Makes the same settings, to which Ferry's own can then be added.
    ///
    /// - Throws: `unsupportedSetting`, with the name of one that Ferry cannot honour.
    public init(_ source: URLSessionConfiguration) throws {
        let builtIn: [AnyClass] = URLSessionConfiguration.ephemeral.protocolClasses ?? []
        try refuse(
            "protocolClasses", if: source.protocolClasses?.allSatisfy { own in builtIn.contains { $0 == own } } == false
        )
        try refuse("identifier", if: source.identifier != nil)
        try refuse("isDiscretionary", if: source.isDiscretionary)
        try refuse("networkServiceType", if: source.networkServiceType != .default)

        self.init()
        schemes["file"] = FerryFileTransport()
        let fields: [(String, String)] = (source.httpAdditionalHeaders ?? [:]).map { ("\($0.key.base)", "\($0.value)") }
        for (name, value) in fields.sorted(by: <) { try headers.append(name, value) }
        timeouts.setPatience(source.timeoutIntervalForRequest)
        timeouts.total = FerryTimeouts.limit(source.timeoutIntervalForResource)
        networkPolicy.allowsCellular = source.allowsCellularAccess
        maximumConnectionsPerHost = source.httpMaximumConnectionsPerHost
        if (source as any PipeliningSetting).httpShouldUsePipelining { maximumPipelineDepth = 4 }

        let capacity: Int = source.urlCache.map { max($0.memoryCapacity, $0.diskCapacity) } ?? 0
        cache = capacity > 0 ? .memory(capacity: Int64(capacity)) : nil
        cachePolicy = FerryCachePolicy(source.requestCachePolicy)
        cookieJar = source.httpShouldSetCookies ? try source.httpCookieStorage.map(Self.jar) : nil
        if source.httpCookieAcceptPolicy == .never { cookiePolicy = .never }
        challengeHandler = source.urlCredentialStorage.map(Self.handler)
        if let dictionary = source.connectionProxyDictionary { proxies = try FerryProxyConfiguration(dictionary) }
    }

    /// Sessions that share the shared storage share a jar. It gains the storage's cookies, and keeps its own newer ones.
    private static func jar(for storage: HTTPCookieStorage) throws -> FerryCookieJar {
        let shared: FerryCookieJar? =
            storage === HTTPCookieStorage.shared ? FerryPortedURLSession.shared.session.configuration.cookieJar : nil
        let jar: FerryCookieJar = shared ?? FerryCookieJar()
        let held: Set<[String]> = Set(jar.cookies.map { [$0.name, $0.domain, $0.path] })
        for cookie in storage.cookies ?? [] {
            let domain: String = String(cookie.domain.trimmingPrefix(".")).lowercased()
            guard !held.contains([cookie.name, domain, cookie.path]) else { continue }
            try jar.insert(
                FerryCookie(
                    name: cookie.name, value: cookie.value, domain: domain,
                    includesSubdomains: cookie.domain.hasPrefix(".") && !PublicSuffixList.system.isMissing,
                    path: cookie.path, expires: cookie.expiresDate,
                    isSecure: cookie.isSecure, isHTTPOnly: cookie.isHTTPOnly))
        }
        return jar
    }

    private static func handler(for storage: URLCredentialStorage) -> FerryChallenge.Handler {
        { challenge in
            let wanted: FerryProtectionSpace = challenge.protectionSpace
            guard challenge.previousFailureCount == 0, challenge.proposedCredential == nil, !wanted.isProxy else {
                return .performDefaultHandling
            }
            for space in storage.allCredentials.keys
            where space.host.lowercased() == wanted.host && space.port == wanted.port
                && space.protocol?.lowercased() == wanted.scheme && space.realm ?? wanted.realm == wanted.realm
                && (space.authenticationMethod != NSURLAuthenticationMethodHTTPDigest || wanted.method == .digest)
            {
                guard let stored = storage.defaultCredential(for: space), let user = stored.user,
                    let password = stored.password
                else { continue }
                return .use(FerryCredential(user: user, password: password))
            }
            return .performDefaultHandling
        }
    }
}

extension FerryProxyConfiguration {
    /// Reads a `connectionProxyDictionary`, whose keys are CFNetwork's.
    fileprivate init(_ dictionary: [AnyHashable: Any]) throws {
        var rest: [String: Any] = Dictionary(dictionary.map { ("\($0.key.base)", $0.value) }) { first, _ in first }
        func take(_ kind: String, scheme: String) throws -> FerryProxy? {
            let values: [String?] = ["Enable", "Proxy", "Port"].map {
                rest.removeValue(forKey: kind + $0).map { "\($0)" }
            }
            guard values[0] != "0", values[0] != "false", let host = values[1] else { return nil }
            let authority: String = (host.contains(":") ? "[\(host)]" : host) + (values[2].map { ":\($0)" } ?? "")
            return try FerryProxy("\(scheme)://\(authority)")
        }
        self = try take("SOCKS", scheme: "socks5h").map(Self.all) ?? .direct
        if let proxy = try take("HTTP", scheme: "http") { self[scheme: "http"] = proxy }
        if let proxy = try take("HTTPS", scheme: "http") { self[scheme: "https"] = proxy }
        if let hosts = rest["ExceptionsList"] as? [String] { (exceptions, rest["ExceptionsList"]) = (hosts, nil) }
        if let key = rest.keys.min() { try refuse("connectionProxyDictionary[\(key.quoted)]", if: true) }
    }
}
