extension FerryIPAddress {
    private static let mappedPrefix: [UInt8] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF]

    /// 0.0.0.0 or ::.
    package static func unspecified(isIPv6: Bool) -> FerryIPAddress {
        guard let address = FerryIPAddress(bytes: repeatElement(0, count: isIPv6 ? 16 : 4)) else {
            preconditionFailure("Any 4 or 16 bytes will do")
        }
        return address
    }

    /// The IPv4 address that an IPv6 socket shows as ::ffff:a.b.c.d; any other address as it is.
    package var unmapped: FerryIPAddress {
        bytes.starts(with: Self.mappedPrefix) ? FerryIPAddress(bytes: bytes.suffix(4)) ?? self : self
    }

    package var isUnspecified: Bool { bytes.allSatisfy { $0 == 0 } }
    package var isLoopback: Bool { isIPv6 ? bytes[15] == 1 && !bytes.dropLast().contains { $0 != 0 } : bytes[0] == 127 }
    package var isMulticast: Bool { isIPv6 ? bytes[0] == 0xFF : bytes[0] >> 4 == 0xE }

    /// In fe80::/10 or 169.254.0.0/16.
    package var isLinkLocal: Bool { isIPv6 ? bytes[0] == 0xFE && bytes[1] >> 6 == 2 : bytes.starts(with: [169, 254]) }

    /// With `interface` as its scope if it is a link-local IPv6 address, which means nothing without one.
    package func scoped(to interface: UInt32) -> FerryIPAddress {
        isIPv6 && isLinkLocal ? FerryIPAddress(bytes: bytes, scope: interface) ?? self : self
    }

    /// Whether both are of one family and have the same first `bits`.
    package func sharesPrefix(with other: FerryIPAddress, bits: Int) -> Bool {
        bytes.count == other.bytes.count
            && bytes.indices.allSatisfy { (bytes[$0] ^ other.bytes[$0]) >> max(0, 8 * $0 + 8 - bits) == 0 }
    }
}
