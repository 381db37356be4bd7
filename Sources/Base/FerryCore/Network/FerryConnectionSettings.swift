/// A session's connection settings. They travel with each request, so they pass through any wrapping transport.
///
/// A transport must honour every non-default setting, or throw:
///
/// ```swift
/// func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
///     try request.refuseConnectionSettings(except: [.maximumConnectionsPerHost])
///     return try await connection.fetch(request)
/// }
/// ```
///
/// `FerrySession.Configuration` describes each setting.
public struct FerryConnectionSettings: Sendable {
    /// Identifies a setting. Later releases may add more, which a transport refuses unless it lists them.
    public struct Setting: Hashable, Sendable, CustomStringConvertible {
        /// The name of the setting's property.
        public let description: String

        /// ``FerryConnectionSettings/tls``.
        public static let tls = Self(description: "tls")
        /// ``FerryConnectionSettings/proxies``.
        public static let proxies = Self(description: "proxies")
        /// ``FerryConnectionSettings/proxyTLS``.
        public static let proxyTLS = Self(description: "proxyTLS")
        /// ``FerryConnectionSettings/resolver``.
        public static let resolver = Self(description: "resolver")
        /// ``FerryConnectionSettings/hostOverrides``.
        public static let hostOverrides = Self(description: "hostOverrides")
        /// ``FerryConnectionSettings/addressFamily``.
        public static let addressFamily = Self(description: "addressFamily")
        /// ``FerryConnectionSettings/addressPolicy``.
        public static let addressPolicy = Self(description: "addressPolicy")

        /// ``FerryConnectionSettings/localAddress``.
        public static let localAddress = Self(description: "localAddress")

        /// ``FerryConnectionSettings/unixSocketPath``.
        public static let unixSocketPath = Self(description: "unixSocketPath")
        /// ``FerryConnectionSettings/networkPolicy``.
        public static let networkPolicy = Self(description: "networkPolicy")
        /// ``FerryConnectionSettings/httpVersions``.
        public static let httpVersions = Self(description: "httpVersions")
        /// ``FerryConnectionSettings/assumesHTTP3Capable``.
        public static let assumesHTTP3Capable = Self(description: "assumesHTTP3Capable")
        /// ``FerryConnectionSettings/maximumConnectionsPerHost``.
        public static let maximumConnectionsPerHost = Self(description: "maximumConnectionsPerHost")
        /// ``FerryConnectionSettings/maximumPipelineDepth``.
        public static let maximumPipelineDepth = Self(description: "maximumPipelineDepth")
        /// ``FerryConnectionSettings/idleConnectionLifetime``.
        public static let idleConnectionLifetime = Self(description: "idleConnectionLifetime")
        /// ``FerryConnectionSettings/maximumConnectionAge``.
        public static let maximumConnectionAge = Self(description: "maximumConnectionAge")
        /// ``FerryConnectionSettings/maximumHeaderBytes``.
        public static let maximumHeaderBytes = Self(description: "maximumHeaderBytes")
    }

    /// How servers are verified, and the client's certificate.
    public package(set) var tls = FerryTLSConfiguration()
    /// Which requests go through which proxy.
    public package(set) var proxies: FerryProxyConfiguration = .environment
    /// How an `https` proxy is verified.
    public package(set) var proxyTLS = FerryTLSConfiguration()
    /// A DNS resolver to use instead of the system's.
    public package(set) var resolver: (any FerryResolver)?

    /// Overrides that send a host's connections elsewhere.
    public package(set) var hostOverrides: [FerryHostOverride] = []

    /// The only version of IP to connect with; nil for either.
    public package(set) var addressFamily: FerryAddressFamily?
    /// Which addresses may be connected to.
    public package(set) var addressPolicy: FerryAddressPolicy = .unrestricted

    /// The address of this machine to connect from.
    public package(set) var localAddress: FerryIPAddress?

    /// A Unix socket to connect to, whatever the URL's host.
    public package(set) var unixSocketPath: String?
    /// Which network paths may be used, unless the request has its own policy.
    public package(set) var networkPolicy = FerryNetworkPolicy()
    /// The source of network paths for the policy.
    public package(set) var pathMonitor: (any FerryPathMonitor)?
    /// The HTTP versions to use.
    public package(set) var httpVersions: Set<FerryHTTPVersion> = FerryHTTPVersion.defaults
    /// Whether to try HTTP/3 before a server has advertised it.
    public package(set) var assumesHTTP3Capable: Bool = false
    /// The maximum number of connections to one origin.
    public package(set) var maximumConnectionsPerHost: Int = 256
    /// How many requests may be unanswered on one HTTP/1.1 connection.
    public package(set) var maximumPipelineDepth: Int = 1
    /// How long an unused connection is kept.
    public package(set) var idleConnectionLifetime: Duration = .seconds(30)
    /// How long a connection accepts new requests.
    public package(set) var maximumConnectionAge: Duration = .seconds(300)
    /// The limit on a response's header fields.
    public package(set) var maximumHeaderBytes: Int = 256 << 10
    package var http2 = HTTP2Options()

    /// Set when the settings are handed to requests, and from then on they do not change.
    package private(set) var scope: ConnectionScope?

    package init() {}

    /// The settings that differ from their defaults. For proxies, the default is what the environment says.
    public var changed: Set<Setting> { scope?.changed ?? differences(from: Self()) }

    /// The same settings, for the requests of one session.
    package func scoped(authenticator: Authenticator) -> Self {
        var settings: Self = self
        settings.scope = ConnectionScope(
            changed: differences(from: Self()), proxies: proxies, authenticator: authenticator)
        return settings
    }

    /// These settings, with `base`'s in place of those that have not been changed.
    package func filled(from base: Self) -> Self {
        var result: Self = base
        let changed: Set<Setting> = changed
        func take<Value>(_ setting: Setting, _ path: WritableKeyPath<Self, Value>) {
            if changed.contains(setting) { result[keyPath: path] = self[keyPath: path] }
        }
        result.tls = tls.filled(from: base.tls)
        result.proxyTLS = proxyTLS.filled(from: base.proxyTLS)
        result.pathMonitor = pathMonitor ?? base.pathMonitor
        take(.proxies, \.proxies)
        take(.resolver, \.resolver)
        take(.hostOverrides, \.hostOverrides)
        take(.addressFamily, \.addressFamily)
        take(.addressPolicy, \.addressPolicy)
        take(.localAddress, \.localAddress)
        take(.unixSocketPath, \.unixSocketPath)
        take(.networkPolicy, \.networkPolicy)
        take(.httpVersions, \.httpVersions)
        take(.assumesHTTP3Capable, \.assumesHTTP3Capable)
        take(.maximumConnectionsPerHost, \.maximumConnectionsPerHost)
        take(.maximumPipelineDepth, \.maximumPipelineDepth)
        take(.idleConnectionLifetime, \.idleConnectionLifetime)
        take(.maximumConnectionAge, \.maximumConnectionAge)
        take(.maximumHeaderBytes, \.maximumHeaderBytes)
        return result
    }

    private func differences(from defaults: Self) -> Set<Setting> {
        let differs: [Setting: Bool] = [
            .tls: !tls.isDefault,
            .proxies: proxies != defaults.proxies,
            .proxyTLS: !proxyTLS.isDefault,
            .resolver: resolver != nil,
            .hostOverrides: !hostOverrides.isEmpty,
            .addressFamily: addressFamily != nil,
            .addressPolicy: !addressPolicy.isDefault,
            .localAddress: localAddress != nil,
            .unixSocketPath: unixSocketPath != nil,
            .networkPolicy: !networkPolicy.isDefault,
            .httpVersions: httpVersions != defaults.httpVersions,
            .assumesHTTP3Capable: assumesHTTP3Capable,
            .maximumConnectionsPerHost: maximumConnectionsPerHost != defaults.maximumConnectionsPerHost,
            .maximumPipelineDepth: maximumPipelineDepth != defaults.maximumPipelineDepth,
            .idleConnectionLifetime: idleConnectionLifetime != defaults.idleConnectionLifetime,
            .maximumConnectionAge: maximumConnectionAge != defaults.maximumConnectionAge,
            .maximumHeaderBytes: maximumHeaderBytes != defaults.maximumHeaderBytes,
        ]
        return Set(differs.filter(\.value).keys)
    }
}

extension FerryRequest {
    /// The settings of the session that is sending this request. Nil outside a session, which means the defaults.
    ///
    /// The session sets them when it passes the request to a transport. A new request that a wrapper creates during
    /// that call inherits them, but not the original request's own options, such as its ``networkPolicy``.
    public var connectionSettings: FerryConnectionSettings? {
        get { (connectionContext ?? .current)?.read() }
        set { connectionContext = newValue.map(ConnectionContext.init) }
    }

    /// Throws `unsupportedSetting` if the request has a non-default connection setting that is not in `honoured`.
    public func refuseConnectionSettings(except honoured: Set<FerryConnectionSettings.Setting> = []) throws {
        _ = connectionSettings
        guard let name = changedConnectionSettings.subtracting(honoured).map(\.description).min() else { return }
        throw FerryError(.unsupportedSetting, "The transport cannot honour the setting \(name)")
    }

    /// The session's changed settings, and the request's own network policy. Asking does not count as reading them.
    package var changedConnectionSettings: Set<FerryConnectionSettings.Setting> {
        let changed: Set<FerryConnectionSettings.Setting> = (connectionContext ?? .current)?.settings.changed ?? []
        guard let networkPolicy else { return changed }
        return networkPolicy.isDefault ? changed.subtracting([.networkPolicy]) : changed.union([.networkPolicy])
    }
}
