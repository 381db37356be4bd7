import FerryCore
import FerryPlatform

extension CurlCommand {
    /// Adds curl's flags for the settings that apply to `request`.
    mutating func addSettings(of configuration: FerrySession.Configuration, for request: FerryRequest) {
        if let limit = (request.redirectPolicy ?? configuration.redirectPolicy).limit {
            add("-L", "--max-redirs", "\(max(0, limit))")
        }
        if request.decompressesResponse ?? configuration.decompressesResponses { add("--compressed") }
        if configuration.httpVersions == [.http11] { add("--http1.1") }
        if configuration.httpVersions == [.http2] { add("--http2-prior-knowledge") }
        if configuration.httpVersions == [.http3] {
            add("--http3-only")
        } else if configuration.assumesHTTP3Capable, configuration.httpVersions.contains(.http3) {
            add("--http3")
        }
        if let address = configuration.localAddress { add("--interface", address.description) }
        if let family = configuration.addressFamily { add(family.isIPv6 ? "-6" : "-4") }
        for entry in configuration.hostOverrides {
            switch entry.action {
            case .resolve: add("--resolve", entry.description)
            case .connect: add("--connect-to", entry.description)
            }
        }
        if !configuration.addressPolicy.isDefault { omit("the address policy") }
        let origin: Origin? = try? RequestTarget(url: request.url).origin
        if let path = configuration.unixSocketPath {
            add("--unix-socket", path)
        } else if let origin, let proxy = try? ProxySelector(configuration.proxies)?.proxy(for: origin) {
            add(proxy)
            if proxy.origin.isSecure { add(configuration.proxyTLS, for: proxy.origin.host, flagPrefix: "--proxy-") }
        }
        add(configuration.tls, for: origin?.host ?? "", flagPrefix: "--")
        let timeouts: FerryTimeouts = request.timeouts.filled(from: configuration.timeouts)
        for (flag, limit) in [("--connect-timeout", timeouts.connect), ("-m", timeouts.total)] {
            if let limit, limit < .seconds(1_000_000) { add(flag, "\(max(0.001, limit / .seconds(1)))") }
        }
        // curl would repeat a POST too.
        let retries: Int = (request.retryPolicy ?? configuration.retryPolicy).limit
        if retries > 0, request.method.isIdempotent { add("--retry", "\(retries)", "--retry-connrefused") }
    }

    private mutating func add(_ proxy: FerryProxy) {
        add("-x", proxy.description)
        guard let credential = proxy.credential else { return }
        if let user = credential.user {
            add("-U", shown(secret: "\(user):\(credential.secret)"))
        } else {
            add("--proxy-header", "Proxy-Authorization: \(shown(secret: credential.authorization))")
        }
    }

    private mutating func add(_ tls: FerryTLSConfiguration, for host: String, flagPrefix: String) {
        if !tls.verifiesServer { add(flagPrefix + "insecure") }
        if tls.minimumVersion == .tls13, flagPrefix == "--" { add("--tlsv1.3") }
        if let maximum = tls.maximumVersion, flagPrefix == "--" { add("--tls-max", maximum == .tls13 ? "1.3" : "1.2") }
        for source in tls.roots.sources {
            if case .file(let url) = source { add(flagPrefix + "cacert", url.path(percentEncoded: false)) }
            if case .directory(let url) = source { add(flagPrefix + "capath", url.path(percentEncoded: false)) }
        }
        if let pins = tls.pins(for: host) {
            add(flagPrefix + "pinnedpubkey", pins.map(\.description).joined(separator: ";"))
        }
        guard let identity = tls.clientCertificate, tls.showsClientCertificate(to: host) else { return }
        // A bare colon would start curl's passphrase.
        let path: String = identity.certificate.path(or: "certificate")
        add(flagPrefix + "cert", path.replacing("\\", with: "\\\\").replacing(":", with: "\\:"))
        if [".p12", ".pfx"].contains(path.suffix(4).lowercased()) { add(flagPrefix + "cert-type", "P12") }
        if let key = identity.key { add(flagPrefix + "key", key.path(or: "key")) }
        if let passphrase = identity.passphrase { add(flagPrefix + "pass", shown(secret: passphrase)) }
    }
}

extension FerryClientCertificate.Source {
    /// - Parameter name: The file that the user must supply for what is only in memory.
    fileprivate func path(or name: String) -> String {
        if case .file(let url) = self { url.path(percentEncoded: false) } else { name }
    }
}
