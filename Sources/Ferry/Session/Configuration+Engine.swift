import FerryCore
import FerryHTTP

extension FerrySession.Configuration {
    /// The names of the settings that only Ferry's own engine reads, and that differ from their defaults.
    package var changedEngineSettings: [String] {
        let defaults: Self = Self()
        let changes: KeyValuePairs<String, Bool> = [
            "maximumHeaderBytes": maximumHeaderBytes != defaults.maximumHeaderBytes,
            "maximumConnectionsPerHost": maximumConnectionsPerHost != defaults.maximumConnectionsPerHost,
            "maximumPipelineDepth": maximumPipelineDepth != defaults.maximumPipelineDepth,
            "idleConnectionLifetime": idleConnectionLifetime != defaults.idleConnectionLifetime,
            "maximumConnectionAge": maximumConnectionAge != defaults.maximumConnectionAge,
            "httpVersions": httpVersions != defaults.httpVersions,
            "tls": !tls.isDefault,
            "proxies": proxies != defaults.proxies && proxies != .direct,
            "proxyTLS": !proxyTLS.isDefault,
            "networkPolicy": !networkPolicy.isDefault,
            "resolver": resolver != nil,
            "unixSocketPath": unixSocketPath != nil,
        ]
        return changes.filter(\.value).map(\.key)
    }

    func engineSettings() throws(FerryError) -> HTTPTransport.Settings {
        try require(maximumConnectionsPerHost > 0, "maximumConnectionsPerHost must be at least 1")
        try require((1...64).contains(maximumPipelineDepth), "maximumPipelineDepth must be from 1 to 64")
        try require(maximumConnectionAge > .zero, "maximumConnectionAge must be above zero")
        try require(maximumHeaderBytes > 0, "maximumHeaderBytes must be at least 1")
        try require(
            !httpVersions.isEmpty && !httpVersions.contains(.http10), "httpVersions must hold HTTP/1.1, HTTP/2 or both")

        var settings: HTTPTransport.Settings = HTTPTransport.Settings()
        settings.maximumConnectionsPerHost = maximumConnectionsPerHost
        settings.maximumPipelineDepth = maximumPipelineDepth
        settings.idleConnectionLifetime = idleConnectionLifetime
        settings.maximumConnectionAge = maximumConnectionAge
        settings.maximumHeaderBytes = maximumHeaderBytes
        settings.protocols = httpVersions.count > 1 ? .either : httpVersions.contains(.http2) ? .http2 : .http1
        settings.http2 = http2
        settings.tls = tls
        settings.proxyTLS = proxyTLS
        settings.networkPolicy = networkPolicy
        settings.pathMonitor = pathMonitor
        settings.resolver = resolver
        settings.unixSocketPath = unixSocketPath
        return settings
    }

    func require(_ condition: Bool, _ rule: String) throws(FerryError) {
        guard condition else { throw FerryError(.invalidConfiguration, rule) }
    }
}
