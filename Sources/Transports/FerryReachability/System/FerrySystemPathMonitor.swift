import FerryCore
import Glibc

/// Reports this machine's network paths, from the kernel's routing tables. It does not poll, and sends no packets.
///
/// Monitors are cheap: they all share one rtnetlink subscription, which starts at first use. They keep no copy of the
/// routing table, so its size does not matter. Each kernel notification triggers a new route lookup, so a lost
/// notification or a silently removed route does not leave the path stale.
///
/// To learn whether an interface is metered, Ferry asks NetworkManager over the system bus socket, which
/// `DBUS_SYSTEM_BUS_ADDRESS` can override. No D-Bus library is needed. A path waits at most half a second for that
/// answer, and a later answer is reported as a change.
///
/// It has these limits:
///
/// - To find the route to the internet, it looks up an IP address that is reserved for documentation. If your routes
///   blackhole that address, the path is `localOnly`. Paths to real addresses are still correct.
/// - Policy routing, such as wg-quick's, is respected, except for rules that depend on the port or on a mark set by a
///   firewall.
/// - A VPN is assumed to run over the best default route outside it.
/// - Linux may take up to a second to report that a physical link went up or down.
public struct FerrySystemPathMonitor: FerryPathMonitor {
    private let userWord: [String: Bool]

    /// Makes a monitor.
    ///
    /// - Parameter meteredInterfaces: Whether each interface is metered, by name, with "*" for all others. It overrides
    ///   the `FERRY_METERED` environment variable, which overrides NetworkManager.
    public init(meteredInterfaces: [String: Bool] = [:]) {
        let variable: String? =
            meteredInterfaces["*"] == nil ? getenv("FERRY_METERED").map { String(cString: $0) } : nil
        userWord = Metering.userWord(in: variable ?? "").merging(meteredInterfaces) { $1 }
    }

    /// Returns the path to `address`, or to the internet if that is nil, as soon as it differs from `last`.
    ///
    /// A loopback address is always reachable, even when other paths are `unknown`.
    public func path(to address: FerryIPAddress?, after last: FerryNetworkPath?) async throws -> FerryNetworkPath {
        guard let address, address.isThisMachine else {
            return try await NetworkWatcher.shared.path(to: address?.unmapped, after: last, userWord: userWord)
        }
        let path = FerryNetworkPath(
            status: .reachable, interfaces: [.init(name: "lo", kind: .loopback)],
            localAddresses: [FerryIPAddress(address.unmapped.isIPv6 ? "::1" : "127.0.0.1") ?? address])
        if path == last { try await Promise<Void>().value() }
        return path
    }
}

extension FerryIPAddress {
    /// Whether a connection to it stays on this machine, whatever the network.
    package var isThisMachine: Bool { unmapped.isLoopback || unmapped.isUnspecified }
}
