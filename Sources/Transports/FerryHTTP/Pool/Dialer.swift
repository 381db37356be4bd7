import FerryCore
import FerrySockets

/// Opens the stream for a route: resolves the host, connects and performs the TLS handshake. It has no timeout, so
/// cancel its task to stop it.
@LoopActor
final class Dialer {
    struct Dialled {
        let stream: any ByteStream
        let isHTTP2: Bool
        let record: ConnectionRecord
    }

    /// A stream that is ready for the origin's own protocols.
    struct Link {
        var stream: any ByteStream
        let resolved: Uptime
    }

    let settings: FerryConnectionSettings
    let proxyTLS: TLSClient
    let tls: TLSClient

    nonisolated init(settings: FerryConnectionSettings) {
        self.settings = settings
        tls = TLSClient(configuration: settings.tls)
        proxyTLS = TLSClient(configuration: settings.proxyTLS)
    }

    func dial(_ route: Route, guardedBy paths: PathGuard) async throws -> Dialled {
        let origin: Origin = route.origin
        // Load the roots before connecting, so that unreadable roots do not waste a connection.
        if origin.isSecure { try await tls.prepare() }
        let started: Uptime = .now
        let endpoint: Origin = settings.hostOverrides.endpoint(for: origin)
        let link: Link =
            if let hop = route.hop { try await reach(endpoint, through: hop, paths) } else {
                try await connect(to: endpoint, paths)
            }
        let connected: Uptime = .now

        var secured: TLSStream?
        if origin.isSecure {
            secured = try await tls.secure(
                link.stream, host: origin.host, port: origin.port, protocols: route.protocols.alpn,
                isThirdParty: route.isThirdParty)
        }
        let isHTTP2: Bool = secured.map { $0.applicationProtocol == "h2" } ?? (route.protocols == .http2)
        guard isHTTP2 || route.protocols != .http2 else {
            secured?.close()
            throw FerryError(
                .cannotConnect, "\(origin.authority) does not offer HTTP/2, and no other version is allowed")
        }
        let record = ConnectionRecord(
            remoteAddress: link.stream.socket.remoteAddress.description,
            localAddress: link.stream.socket.localAddress?.description, isProxy: route.hop != nil, started: started,
            resolved: link.resolved, connected: connected,
            secured: secured == nil ? nil : .now, tlsVersion: secured?.connection.version,
            isTLSResumed: secured?.connection.isResumed ?? false)
        return Dialled(stream: secured ?? link.stream, isHTTP2: isHTTP2, record: record)
    }

    /// - Parameter isProxy: Proxies are exempt from the address policy, because the program chose them, not a URL.
    func connect(to origin: Origin, isProxy: Bool = false, _ paths: PathGuard) async throws -> Link {
        var resolved: Uptime = .now
        let socket: SocketStream
        if let path = settings.unixSocketPath {
            socket = try await .connect(toUnixSocket: path)
        } else {
            let permitted: [SocketAddress] = try await permittedAddresses(
                of: origin, port: origin.port, isProxy: isProxy, paths)
            resolved = .now
            socket = try await .connect(toFirstOf: permitted, from: settings.localAddress?.unmapped)
            paths.watch(socket)
        }
        return Link(stream: socket, resolved: resolved)
    }

    /// The addresses of `endpoint` that the address policy and the network policy allow at `port`; at least one.
    func permittedAddresses(of endpoint: Origin, port: Int, isProxy: Bool = false, _ paths: PathGuard) async throws
        -> [SocketAddress]
    {
        let target = Origin(scheme: endpoint.scheme, host: endpoint.host, port: port)
        let permitted: [FerryIPAddress] = try await paths.permittedAddresses(of: endpoint.host) { host in
            let found: [FerryIPAddress] = try await addresses(of: endpoint)
            return try ofLocalFamily(isProxy ? found : settings.addressPolicy.permitted(found, of: target), at: host)
        }
        return permitted.map { .ip($0, port: UInt16(clamping: port)) }
    }

    private func ofLocalFamily(_ addresses: [FerryIPAddress], at host: String) throws -> [FerryIPAddress] {
        guard let local = settings.localAddress?.unmapped else { return addresses }
        let usable: [FerryIPAddress] = addresses.map(\.unmapped).filter { $0.isIPv6 == local.isIPv6 }
        guard usable.isEmpty else { return usable }
        let family: String = local.isIPv6 ? "IPv6" : "IPv4"
        throw FerryError(.cannotConnect, "Cannot connect from \(local): \(host.quoted) has no \(family) address")
    }

    /// The addresses that the overrides or the resolver give, of the family that is allowed.
    func addresses(of endpoint: Origin) async throws -> [FerryIPAddress] {
        let found: [FerryIPAddress] =
            if let fixed = settings.hostOverrides.addresses(of: endpoint) { fixed } else {
                try await resolve(endpoint.host)
            }
        return try settings.addressFamily?.select(from: found, of: endpoint.host) ?? found
    }

    private func resolve(_ host: String) async throws -> [FerryIPAddress] {
        guard let resolver = settings.resolver else { return try await SystemResolver().resolve(host) }
        return try await Self.resolveOffTheLoop(host, with: resolver)
    }

    @concurrent
    private nonisolated static func resolveOffTheLoop(_ host: String, with resolver: any FerryResolver) async throws
        -> [FerryIPAddress]
    {
        try await resolver.resolve(host)
    }
}

extension HTTPProtocols {
    fileprivate var alpn: [String] {
        switch self {
        case .http1: ["http/1.1"]
        case .http2: ["h2"]
        case .either: ["h2", "http/1.1"]
        case .http3: ["h3"]
        }
    }
}
