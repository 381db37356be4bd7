/// Which network paths a load may use, and whether it waits for one.
///
/// ```swift
/// request.networkPolicy = FerryNetworkPolicy(waitsForConnectivity: true, allowsMetered: false)
/// ```
public struct FerryNetworkPolicy: Hashable, Sendable {
    /// Whether a request waits for a permitted path instead of failing. Only the total timeout limits the wait.
    public var waitsForConnectivity: Bool

    /// Whether a metered path may be taken. If not, a request fails with `meteredPathForbidden`.
    public var allowsMetered: Bool

    /// Whether a cellular path may be taken. If not, a request fails with `cellularPathForbidden`.
    public var allowsCellular: Bool

    /// Makes a policy. By default, every path is allowed and requests do not wait.
    public init(waitsForConnectivity: Bool = false, allowsMetered: Bool = true, allowsCellular: Bool = true) {
        self.waitsForConnectivity = waitsForConnectivity
        self.allowsMetered = allowsMetered
        self.allowsCellular = allowsCellular
    }

    /// Whether `path` is reachable and allowed. An `unknown` path is allowed only if the policy has no restrictions.
    public func permits(_ path: FerryNetworkPath) -> Bool { path.isReachable && objection(to: path) == nil }

    package var isDefault: Bool { !waitsForConnectivity && allowsMetered && allowsCellular }

    /// Why a reachable path must not be taken.
    package func objection(to path: FerryNetworkPath) -> FerryError? {
        guard path.isReachable, !allowsMetered || !allowsCellular else { return nil }
        if path.status == .unknown {
            return FerryError(
                .networkStateUnavailable,
                "Cannot tell whether the network is metered or cellular, because the system's routes cannot be read")
        }
        if !allowsCellular, let name = path.interfaces.first(where: { $0.kind == .cellular })?.name {
            return FerryError(.cellularPathForbidden, "The network on \(name.quoted) is cellular, which is not allowed")
        }
        if !allowsMetered, let name = path.interfaces.first(where: \.isMetered)?.name {
            return FerryError(.meteredPathForbidden, "The network on \(name.quoted) is metered, which is not allowed")
        }
        return nil
    }
}

extension FerryRequest {
    /// The policy that replaces the session's for this request.
    public var networkPolicy: FerryNetworkPolicy? {
        get { attachments[FerryNetworkPolicy.self] }
        set { attachments[FerryNetworkPolicy.self] = newValue }
    }
}

extension FerryError.Code {
    /// The path to the host is metered, or has become so, and the network policy forbids that.
    public static let meteredPathForbidden = Self(rawValue: "meteredPathForbidden")
    /// The path to the host is cellular, or has become so, and the network policy forbids that.
    public static let cellularPathForbidden = Self(rawValue: "cellularPathForbidden")
    /// The system does not show its interfaces and routes, as in a sandbox that forbids netlink.
    public static let networkStateUnavailable = Self(rawValue: "networkStateUnavailable")
}
