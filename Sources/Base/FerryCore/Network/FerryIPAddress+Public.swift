extension FerryIPAddress {
    /// IANA's special-purpose blocks that are not globally reachable, multicast, and the tunnels that wrap an IPv4
    /// address. 168.63.129.16 looks public, but on Azure it is the virtual machine's host.
    private static let nonPublicRanges: [AddressRange] = [
        "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16", "169.254.0.0/16", "172.16.0.0/12",
        "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
        "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
    ].compactMap(AddressRange.init)

    /// 64:ff9b::/96, behind which NAT64 reaches an IPv4 address (RFC 6052).
    private static let nat64Prefix: [UInt8] = [0, 0x64, 0xFF, 0x9B, 0, 0, 0, 0, 0, 0, 0, 0]

    /// Whether this is a public internet address, as opposed to loopback, private, link-local, multicast or reserved.
    public var isPublic: Bool {
        let address: FerryIPAddress = reached
        // Only 2000::/3 has been given out for global unicast.
        guard !address.isIPv6 || address.bytes[0] >> 5 == 1 else { return false }
        return !Self.nonPublicRanges.contains { $0.contains(address) }
    }

    /// The address that a connection to this one arrives at.
    var reached: FerryIPAddress {
        let address: FerryIPAddress =
            bytes.starts(with: Self.nat64Prefix) ? Self(bytes: bytes.suffix(4)) ?? self : unmapped
        return address.isUnspecified ? Self(address.isIPv6 ? "::1" : "127.0.0.1") ?? address : address
    }
}
