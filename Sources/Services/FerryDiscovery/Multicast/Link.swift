import FerryCore
import FerryReachability

/// An interface that multicast DNS runs on. Its IPv4 and IPv6 sides share their records.
struct Link: Hashable, Sendable {
    /// One address family on one link. A host that has only the other family does not see its traffic (RFC 6762 20).
    struct Side: Hashable, Sendable {
        let link: UInt32
        let isIPv6: Bool
    }

    static let port: UInt16 = 5353

    var index: UInt32
    var addresses: [NetworkInterface.Address]
    var mtu: Int = 1500

    /// The most that goes in one packet, less the headers of IPv6 and UDP.
    var packetSize: Int { max(512, min(mtu, 1500) - 48) }
    /// The link's address families: true for IPv6, and false for IPv4.
    var families: Set<Bool> { Set(addresses.map(\.address.isIPv6)) }

    /// The reverse-mapping names of its subnets, under which a network may recommend domains (RFC 6763 11).
    var subnetDomains: [DNSName] {
        addresses.filter { !$0.address.isLinkLocal }.compactMap { subnet in
            let base: [UInt8] = subnet.address.bytes.enumerated().map { index, byte in
                byte & ~(0xFF >> max(0, subnet.prefixLength - 8 * index))
            }
            let digits: [String] =
                subnet.address.isIPv6
                ? base.flatMap { [$0 >> 4, $0 & 0xF] }.map { String($0, radix: 16) } : base.map { String($0) }
            return DNSName(
                digits.reversed().joined(separator: ".") + (subnet.address.isIPv6 ? ".ip6.arpa" : ".in-addr.arpa"))
        }
    }

    func isNeighbour(_ address: FerryIPAddress) -> Bool {
        address.isLinkLocal || addresses.contains { $0.contains(address) }
    }

    func holds(_ address: FerryIPAddress) -> Bool { addresses.contains { $0.address.bytes == address.bytes } }
}

extension Link {
    /// Nil for an interface that is down, has no address, cannot multicast, or is a tunnel.
    init?(_ interface: NetworkInterface) {
        guard interface.isUp, interface.flags.contains(.multicast), !interface.flags.contains(.pointToPoint),
            !interface.addresses.isEmpty
        else { return nil }
        self.init(index: interface.index, addresses: interface.addresses, mtu: interface.mtu)
    }
}
