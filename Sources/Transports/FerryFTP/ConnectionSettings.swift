import FerryCore

/// What FTP and SFTP take from a session's connection settings.
struct ConnectionSettings: Sendable {
    /// The settings that are supported, apply only to HTTP, or are checked per request.
    static let accepted: Set<FerryConnectionSettings.Setting> = [
        .maximumConnectionsPerHost, .idleConnectionLifetime, .tls, .proxies, .proxyTLS, .resolver, .maximumHeaderBytes,
        .httpVersions, .assumesHTTP3Capable, .maximumPipelineDepth, .maximumConnectionAge, .hostOverrides,
        .addressFamily,
    ]

    var tls = FerryTLSConfiguration()
    var hasProxyTLS: Bool = false
    var resolver: (any FerryResolver)?
    var hostOverrides: [FerryHostOverride] = []
    var addressFamily: FerryAddressFamily?
    /// Lower than the default for HTTP, because each transfer has a thread and FTP servers allow few connections.
    var maximumConnectionsPerHost: Int = 6
    var idleConnectionLifetime: Duration = .seconds(30)

    init(_ settings: FerryConnectionSettings?) {
        guard let settings else { return }
        tls = settings.tls
        hasProxyTLS = settings.changed.contains(.proxyTLS)
        resolver = settings.resolver
        hostOverrides = settings.hostOverrides
        addressFamily = settings.addressFamily
        idleConnectionLifetime = settings.idleConnectionLifetime
        if settings.changed.contains(.maximumConnectionsPerHost) {
            maximumConnectionsPerHost = settings.maximumConnectionsPerHost
        }
    }

    func makePool() -> ConnectionPool {
        ConnectionPool(limit: maximumConnectionsPerHost, lifetime: idleConnectionLifetime)
    }
}
