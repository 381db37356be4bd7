import Ferry
import FoundationEssentials

/// A transfer's TLS, proxy and address settings. Transfers with the same ones share a session.
struct StoredConnection: Hashable, Sendable, Codable {
    /// A file, a folder or bytes; with none of them, the system's roots.
    private struct Source: Hashable, Codable {
        var file: URL?
        var folder: URL?
        var data: Data?
    }

    private struct Pin: Hashable, Codable {
        let sha256: Data
        let matchesIssuers: Bool
    }

    private struct Identity: Hashable, Codable {
        let certificate: Source
        let key: Source?
        let passphrase: String?
        let hosts: [String]
    }

    private struct Proxy: Hashable, Codable {
        var address: String?
        var credential: StoredCredential?
        var fault: String?
    }

    /// With `addresses` it is a `resolve` entry, and without them a `connect` entry.
    private struct Override: Hashable, Codable {
        let host: String?
        let port: Int?
        var addresses: [String]?
        var newHost: String?
        var newPort: Int?
    }

    private let roots: [Source]
    private let verifiesServer: Bool
    private let needsTLS13: Bool
    private let pins: [String: [Pin]]
    private let identity: Identity?
    private let proxies: [String: Proxy]
    private let proxyExceptions: [String]
    private let proxyCredential: StoredCredential?
    // These are nil at their defaults, and in a job of version 1.
    private let maximumTLSVersion: Int?
    private let addressPolicy: FerryAddressPolicy.Definition?
    private let hostOverrides: [Override]?
    private let usesIPv6: Bool?

    init(_ transfer: FerryTransferRequest, proxies: FerryProxyConfiguration) {
        let tls: FerryTLSConfiguration = transfer.tls
        maximumTLSVersion = tls.maximumVersion?.wireValue
        addressPolicy = transfer.addressPolicy.isDefault ? nil : transfer.addressPolicy.definition
        hostOverrides = transfer.hostOverrides.isEmpty ? nil : transfer.hostOverrides.map(Self.stored)
        usesIPv6 = transfer.addressFamily?.isIPv6
        roots = tls.roots.sources.map {
            switch $0 {
            case .system: Source()
            case .file(let url): Source(file: url.absoluteURL)
            case .directory(let url): Source(folder: url.absoluteURL)
            case .data(let data): Source(data: data)
            }
        }
        verifiesServer = tls.verifiesServer
        needsTLS13 = tls.minimumVersion == .tls13
        pins = tls.pins.mapValues { $0.map { Pin(sha256: $0.sha256, matchesIssuers: $0.matchesIssuers) } }
        identity = tls.clientCertificate.map {
            Identity(
                certificate: Self.source($0.certificate), key: $0.key.map(Self.source), passphrase: $0.passphrase,
                hosts: $0.hosts)
        }
        self.proxies = proxies.choices.mapValues {
            switch $0 {
            case .proxy(let proxy):
                Proxy(address: proxy.description, credential: proxy.credential.map(StoredCredential.init))
            case .invalid(let message): Proxy(fault: message)
            }
        }
        proxyExceptions = proxies.exceptions
        proxyCredential = proxies.credential.map(StoredCredential.init)
    }

    var holdsSecret: Bool {
        identity != nil || proxyCredential != nil || proxies.values.contains { $0.credential != nil }
    }

    func apply(to configuration: inout FerrySession.Configuration) throws {
        let all: [FerryTLSConfiguration.Roots] = roots.map { source in
            if let file = source.file { return .file(file) }
            if let folder = source.folder { return .directory(folder) }
            return source.data.map { .data($0) } ?? .system
        }
        if let first = all.first { configuration.tls.roots = all.dropFirst().reduce(first, +) }
        configuration.tls.verifiesServer = verifiesServer
        configuration.tls.minimumVersion = needsTLS13 ? .tls13 : .tls12
        configuration.tls.maximumVersion = [.tls12, .tls13].first { $0.wireValue == maximumTLSVersion }
        configuration.addressPolicy = try addressPolicy?.makePolicy() ?? .unrestricted
        configuration.hostOverrides = try hostOverrides?.map(Self.restored) ?? []
        configuration.addressFamily = usesIPv6.map { $0 ? .ipv6 : .ipv4 }
        configuration.tls.pins = pins.mapValues { pins in
            pins.map { stored in
                var pin = FerryPublicKeyPin(sha256: stored.sha256)
                pin.matchesIssuers = stored.matchesIssuers
                return pin
            }
        }
        if let identity {
            let (certificate, key): (Source, Source?) = (identity.certificate, identity.key)
            configuration.tls.clientCertificate =
                certificate.file.map { .file($0, key: key?.file, passphrase: identity.passphrase) }
                ?? .data(certificate.data ?? Data(), key: key?.data, passphrase: identity.passphrase)
            configuration.tls.clientCertificate?.hosts = identity.hosts
        }
        configuration.proxies.choices = try proxies.mapValues { stored in
            guard let address = stored.address else { return .invalid(message: stored.fault ?? "") }
            var proxy = try FerryProxy(address)
            proxy.credential = stored.credential?.credential
            return .proxy(proxy)
        }
        configuration.proxies.exceptions = proxyExceptions
        configuration.proxies.credential = proxyCredential?.credential
    }

    private static func source(_ source: FerryClientCertificate.Source) -> Source {
        switch source {
        case .file(let url): Source(file: url.absoluteURL)
        case .data(let data): Source(data: data)
        }
    }

    private static func stored(_ entry: FerryHostOverride) -> Override {
        switch entry.action {
        case .resolve(let addresses):
            Override(host: entry.host, port: entry.port, addresses: addresses.map(\.description))
        case .connect(let host, let port): Override(host: entry.host, port: entry.port, newHost: host, newPort: port)
        }
    }

    private static func restored(_ entry: Override) throws -> FerryHostOverride {
        guard let addresses = entry.addresses else {
            return try .connect(entry.host, port: entry.port, toHost: entry.newHost, port: entry.newPort)
        }
        return try .resolve(entry.host, port: entry.port ?? 0, to: addresses.compactMap { FerryIPAddress($0) })
    }
}
