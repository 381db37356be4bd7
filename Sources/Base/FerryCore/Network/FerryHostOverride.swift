import FerryPlatform

/// Sends the connections for a host and port elsewhere, like curl's `--resolve` and `--connect-to`.
///
/// ```swift
/// configuration.hostOverrides = [try .connect("example.com", port: 443, toHost: "staging.example.com", port: 8443)]
/// ```
///
/// The `Host` header, certificate verification, cookies and credentials still use the URL's host. In a list, the first
/// matching `connect` applies, and its result is then looked up among the `resolve` entries. Among those, an exact host
/// beats a wildcard, and a later entry beats an earlier one.
public struct FerryHostOverride: Hashable, Sendable {
    package enum Action: Hashable, Sendable {
        case resolve([FerryIPAddress])
        case connect(host: String?, port: Int?)
    }

    /// Nil matches every host.
    package let host: String?
    /// Nil matches every port.
    package let port: Int?
    package let action: Action

    /// Uses these addresses for a host and port instead of a DNS lookup. A nil `host` matches every host.
    ///
    /// - Throws: `invalidConfiguration` for a host that is not a name in ASCII or an address, a port out of range, or
    ///   no address.
    public static func resolve(_ host: String?, port: Int, to addresses: [FerryIPAddress]) throws -> Self {
        guard !addresses.isEmpty else { throw FerryError(.invalidConfiguration, "A host override has no address") }
        return try Self(host: host.map(canonical), port: checked(port), action: .resolve(addresses))
    }

    /// Connects to another host or port. A nil `host` or `port` matches any, and a nil replacement changes nothing.
    ///
    /// - Throws: `invalidConfiguration` for a host that is not a name in ASCII or an address, or a port out of range.
    public static func connect(_ host: String?, port: Int?, toHost newHost: String?, port newPort: Int?) throws -> Self
    {
        try Self(
            host: host.map(canonical), port: port.map(checked),
            action: .connect(host: newHost.map(canonical), port: newPort.map(checked)))
    }

    fileprivate func matches(_ origin: Origin) -> Bool {
        (host == nil || host == origin.host) && (port == nil || port == origin.port)
    }

    /// The host as an ``Origin`` spells it.
    private static func canonical(_ host: String) throws -> String {
        if let address = FerryIPAddress(host) { return address.description }
        guard !host.isEmpty, host.utf8.allSatisfy({ $0.isLetter || $0.isDigit || ".-_".utf8.contains($0) }) else {
            throw FerryError(.invalidConfiguration, "\(host.quoted) is not an IP address or an ASCII host name")
        }
        return host.lowercased()
    }

    private static func checked(_ port: Int) throws -> Int {
        guard (1...65535).contains(port) else {
            throw FerryError(.invalidConfiguration, "The port \(port) is not from 1 to 65535")
        }
        return port
    }
}

extension FerryHostOverride: CustomStringConvertible {
    /// The value of curl's flag, such as "example.com:443:192.0.2.1" or "example.com:443:other.example:8443".
    public var description: String {
        func bracketed(_ host: String) -> String { host.contains(":") ? "[\(host)]" : host }
        func pair(_ host: String?, _ port: Int?) -> String { "\(bracketed(host ?? "")):\(port?.description ?? "")" }

        switch action {
        case .resolve(let addresses):
            return "\(pair(host ?? "*", port)):" + addresses.map { bracketed($0.description) }.joined(separator: ",")
        case .connect(let newHost, let newPort):
            return "\(pair(host, port)):\(pair(newHost, newPort))"
        }
    }
}

extension [FerryHostOverride] {
    /// The host and port to connect to for `origin`.
    package func endpoint(for origin: Origin) -> Origin {
        for entry in self where entry.matches(origin) {
            guard case .connect(let host, let port) = entry.action, host != nil || port != nil else { continue }
            return Origin(scheme: origin.scheme, host: host ?? origin.host, port: port ?? origin.port)
        }
        return origin
    }

    /// The addresses that are fixed for `endpoint`; nil if it has to be looked up.
    package func addresses(of endpoint: Origin) -> [FerryIPAddress]? {
        var wildcard: [FerryIPAddress]?
        for entry in reversed() where entry.matches(endpoint) {
            guard case .resolve(let addresses) = entry.action else { continue }
            if entry.host != nil { return addresses }
            wildcard = wildcard ?? addresses
        }
        return wildcard
    }
}
