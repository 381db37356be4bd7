/// Restricts the addresses that a session connects to. Use ``publicOnly`` against SSRF when users supply the URLs.
///
/// ```swift
/// configuration.addressPolicy = try .publicOnly.allowing("10.20.0.0/16")
/// ```
///
/// The policy checks the resolved address of every hop, so an unusual address format, a redirect or DNS rebinding
/// cannot bypass it. A request with no permitted address fails with `addressForbidden`.
public struct FerryAddressPolicy: Sendable, CustomStringConvertible {
    /// A policy without a custom rule, in a form that can be stored.
    package struct Definition: Hashable, Sendable, Codable {
        fileprivate struct Exception: Hashable, Sendable, Codable {
            let ranges: [String]
            let allows: Bool
        }

        fileprivate let isPublicOnly: Bool
        fileprivate var exceptions: [Exception] = []

        package func makePolicy() throws -> FerryAddressPolicy {
            try exceptions.reduce(isPublicOnly ? .publicOnly : .unrestricted) {
                try $0.overriding($1.ranges, verdict: $1.allows)
            }
        }
    }

    /// A description of the policy. Sessions share cached responses only if their descriptions match.
    public let description: String

    /// Nil if it has a custom rule.
    package let definition: Definition?
    /// Decides whether Ferry may connect to an address and port. Nil allows every address.
    private let rule: (@Sendable (FerryIPAddress, _ port: Int) -> Bool)?

    /// Allows every address.
    public static let unrestricted = Self(
        description: "unrestricted", definition: Definition(isPublicOnly: false), rule: nil)

    /// Allows only addresses of the public internet: no loopback, private, link-local, multicast or reserved one.
    public static let publicOnly = Self(description: "publicOnly", definition: Definition(isPublicOnly: true)) {
        address, _ in address.isPublic
    }

    /// Allows the addresses and ports for which `allows` returns true. It must be quick, and must not block.
    ///
    /// An IPv4 address embedded in IPv6 is passed as IPv4. 0.0.0.0 and :: are passed as the loopback addresses that
    /// they reach.
    public static func custom(
        named name: String, _ allows: @escaping @Sendable (FerryIPAddress, _ port: Int) -> Bool
    ) -> Self {
        Self(description: name, definition: nil) { address, port in allows(address.reached, port) }
    }

    /// This policy, extended to allow the given addresses or CIDR ranges.
    ///
    /// - Throws: `invalidConfiguration` if a string is not an address or a range.
    public func allowing(_ ranges: String...) throws -> Self { try overriding(ranges, verdict: true) }

    /// This policy, restricted to deny the given addresses or CIDR ranges.
    ///
    /// - Throws: `invalidConfiguration` if a string is not an address or a range.
    public func denying(_ ranges: String...) throws -> Self { try overriding(ranges, verdict: false) }

    /// Whether a connection to `address` and `port` may be made.
    public func allows(_ address: FerryIPAddress, port: Int) -> Bool { rule?(address, port) ?? true }

    package var isDefault: Bool { rule == nil }

    /// The addresses of a host that Ferry may connect to. Throws `addressForbidden` if there are none.
    package func permitted(_ addresses: [FerryIPAddress], of origin: Origin) throws(FerryError) -> [FerryIPAddress] {
        let permitted: [FerryIPAddress] = addresses.filter { allows($0, port: origin.port) }
        guard permitted.isEmpty else { return permitted }
        // The addresses stay out of the message, which may be shown to whoever supplied the URL.
        throw FerryError(.addressForbidden, "The address policy forbids every address of \(origin.authority.quoted)")
    }

    private func overriding(_ texts: [String], verdict: Bool) throws -> Self {
        let ranges: [AddressRange] = try texts.map { text in
            guard let range = AddressRange(text) else {
                throw FerryError(.invalidConfiguration, "\(text.quoted) is not an IP address or a CIDR range")
            }
            return range.unmapped
        }
        let change: String = "\(verdict ? "allowing" : "denying") \(texts.joined(separator: " "))"
        var extended: Definition? = definition
        extended?.exceptions.append(Definition.Exception(ranges: texts, allows: verdict))
        return Self(description: "\(description), \(change)", definition: extended) { address, port in
            // A denial also covers the address as it is written, so that one of 0.0.0.0/8 or NAT64's prefix has effect.
            let isListed: Bool = ranges.contains {
                $0.contains(address.reached) || (!verdict && $0.contains(address.unmapped))
            }
            return isListed ? verdict : allows(address, port: port)
        }
    }
}

extension FerryError.Code {
    /// The session's address policy forbids every address of the host. Nothing was sent to it.
    public static let addressForbidden = Self(rawValue: "addressForbidden")
}
