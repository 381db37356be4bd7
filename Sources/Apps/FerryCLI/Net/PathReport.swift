import Ferry

/// A path as `ferry net` prints it. The names of the stored properties are the keys of its JSON.
struct PathReport: Encodable {
    struct Interface: Encodable {
        let name: String
        let kind: String
        let metered: Bool
    }

    let reachable: Bool
    let status: String
    let metered: Bool
    let ipv4: Bool
    let ipv6: Bool
    let interfaces: [Interface]
    let gateways: [String]
    let addresses: [String]
    var captivePortal: Bool?
    var signInURL: String?

    init(_ path: FerryNetworkPath) {
        reachable = path.isReachable
        status = path.status.rawValue
        metered = path.isMetered
        ipv4 = path.supportsIPv4
        ipv6 = path.supportsIPv6
        interfaces = path.interfaces.map { Interface(name: $0.name, kind: $0.kind.rawValue, metered: $0.isMetered) }
        gateways = path.gateways.map(\.description)
        addresses = path.localAddresses.map(\.description)
    }

    var sentence: String {
        let links: String = interfaces.map { "\($0.name) (\($0.kind))" }.joined(separator: ", ")
        switch FerryNetworkPath.Status(rawValue: status) {
        case .reachable:
            let families: String = ipv4 && ipv6 ? "IPv4 and IPv6" : ipv6 ? "IPv6" : "IPv4"
            let way: String = gateways.isEmpty ? "directly" : "through \(gateways.joined(separator: " and "))"
            var parts: [String] = [
                "Reachable over \(families) by \(links), \(way)", "from \(addresses.joined(separator: " and "))",
                metered ? "metered" : "not metered",
            ]
            if let captivePortal { parts.append(captivePortal ? "behind a captive portal" : "no captive portal") }
            if let signInURL { parts.append("sign in at \(signInURL)") }
            return parts.joined(separator: "; ")
        case .requiresLink: return "Unreachable until a link comes up: \(links)"
        case .localOnly: return "Unreachable beyond the local network of \(links): there is no default route"
        case .unknown: return "Unknown: the system does not show its routes, as in a sandbox that forbids netlink"
        default: return "Unreachable: there is no route"
        }
    }
}
