import FerryCore
import FerryReachability
import Glibc

/// Decides whether a request that found no connection did so for want of a network, and waits for one if so.
struct ConnectivityWait {
    /// Routes come a little before name servers and neighbours do, so failures this soon after a change are retried.
    private static let settlingTime: Duration = .seconds(5)
    private static let settlingPause: Duration = .milliseconds(200)

    private let policy: FerryNetworkPolicy
    private let monitor: any FerryPathMonitor
    private let destination: FerryIPAddress?
    /// Nil from a change until the first failure after it.
    private var settledAt: Uptime? = Uptime(nanoseconds: 0)

    init(route: Route, monitor: (any FerryPathMonitor)?) {
        self.policy = route.networkPolicy
        self.monitor = monitor ?? route.networkPolicy.systemMonitor
        destination = FerryIPAddress(PathGuard.isThisMachine(route.origin.host) ? "127.0.0.1" : route.origin.host)
    }

    /// Returns when another attempt is worth making. Throws `error` if the network is not to blame for it.
    mutating func outlast(_ error: FerryError, finding found: PathSurvey?, of request: FerryRequest) async throws {
        let load: LoadControl? = request.load
        guard found != nil || error.code == .connectTimedOut, error.code != .networkStateUnavailable,
            error.code != .addressForbidden
        else { throw error }
        let hasChanged: Bool = try await load.interruptibly { [policy, monitor, destination] in
            // A dial can run out of time before it has looked.
            let before: PathSurvey =
                if let found { found } else { try await PathSurvey(of: [destination], by: monitor) }
            // A name server that can be reached has had its say, whether or not the policy likes the path to it.
            let isUsable: Bool =
                error.code == .hostNotFound ? before.best.isReachable : before.paths.contains { policy.permits($0) }
            if isUsable { return try await PathSurvey(of: before.destinations, by: monitor) != before }
            request.connectivityObserver?()
            // On another network the name may have other addresses.
            let watched = try await PathSurvey(of: before.destinations + [nil], by: monitor)
            if watched.paths.starts(with: before.paths) { try await watched.change(in: monitor) }
            return true
        }
        if hasChanged {
            settledAt = nil
            return
        }
        let isTransient: Bool = error.code == .hostNotFound || error.errno == EHOSTUNREACH || error.errno == ENETUNREACH
        let deadline: Uptime = settledAt ?? Uptime.now.after(Self.settlingTime)
        settledAt = deadline
        guard isTransient, Uptime.now < deadline else { throw error }
        try await load.interruptibly { try await Task.sleep(for: Self.settlingPause) }
    }
}
