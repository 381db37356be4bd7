import FerryCore
import FerryReachability
import FerrySockets

/// Holds one connection to its route's network policy, from the dial to the close, and retires it when its path goes.
@LoopActor
final class PathGuard {
    /// Under the default policy a connection that closes sooner, as a short program's do, never costs a netlink socket.
    private static let quietStart: Duration = .milliseconds(100)

    /// Held only while its socket is watched. A weak reference would slow every retain of the connection.
    private var connection: (any HTTPConnection)?
    private var isWatching: Bool = false
    /// What the dial has found so far, where the policy made it look.
    private(set) var survey: PathSurvey?

    private let route: Route
    private let customMonitor: (any FerryPathMonitor)?

    init(route: Route, monitor: (any FerryPathMonitor)?) {
        self.route = route
        customMonitor = monitor
    }

    /// Those of the addresses that `resolve` finds for `host` whose paths the policy permits; at least one.
    func permittedAddresses(
        of host: String, _ resolve: @LoopActor (String) async throws -> [FerryIPAddress]
    ) async throws -> [FerryIPAddress] {
        let policy: FerryNetworkPolicy = route.networkPolicy
        guard !policy.isDefault else { return try await resolve(host) }
        if policy.waitsForConnectivity, FerryIPAddress(host) == nil, !Self.isThisMachine(host) {
            survey = try await Self.survey([nil], by: monitor)
        }
        let addresses: [FerryIPAddress] = try await resolve(host)
        let found: PathSurvey = try await Self.survey(addresses.map { destination(for: $0) }, by: monitor)
        survey = found
        let permitted: [FerryIPAddress] = zip(addresses, found.paths).filter { policy.permits($0.1) }.map { $0.0 }
        guard permitted.isEmpty else { return permitted }
        throw policy.objection(to: found.best)
            ?? FerryError(.cannotConnect, "Cannot connect to \(host.quoted): there is no network route to it")
    }

    /// Follows the path of a socket that has just connected, until it closes.
    func watch(_ socket: any ConnectedSocket) {
        guard case .ip(let peer, _) = socket.remoteAddress else { return }
        let destination: FerryIPAddress? = self.destination(for: peer)
        guard customMonitor != nil || destination?.isThisMachine != true else { return }
        let timer: LoopTimer = LoopTimer {
            let task: Task<Void, Never> = Task { await self.follow(socket, to: destination) }
            self.watch(socket) { task.cancel() }
        }
        timer.schedule(at: Uptime.now.after(route.networkPolicy.isDefault ? Self.quietStart : .zero))
        watch(socket) { timer.cancel() }
    }

    /// Names the connection to retire when the watched socket's path goes.
    func attach(_ connection: any HTTPConnection) { if isWatching { self.connection = connection } }

    private func watch(_ socket: any ConnectedSocket, untilClosed stop: @escaping @LoopActor () -> Void) {
        isWatching = true
        socket.onClose = {
            self.connection = nil
            self.isWatching = false
            stop()
        }
    }

    private var monitor: any FerryPathMonitor { customMonitor ?? route.networkPolicy.systemMonitor }

    /// A proxy on this machine passes the traffic on over the machine's own network, which is then what counts.
    private func destination(for address: FerryIPAddress) -> FerryIPAddress? {
        let isRelayed: Bool = route.hop != nil && !route.networkPolicy.isDefault && address.isThisMachine
        return isRelayed && !Self.isThisMachine(route.origin.host) ? nil : address
    }

    private func follow(_ socket: any ConnectedSocket, to destination: FerryIPAddress?) async {
        let monitor: any FerryPathMonitor = self.monitor
        var last: FerryNetworkPath?
        while let path = await Self.path(to: destination, after: last, by: monitor) {
            let previous: FerryNetworkPath? = last
            last = path
            if let objection = route.networkPolicy.objection(to: path) { return socket.sever(with: objection) }
            guard path.status != .unknown, !socket.migrate() else { continue }

            let local: FerryIPAddress? = FerrySocketAddress(socket.localAddress)?.address
            var isStranded: Bool = false
            if let local, monitor is FerrySystemPathMonitor, !path.localAddresses.contains(local) {
                let interfaces: [NetworkInterface]? = try? await NetworkWatcher.shared.interfaces()
                isStranded = interfaces?.contains { $0.isUp && $0.holds(local) } == false
            }
            // TCP outlasts a short outage, so work under way is given up only once the machine has moved elsewhere.
            if isStranded, path.isReachable {
                return socket.sever(with: FerryError(.connectionLost, "The connection was lost as the network changed"))
            }
            if isStranded || !path.isReachable || previous?.isSameWay(as: path) == false { connection?.drain() }
        }
    }

    nonisolated static func isThisMachine(_ host: String) -> Bool {
        FerryIPAddress(host)?.isThisMachine ?? (host.split(separator: ".").last == "localhost")
    }

    // A monitor may be a user's, and so runs off the loop.

    @concurrent
    private nonisolated static func survey(
        _ destinations: [FerryIPAddress?], by monitor: any FerryPathMonitor
    ) async throws -> PathSurvey {
        try await PathSurvey(of: destinations, by: monitor)
    }

    @concurrent
    private nonisolated static func path(
        to destination: FerryIPAddress?, after last: FerryNetworkPath?, by monitor: any FerryPathMonitor
    ) async -> FerryNetworkPath? {
        try? await monitor.path(to: destination, after: last)
    }
}

extension FerryNetworkPath {
    fileprivate func isSameWay(as other: FerryNetworkPath) -> Bool {
        interfaces.map(\.name) == other.interfaces.map(\.name) && localAddresses == other.localAddresses
    }
}

extension FerryNetworkPolicy {
    /// Where the cost of a path does not matter, NetworkManager is not asked for it.
    var systemMonitor: FerrySystemPathMonitor {
        FerrySystemPathMonitor(meteredInterfaces: allowsMetered ? ["*": false] : [:])
    }
}
