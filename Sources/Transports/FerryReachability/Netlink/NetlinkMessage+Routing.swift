import FerryCore
import Glibc

extension NetlinkMessage {
    private enum Link {
        static let (name, mtu, info, extendedMask): (UInt16, UInt16, UInt16, UInt16) = (3, 4, 18, 29)
        static let infoKind: UInt16 = 1
        static let skipStatistics: UInt32 = 1 << 3
        static let (ethernet, rawIP): (UInt16, UInt16) = (1, 519)
        static let tunnels: Set<String> = ["wireguard", "amneziawg", "tun", "ovpn", "ovpn-dco", "xfrm", "vti", "vti6"]
    }

    private enum Address {
        static let (address, local): (UInt16, UInt16) = (1, 2)
        static let (optimistic, duplicate, tentative): (UInt8, UInt8, UInt8) = (0x04, 0x08, 0x40)
    }

    private enum Route {
        static let (destination, interface, gateway): (UInt16, UInt16, UInt16) = (1, 4, 5)
        static let (metric, source, via): (UInt16, UInt16, UInt16) = (6, 7, 18)
        static let tableEntry: UInt32 = 0x2000
        /// From unicast to multicast. Then come blackhole, unreachable and prohibit.
        static let deliveringTypes: ClosedRange<UInt8> = 1...5
    }

    // MARK: Requests

    static var listLinks: NetlinkMessage {
        let mask: [UInt8] = attribute(Link.extendedMask, Link.skipStatistics.nativeBytes)
        return NetlinkMessage(
            kind: Kind.getLink, flags: Flag.request | Flag.dump, payload: ArraySlice(repeating: 0, count: 16) + mask)
    }

    static var listAddresses: NetlinkMessage {
        NetlinkMessage(kind: Kind.getAddress, flags: Flag.request | Flag.dump, payload: .init(repeating: 0, count: 8))
    }

    /// Asks which route a packet would take. With an `interface`, asks for the table's best entry that leaves by it.
    static func findRoute(to address: FerryIPAddress, by interface: UInt32? = nil) -> NetlinkMessage {
        var payload: [UInt8] = [UInt8(address.isIPv6 ? AF_INET6 : AF_INET), UInt8(8 * address.bytes.count)]
        payload += [0, 0, 0, 0, 0, 0] + (interface == nil ? 0 : Route.tableEntry).nativeBytes
        payload += attribute(Route.destination, address.bytes)
        if case let index = interface ?? address.scope, index != 0 {
            payload += attribute(Route.interface, index.nativeBytes)
        }
        return NetlinkMessage(kind: Kind.getRoute, flags: Flag.request, payload: payload[...])
    }

    // MARK: Replies

    /// Reads a link. Only sysfs tells Wi-Fi and most modems from Ethernet, so `deviceType` looks the type up there.
    package func link(deviceType: (_ name: String, _ index: UInt32) -> String?) -> NetworkInterface? {
        let attributes: [UInt16: ArraySlice<UInt8>] = payload.attributes(after: 16)
        guard let hardware = payload.number(UInt16.self, at: 2), let index = payload.number(UInt32.self, at: 4),
            let flags = payload.number(UInt32.self, at: 8).map(NetworkInterface.Flags.init),
            let name = attributes[Link.name]?.nulTerminatedText
        else { return nil }
        let driver: String = attributes[Link.info]?.attributes(after: 0)[Link.infoKind]?.nulTerminatedText ?? ""
        let kind: FerryNetworkPath.Interface.Kind =
            if flags.contains(.loopback) {
                .loopback
            } else if Link.tunnels.contains(driver) {
                .vpn
            } else {
                switch deviceType(name, index) {
                case "wlan": .wifi
                case "wwan": .cellular
                case "bluetooth": .other
                default: hardware == Link.rawIP ? .cellular : hardware == Link.ethernet ? .wired : .other
                }
            }
        let mtu = Int(attributes[Link.mtu]?.number(UInt32.self) ?? 0)
        return NetworkInterface(index: index, name: name, kind: kind, flags: flags, mtu: mtu)
    }

    /// Reads an address; nil also for one that cannot be used yet.
    package var address: (interface: UInt32, address: NetworkInterface.Address)? {
        let attributes: [UInt16: ArraySlice<UInt8>] = payload.attributes(after: 8)
        // On a point-to-point link, `address` is the peer's.
        guard let prefix = payload.number(UInt8.self, at: 1), let flags = payload.number(UInt8.self, at: 2),
            let index = payload.number(UInt32.self, at: 4),
            flags & Address.duplicate == 0, flags & (Address.tentative | Address.optimistic) != Address.tentative,
            let address = (attributes[Address.local] ?? attributes[Address.address]).flatMap({
                FerryIPAddress(bytes: $0)
            })
        else { return nil }
        return (index, NetworkInterface.Address(address.scoped(to: index), prefixLength: Int(prefix)))
    }

    /// Reads a route; nil also for one that discards its packets.
    package var route: NetworkState.Route? {
        let attributes: [UInt16: ArraySlice<UInt8>] = payload.attributes(after: 12)
        guard let type = payload.number(UInt8.self, at: 7), Route.deliveringTypes.contains(type),
            let index = attributes[Route.interface]?.number(UInt32.self)
        else { return nil }
        func address(_ bytes: ArraySlice<UInt8>?) -> FerryIPAddress? {
            bytes.flatMap { FerryIPAddress(bytes: $0) }?.scoped(to: index)
        }
        return NetworkState.Route(
            interface: index, gateway: address(attributes[Route.gateway] ?? attributes[Route.via]?.dropFirst(2)),
            source: address(attributes[Route.source]), metric: attributes[Route.metric]?.number(UInt32.self) ?? 0)
    }
}
