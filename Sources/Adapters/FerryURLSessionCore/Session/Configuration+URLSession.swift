import Ferry
import FerryFoundationTypes
import Foundation

extension FerrySession.Configuration {
    /// Converts a `URLSessionConfiguration`, and shares its storages. Linux only.
    ///
    /// - Throws: `unsupportedSetting`, naming the setting that a `FerrySession` cannot honour.
    public init(_ source: URLSessionConfiguration) throws {
        try refuse("protocolClasses", if: source.protocolClasses?.isEmpty == false)
        try refuse("identifier", if: source.identifier != nil)
        try self.init(forTasksOf: source)
        for (name, value) in source.additionalFields where !headers.contains(name) { try headers.append(name, value) }
        guard challengeHandler == nil, let storage = source.urlCredentialStorage else { return }
        challengeHandler = { challenge in
            guard challenge.previousFailureCount == 0, let stored = storage.credential(for: challenge.protectionSpace),
                let credential = FerryCredential(stored)
            else { return .performDefaultHandling }
            // The session must not cache the credential, or removing it from the storage would not sign the user out.
            return .use(credential, persistence: .request)
        }
    }

    /// Converts everything except the additional headers and the credentials, which each task adds itself.
    init(forTasksOf source: URLSessionConfiguration) throws {
        let newestTLS: tls_protocol_version_t = source.tlsMaximumSupportedProtocolVersion
        try refuse("tlsMaximumSupportedProtocolVersion", if: newestTLS != .TLSv13 && newestTLS != .TLSv12)
        self.init()
        schemes["file"] = FerryFileTransport()
        redirectPolicy = .follow(limit: 20, allowing: [.httpsToHTTP, .bodyToOtherOrigin, .droppedBody])
        timeouts.limitEachWait(to: source.timeoutIntervalForRequest)
        timeouts.total = FerryTimeouts.limit(source.timeoutIntervalForResource)
        networkPolicy = FerryNetworkPolicy(
            waitsForConnectivity: source.waitsForConnectivity,
            allowsMetered: source.allowsExpensiveNetworkAccess && source.allowsConstrainedNetworkAccess,
            allowsCellular: source.allowsCellularAccess)
        if source.tlsMinimumSupportedProtocolVersion == .TLSv13 { tls.minimumVersion = .tls13 }
        if newestTLS == .TLSv12 { tls.maximumVersion = .tls12 }
        maximumConnectionsPerHost = source.httpMaximumConnectionsPerHost
        if source.httpShouldUsePipelining { maximumPipelineDepth = 4 }
        cache = nil
        let policy = FerryCachePolicy(source.requestCachePolicy)
        cachePolicy = policy
        externalCache = source.urlCache.map { URLCacheAdapter(cache: $0, policy: policy) }
        cookieJar = nil
        cookieHandler = CookieStorageAdapter(source)
        if let dictionary = source.connectionProxyDictionary { proxies = try FerryProxyConfiguration(dictionary) }
        source.ferrySettings?(&self)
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
