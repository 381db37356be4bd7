import FerryCore
import Glibc

/// The paths of this machine, from the kernel's routing tables. It polls nothing and sends nothing.
///
/// It is a light value: all of them share one subscription, which starts at the first use.
public struct FerrySystemPathMonitor: FerryPathMonitor {
    private let userWord: [String: Bool]

    /// Makes a monitor.
    ///
    /// - Parameter meteredInterfaces: Whether an interface is metered, by its name, or by "*" for all the rest. It
    ///   overrules the variable `FERRY_METERED`, which overrules NetworkManager.
    public init(meteredInterfaces: [String: Bool] = [:]) {
        let variable: String? =
            meteredInterfaces["*"] == nil ? getenv("FERRY_METERED").map { String(cString: $0) } : nil
        userWord = Metering.userWord(in: variable ?? "").merging(meteredInterfaces) { $1 }
    }

    /// The path to `address`, or with nil to the internet, as soon as it differs from `last`.
    ///
    /// A loopback address is always reachable, also where the rest is `unknown`.
    public func path(to address: FerryIPAddress?, after last: FerryNetworkPath?) async throws -> FerryNetworkPath {
        guard let address, address.isThisMachine else {
            return try await NetworkWatcher.shared.path(to: address?.unmapped, after: last, userWord: userWord)
        }
        let path: FerryNetworkPath = FerryNetworkPath(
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
