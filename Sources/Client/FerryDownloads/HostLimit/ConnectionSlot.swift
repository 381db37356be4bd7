import FerryClient
import FerryCore
import Synchronization

/// One download connection, as counted by the per-host limit. It follows the download's redirects.
///
/// It is the `HopGate` of its requests. It does not retain the load, because the load retains its current request.
final class ConnectionSlot: HopGate {
    private struct State {
        var permit: HostLimiter.Permit?
        var isClosed: Bool = false
    }

    /// The per-host limit that browsers use, and so the one that servers expect.
    static let politeLimit: Int = 6

    private static let defaultPoolLimit: Int = FerrySession.Configuration().maximumConnectionsPerHost
    private static let longestStallTimeout: Duration = .seconds(60)

    private let session: ObjectIdentifier
    private let limits: HostQueue.Limits
    private let state = Mutex(State())

    /// - Parameter connections: How many the caller has asked for.
    init(for request: FerryRequest, in session: FerrySession, connections: Int = 1) {
        let poolLimit: Int = session.configuration.maximumConnectionsPerHost
        let limit: Int = poolLimit == Self.defaultPoolLimit ? max(Self.politeLimit, connections) : max(1, poolLimit)
        let idle: Duration? = request.timeouts.idle ?? session.configuration.timeouts.idle
        self.session = ObjectIdentifier(session)
        limits = HostQueue.Limits(
            connections: limit, hasSpareConnections: poolLimit == Self.defaultPoolLimit,
            stallTimeout: min(idle ?? Self.longestStallTimeout, Self.longestStallTimeout))
    }

    /// Waits until a connection to the request's host may be used, and gives up the one to any other host.
    func acquire(for request: FerryRequest) async throws {
        guard let load = request.load, let origin = (request.target ?? (try? RequestTarget(url: request.url)))?.origin,
            !origin.host.isEmpty
        else { return }
        let host = HostLimiter.Host(session: session, origin: origin)
        guard state.withLock({ !$0.isClosed && $0.permit?.host != host }) else { return }
        // Suspended downloads do not count, so one that kept a permit could resume beyond the limit.
        repeat {
            release()
            try await load.checkpoint()
            replacePermit(with: try await HostLimiter.shared.acquire(host, within: limits, for: load))
        } while load.phase == .suspended
    }

    func note(_ version: FerryHTTPVersion?) {
        if let host = state.withLock({ $0.permit?.host }) { HostLimiter.shared.note(version, of: host) }
    }

    /// Lets another download use the connection. The slot's next request waits for one again.
    func release() { replacePermit(with: nil) }

    /// Releases the slot permanently, because a response's request can outlive its download.
    func close() {
        state.withLock { $0.isClosed = true }
        release()
    }

    private func replacePermit(with permit: HostLimiter.Permit?) {
        let unused: HostLimiter.Permit? = state.withLock { state in
            if state.isClosed, permit != nil { return permit }
            defer { state.permit = permit }
            return state.permit
        }
        if let unused { HostLimiter.shared.release(unused) }
    }
}
