import FerryCore

/// A snapshot of the kernel's interfaces and its routes to some destinations. It derives a path with no I/O.
///
/// The kernel chooses each route, so its rules and tables apply exactly as to a socket, however many there are.
package struct NetworkState: Sendable {
    package struct Route: Hashable, Sendable {
        package var interface: UInt32
        package var gateway: FerryIPAddress?
        package var source: FerryIPAddress?
        package var metric: UInt32

        package init(
            interface: UInt32, gateway: FerryIPAddress? = nil, source: FerryIPAddress? = nil, metric: UInt32 = 0
        ) {
            self.interface = interface
            self.gateway = gateway
            self.source = source
            self.metric = metric
        }
    }

    /// Addresses set aside for documentation (RFC 5737, RFC 9637), which only a default route covers.
    private static let farAddresses: [[FerryIPAddress]] = [
        ["203.0.113.254", "198.51.100.254", "192.0.2.254"], ["2001:db8:ffff:ffff::fffe", "3fff:fff::fffe"],
    ].map { $0.compactMap(FerryIPAddress.init) }

    package var interfaces: [NetworkInterface]
    /// The route that each destination takes, where it has one.
    package var routes: [FerryIPAddress: Route]
    /// The routes to the internet that bypass any VPN. The VPN's own packets take the best of them.
    package var bypassRoutes: [Route]

    package init(interfaces: [NetworkInterface], routes: [FerryIPAddress: Route] = [:], bypassRoutes: [Route] = []) {
        self.interfaces = interfaces
        self.routes = routes
        self.bypassRoutes = bypassRoutes
    }

    /// An address of each family that stands for the internet. It is only looked up; nothing is sent to it.
    package var internet: [FerryIPAddress] {
        Self.farAddresses.compactMap { family in family.first { interface(onLinkOf: $0) == nil } ?? family.first }
    }

    var usesVPN: Bool { routes.values.contains { interface(at: $0.interface)?.kind == .vpn } }

    /// The path to `address`, or with nil to the internet.
    package func path(to address: FerryIPAddress?, metering: Metering = Metering()) -> FerryNetworkPath {
        let ways: [Way] = (address.map { [$0] } ?? internet).compactMap(way)
        let open: [Way] = ways.filter(\.isUp)
        func describe(_ links: [NetworkInterface]) -> [FerryNetworkPath.Interface] {
            var seen: Set<UInt32> = []
            return links.filter { seen.insert($0.index).inserted }.map {
                FerryNetworkPath.Interface(name: $0.name, kind: $0.kind, isMetered: metering.isMetered($0))
            }
        }
        if !open.isEmpty {
            return FerryNetworkPath(
                status: .reachable, interfaces: describe(open.flatMap(\.links)),
                gateways: open.compactMap(\.route?.gateway), localAddresses: open.compactMap(\.route?.source))
        }
        if !ways.isEmpty { return FerryNetworkPath(status: .requiresLink, interfaces: describe(ways.flatMap(\.links))) }
        let local: [NetworkInterface] = address == nil ? interfaces.filter(\.isOnNetwork) : []
        return FerryNetworkPath(status: local.isEmpty ? .unreachable : .localOnly, interfaces: describe(local))
    }

    private struct Way {
        var links: [NetworkInterface]
        var route: Route?
        var isUp: Bool
    }

    private func way(to address: FerryIPAddress) -> Way? {
        guard let route = routes[address], let link = interface(at: route.interface) else {
            // An interface that is switched off keeps its IPv4 addresses, but not its routes.
            return interface(onLinkOf: address).flatMap { $0.isUp ? nil : Way(links: [$0], isUp: false) }
        }
        // The kernel keeps using a route whose link has lost its carrier.
        guard link.isUp else { return Way(links: [link], isUp: false) }
        guard link.kind != .loopback else { return Way(links: [link], route: route, isUp: true) }
        // A router may advertise itself without a prefix, which leaves no source address that replies could reach.
        guard let source = route.source, !source.isLoopback,
            !source.isIPv6 || !source.isLinkLocal || address.isLinkLocal || address.isMulticast
        else { return nil }
        guard link.kind == .vpn else { return Way(links: [link], route: route, isUp: true) }

        if let best = bypassRoutes.min(by: { $0.metric < $1.metric }), let carrier = interface(at: best.interface) {
            return Way(links: [link, carrier], route: route, isUp: carrier.isUp)
        }
        // Some VPNs leave only a route to their server, over any of these interfaces. A tunnel still reports that it is
        // up when they have all gone, so count it as down, unless it was moved here from a namespace that has its
        // underlying interface.
        let carriers: [NetworkInterface] = interfaces.filter(\.canCarryTunnel)
        let hasHardware: Bool = interfaces.contains { [.wifi, .cellular, .wired].contains($0.kind) }
        return Way(links: [link] + carriers, route: route, isUp: !carriers.isEmpty || !hasHardware)
    }

    private func interface(at index: UInt32) -> NetworkInterface? { interfaces.first { $0.index == index } }

    private func interface(onLinkOf address: FerryIPAddress) -> NetworkInterface? {
        interfaces.first { link in
            address.scope == 0 ? link.addresses.contains { $0.contains(address) } : link.index == address.scope
        }
    }
}
