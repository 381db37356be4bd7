/// The way that traffic would take, to one address or to the internet at large.
///
/// It tells what this machine knows without sending anything. A reachable host may still not answer.
public struct FerryNetworkPath: Hashable, Sendable {
    /// Whether there is a way. The set is open.
    public struct Status: RawRepresentable, Hashable, Sendable {
        /// A stable name, the same as that of the status's property.
        public let rawValue: String

        /// Makes a status.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// A route leads there, over a link that is up.
        public static let reachable: Self = Self(rawValue: "reachable")
        /// The way there is known, but its link is down, as when a cable is out.
        public static let requiresLink: Self = Self(rawValue: "requiresLink")
        /// The machine is on a network, but no route leads beyond it. Never the status of one address.
        public static let localOnly: Self = Self(rawValue: "localOnly")
        /// No route leads there.
        public static let unreachable: Self = Self(rawValue: "unreachable")
        /// The system will not say, as in a sandbox that forbids netlink.
        public static let unknown: Self = Self(rawValue: "unknown")
    }

    /// A network interface on a path.
    public struct Interface: Hashable, Sendable {
        /// What an interface is. The set is open.
        public struct Kind: RawRepresentable, Hashable, Sendable {
            /// A stable name, the same as that of the kind's property.
            public let rawValue: String

            /// Makes a kind.
            public init(rawValue: String) { self.rawValue = rawValue }

            /// Wi-Fi.
            public static let wifi: Self = Self(rawValue: "wifi")
            /// A mobile modem.
            public static let cellular: Self = Self(rawValue: "cellular")
            /// Ethernet, or what passes for it in a container or virtual machine.
            public static let wired: Self = Self(rawValue: "wired")
            /// A tunnel: WireGuard, tun, tap or IPsec.
            public static let vpn: Self = Self(rawValue: "vpn")
            /// The machine itself.
            public static let loopback: Self = Self(rawValue: "loopback")
            /// Anything else, such as PPP or Bluetooth.
            public static let other: Self = Self(rawValue: "other")
        }

        /// Its name, such as "eth0".
        public var name: String

        /// What it is.
        public var kind: Kind

        /// Whether its traffic is paid for or rationed.
        public var isMetered: Bool

        /// Describes an interface. Unless told otherwise, only a cellular one is metered.
        public init(name: String, kind: Kind, isMetered: Bool? = nil) {
            (self.name, self.kind, self.isMetered) = (name, kind, isMetered ?? (kind == .cellular))
        }
    }

    /// Whether there is a way.
    public var status: Status

    /// The interfaces that the traffic leaves by, or that it waits for. A VPN comes before the one that carries it.
    public var interfaces: [Interface]

    /// The routers that the traffic goes through first: one for each family at most, and none on a direct path.
    public var gateways: [FerryIPAddress]

    /// The addresses that the traffic comes from, one for each family that has a way.
    public var localAddresses: [FerryIPAddress]

    /// Describes a path, as a stand-in for the system's monitor does.
    public init(
        status: Status, interfaces: [Interface] = [], gateways: [FerryIPAddress] = [],
        localAddresses: [FerryIPAddress] = []
    ) {
        (self.status, self.interfaces, self.gateways, self.localAddresses) = (
            status, interfaces, gateways, localAddresses
        )
    }

    /// Whether a connection is worth trying: the status is `reachable` or `unknown`.
    public var isReachable: Bool { status == .reachable || status == .unknown }

    /// Whether it is reachable without a gateway.
    public var isDirect: Bool { status == .reachable && gateways.isEmpty }

    /// Whether any of its interfaces is metered.
    public var isMetered: Bool { interfaces.contains(where: \.isMetered) }

    /// Whether it is reachable over IPv4.
    public var supportsIPv4: Bool { status == .reachable && localAddresses.contains { !$0.isIPv6 } }

    /// Whether it is reachable over IPv6.
    public var supportsIPv6: Bool { status == .reachable && localAddresses.contains(where: \.isIPv6) }

    /// Whether any of its interfaces is of this kind.
    public func uses(_ kind: Interface.Kind) -> Bool { interfaces.contains { $0.kind == kind } }
}
