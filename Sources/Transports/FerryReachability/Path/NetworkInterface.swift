import FerryCore

/// An interface as the kernel lists it.
package struct NetworkInterface: Hashable, Sendable {
    package struct Flags: OptionSet, Hashable, Sendable {
        package let rawValue: UInt32

        package init(rawValue: UInt32) { self.rawValue = rawValue }

        package static let up = Flags(rawValue: 0x1)
        package static let loopback = Flags(rawValue: 0x8)
        package static let pointToPoint = Flags(rawValue: 0x10)
        package static let running = Flags(rawValue: 0x40)
        package static let multicast = Flags(rawValue: 0x1000)
        package static let carrier = Flags(rawValue: 0x10000)
    }

    package struct Address: Hashable, Sendable {
        /// A link-local IPv6 address has its interface as its scope.
        package var address: FerryIPAddress
        package var prefixLength: Int

        package init(_ address: FerryIPAddress, prefixLength: Int) {
            self.address = address
            self.prefixLength = prefixLength
        }

        /// Whether `other` is in the same subnet.
        package func contains(_ other: FerryIPAddress) -> Bool { address.sharesPrefix(with: other, bits: prefixLength) }
    }

    package var index: UInt32
    package var name: String
    package var kind: FerryNetworkPath.Interface.Kind
    package var flags: Flags
    package var mtu: Int
    /// The usable addresses. An IPv6 address appears once it has passed duplicate address detection.
    package var addresses: [Address]

    package init(
        index: UInt32, name: String, kind: FerryNetworkPath.Interface.Kind, flags: Flags, mtu: Int = 1500,
        addresses: [Address] = []
    ) {
        self.index = index
        self.name = name
        self.kind = kind
        self.flags = flags
        self.mtu = mtu
        self.addresses = addresses
    }

    /// Whether it is switched on and has a carrier.
    package var isUp: Bool { flags.isSuperset(of: [.up, .running, .carrier]) }

    /// Whether it is up, and has an address that is valid beyond its link.
    var isOnNetwork: Bool {
        isUp && kind != .loopback && addresses.contains { !$0.address.isIPv6 || !$0.address.isLinkLocal }
    }

    /// Whether a VPN's own packets could leave by it.
    var canCarryTunnel: Bool { kind != .vpn && isOnNetwork }

    package func holds(_ address: FerryIPAddress) -> Bool { addresses.contains { $0.address.bytes == address.bytes } }
}
