import FerryPlatform

/// An IPv4 or IPv6 address.
public struct FerryIPAddress: Hashable, Sendable, LosslessStringConvertible {
    /// The 4 or 16 bytes, in network order.
    public let bytes: [UInt8]

    /// The index of the interface that a link-local IPv6 address belongs to, or 0.
    public let scope: UInt32

    /// Makes an address from 4 or 16 bytes.
    public init?(bytes: some Sequence<UInt8>, scope: UInt32 = 0) {
        self.bytes = Array(bytes)
        self.scope = scope
        guard self.bytes.count == 16 || (self.bytes.count == 4 && scope == 0) else { return nil }
    }

    /// Reads an address such as "192.0.2.1", "2001:db8::1" or "fe80::1%eth0".
    public init?(_ text: String) {
        guard !text.utf8.contains(0) else { return nil }
        let parts: [String] = text.split(separator: "%", maxSplits: 1, omittingEmptySubsequences: false).map(
            String.init)
        let isIPv6: Bool = text.utf8.contains(UInt8(ascii: ":"))
        var bytes: [UInt8] = Array(repeating: 0, count: isIPv6 ? 16 : 4)
        guard inet_pton(isIPv6 ? AF_INET6 : AF_INET, parts[0], &bytes) == 1 else { return nil }
        let scope: UInt32 = parts.count == 2 ? UInt32(parts[1]) ?? if_nametoindex(parts[1]) : 0
        guard parts.count == 1 || scope != 0 else { return nil }
        self.init(bytes: bytes, scope: scope)
    }

    /// Whether this is an IPv6 address.
    public var isIPv6: Bool { bytes.count == 16 }

    /// The address in its usual text form, with the interface's name where it has a scope.
    public var description: String {
        var text: [CChar] = Array(repeating: 0, count: Int(INET6_ADDRSTRLEN))
        var interface: [CChar] = Array(repeating: 0, count: Int(IF_NAMESIZE))
        inet_ntop(isIPv6 ? AF_INET6 : AF_INET, bytes, &text, socklen_t(text.count))
        guard scope != 0 else { return String(nulTerminated: text) }
        let zone: String = if_indextoname(scope, &interface) == nil ? "\(scope)" : String(nulTerminated: interface)
        return "\(String(nulTerminated: text))%\(zone)"
    }
}

extension String {
    package init(nulTerminated characters: [CChar]) {
        self.init(decoding: characters.prefix { $0 != 0 }.map { UInt8(truncatingIfNeeded: $0) }, as: UTF8.self)
    }
}
