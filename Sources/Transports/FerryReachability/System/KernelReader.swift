import FerryCore
import FoundationEssentials
import Synchronization

/// Reads the network's state from the kernel, on a thread of its own.
final class KernelReader: Sendable {
    private struct State {
        var socket: NetlinkSocket?
        var interfaces: [NetworkInterface] = []
        var interfacesVersion: Int = -1
    }

    private let thread = BlockingPool(maximumThreads: 1)
    private let state = Mutex<State>(State())

    /// Reads the interfaces and the routes to `destinations`. Interfaces are listed again only if `version` is newer.
    func read(
        version: Int, destinations: @escaping @Sendable (NetworkState) -> [FerryIPAddress]
    ) async throws -> NetworkState {
        try await thread.runAbandonably {
            try self.state.withLock { state in
                let socket: NetlinkSocket = try state.socket.take() ?? NetlinkSocket()
                if state.interfacesVersion < version {
                    state.interfaces = try Self.interfaces(from: socket)
                    state.interfacesVersion = version
                }
                var network = NetworkState(interfaces: state.interfaces)
                for address in destinations(network) { network.routes[address] = try socket.route(to: address) }
                if network.usesVPN { network.bypassRoutes = try Self.bypassRoutes(in: network, from: socket) }
                // Keep the socket only on success, because a failure may leave a partial reply in it.
                state.socket = socket
                return network
            }
        }
    }

    private static func interfaces(from socket: NetlinkSocket) throws(FerryError) -> [NetworkInterface] {
        var links: [UInt32: NetworkInterface] = [:]
        for message in try socket.list(.listLinks) {
            if let link = message.link(deviceType: deviceType) { links[link.index] = link }
        }
        for (index, address) in try socket.list(.listAddresses).compactMap(\.address) {
            links[index]?.addresses.append(address)
        }
        return links.values.sorted { $0.index < $1.index }
    }

    /// The routes that bypass the VPN. Uses only IPv4's if there are any, because IPv4 and IPv6 metrics are not
    /// comparable.
    private static func bypassRoutes(
        in network: NetworkState, from socket: NetlinkSocket
    ) throws(FerryError) -> [NetworkState.Route] {
        var routes: [NetworkState.Route] = []
        for address in network.internet where routes.isEmpty {
            for link in network.interfaces where link.kind != .vpn && link.kind != .loopback && !link.addresses.isEmpty
            {
                if let route = try socket.route(to: address, by: link.index), route.interface == link.index {
                    routes.append(route)
                }
            }
        }
        return routes
    }

    private static func deviceType(ofLink name: String, index: UInt32) -> String? {
        guard let data = try? OpenFile(reading: "/sys/class/net/\(name)/uevent").read(upTo: 4096) else { return nil }
        let lines: [Substring] = String(decoding: data, as: UTF8.self).split(separator: "\n")
        // In a namespace that has not mounted its own sysfs, the name may be another interface's.
        guard lines.contains("IFINDEX=\(index)") else { return nil }
        return lines.first { $0.hasPrefix("DEVTYPE=") }.map { String($0.dropFirst("DEVTYPE=".count)) }
    }
}
