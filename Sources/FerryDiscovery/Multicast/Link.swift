import FerryCore
import FerryReachability
import FerrySockets

/// An interface that multicast DNS runs on. Its IPv4 and IPv6 sides share their records.
struct Link: Hashable, Sendable {
    /// One family on one link. A host with only the other hears nothing of it (RFC 6762 20).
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
    /// Whether each family that it has is IPv6.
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

/// A message that has come in.
struct Arrival: Sendable {
    let message: DNSMessage
    let link: Link
    let source: FerrySocketAddress
    /// The address of ours that it was sent to; nil if it was sent to the group.
    let target: FerryIPAddress?

    var side: Link.Side { Link.Side(link: link.index, isIPv6: source.address.isIPv6) }
    /// Whether it is a query sent straight to us, or by a plain DNS client, or an answer sent to us alone.
    var isPlain: Bool { target != nil || source.port != Link.port }

    /// Nil for what must be ignored (RFC 6762 6, 11, 17, 18.3 and 18.11).
    init?(_ bytes: [UInt8], on link: Link, from source: FerrySocketAddress, to target: FerryIPAddress? = nil) {
        guard bytes.count <= 9000, let message = DNSMessage(bytes: bytes), message.flags.operation == 0,
            message.flags.responseCode == 0
        else { return nil }
        (self.message, self.link, self.source, self.target) = (message, link, source, target)
        if message.flags.contains(.response), source.port != Link.port { return nil }
        // No router forwards to the group, so that alone proves a sender to be on the link.
        if isPlain, !link.isNeighbour(source.address) { return nil }
    }
}

/// A message to send.
struct Departure: Sendable {
    var message: DNSMessage
    var link: UInt32
    /// Nil for the groups of both families.
    var destination: FerrySocketAddress?
    /// The address of ours to send it from, where that matters.
    var source: FerryIPAddress?
}
