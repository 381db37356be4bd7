import Ferry

/// What FTP and SFTP take from a session's configuration.
struct ConnectionSettings: Sendable {
    /// The engine's settings that are honoured, or concern HTTP alone, or are judged for each request.
    private static let known: Set<String> = [
        "maximumConnectionsPerHost", "idleConnectionLifetime", "tls", "proxies", "proxyTLS", "resolver",
        "maximumHeaderBytes", "httpVersions", "maximumPipelineDepth",
    ]

    var tls: FerryTLSConfiguration = FerryTLSConfiguration()
    var hasProxyTLS: Bool = false
    var resolver: (any FerryResolver)?
    /// Lower than the default for HTTP, because each transfer has a thread and FTP servers allow few connections.
    var maximumConnectionsPerHost: Int = 6
    var idleConnectionLifetime: Duration = .seconds(30)
}

extension ConnectionSettings {
    /// Throws `unsupportedSetting` for what cannot be honoured.
    init(_ configuration: FerrySession.Configuration) throws(FerryError) {
        let changed: [String] = configuration.changedEngineSettings
        if let name = changed.first(where: { !Self.known.contains($0) }) { throw .unsupported(name) }
        self.init(
            tls: configuration.tls, hasProxyTLS: changed.contains("proxyTLS"), resolver: configuration.resolver,
            idleConnectionLifetime: configuration.idleConnectionLifetime)
        if configuration.maximumConnectionsPerHost != FerrySession.Configuration().maximumConnectionsPerHost {
            maximumConnectionsPerHost = configuration.maximumConnectionsPerHost
        }
    }
}
