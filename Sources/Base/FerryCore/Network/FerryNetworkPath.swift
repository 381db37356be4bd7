/// The route that traffic would take to one address, or to the internet in general.
///
/// It reflects local state only, and nothing is sent to find it. A reachable host may still not respond.
public struct FerryNetworkPath: Hashable, Sendable {
    /// Whether a route exists. Later releases may add statuses.
    public struct Status: RawRepresentable, Hashable, Sendable {
        /// A stable name, the same as that of the status's property.
        public let rawValue: String

        /// Makes a status.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// A route exists and its link is up.
        public static let reachable = Self(rawValue: "reachable")
        /// A route exists but its link is down, as when a cable is unplugged.
        public static let requiresLink = Self(rawValue: "requiresLink")
        /// The machine is on a network, but has no route beyond it. This is never reported for a specific address.
        public static let localOnly = Self(rawValue: "localOnly")
        /// There is no route.
        public static let unreachable = Self(rawValue: "unreachable")
        /// The status cannot be determined, as in a sandbox that forbids netlink.
        public static let unknown = Self(rawValue: "unknown")
    }

    /// A network interface on a path.
    public struct Interface: Hashable, Sendable {
        /// The type of an interface. Later releases may add kinds.
        public struct Kind: RawRepresentable, Hashable, Sendable {
            /// A stable name, the same as that of the kind's property.
            public let rawValue: String

            /// Makes a kind.
            public init(rawValue: String) { self.rawValue = rawValue }

            /// Wi-Fi.
            public static let wifi = Self(rawValue: "wifi")
            /// A mobile modem.
            public static let cellular = Self(rawValue: "cellular")
            /// Ethernet, including the virtual Ethernet of a container or virtual machine.
            public static let wired = Self(rawValue: "wired")
            /// A tunnel: WireGuard, tun, tap or IPsec.
            public static let vpn = Self(rawValue: "vpn")
            /// The machine itself.
            public static let loopback = Self(rawValue: "loopback")
            /// Anything else, such as PPP or Bluetooth.
            public static let other = Self(rawValue: "other")
        }

        /// Its name, such as "eth0".
        public var name: String

        /// The type of the interface.
        public var kind: Kind

        /// Whether its traffic is paid for or rationed.
        public var isMetered: Bool

        /// Describes an interface. Unless told otherwise, only a cellular one is metered.
        public init(name: String, kind: Kind, isMetered: Bool? = nil) {
            self.name = name
            self.kind = kind
            self.isMetered = isMetered ?? (kind == .cellular)
        }
    }

    /// Whether a route exists.
    public var status: Status

    /// The outgoing interfaces, including one whose link is down. A VPN comes before its underlying interface.
    public var interfaces: [Interface]

    /// The first-hop routers: at most one for each address family, and none on a direct path.
    public var gateways: [FerryIPAddress]

    /// The source addresses, one for each address family that has a route.
    public var localAddresses: [FerryIPAddress]

    /// Makes a path, for example in a test double of the system's monitor.
    public init(
        status: Status, interfaces: [Interface] = [], gateways: [FerryIPAddress] = [],
        localAddresses: [FerryIPAddress] = []
    ) {
        self.status = status
        self.interfaces = interfaces
        self.gateways = gateways
        self.localAddresses = localAddresses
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
