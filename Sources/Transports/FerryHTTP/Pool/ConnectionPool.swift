import FerryCore
import FerrySockets

/// All the connections of one transport, by route.
@LoopActor
final class ConnectionPool {
    /// Above this many connections, each new one closes idle ones, so that a crawler does not run out of descriptors.
    private static let comfortableCount: Int = 256

    nonisolated let settings: FerryConnectionSettings
    let dialer: Dialer
    #if FERRY_HTTP3
        var altSvc = AltSvcCache()
    #endif

    private var hosts: [Route: HostPool] = [:]
    /// Consecutive requests usually share a route, and comparing is cheaper than hashing.
    private var lastUsed: HostPool?
    /// Ordered by when they were opened or last found busy. Closed ones are removed lazily.
    private var connections = Queue<any HTTPConnection>()
    private var openCount: Int = 0
    private var isShutDown: Bool = false

    nonisolated init(settings: FerryConnectionSettings) {
        self.settings = settings
        dialer = Dialer(settings: settings)
    }

    /// How long a connection may stay idle.
    var idleLifetime: Duration { isShutDown ? .zero : settings.idleConnectionLifetime }

    /// When a new connection stops taking requests. Jitter keeps connections opened together from expiring together.
    func newExpiry() -> Uptime {
        let latest: Uptime = Uptime.now.after(settings.maximumConnectionAge)
        return latest == .never ? latest : Uptime.now.after(settings.maximumConnectionAge * .random(in: 0.9...1))
    }

    func submit(_ exchange: Exchange) { pool(for: exchange.plan.route).submit(exchange) }

    func pool(for route: Route) -> HostPool {
        if let lastUsed, lastUsed.route == route { return lastUsed }
        let pool: HostPool = hosts[route] ?? HostPool(route: route, owner: self)
        (hosts[route], lastUsed) = (pool, pool)
        return pool
    }

    func remove(_ pool: HostPool, for route: Route) {
        if hosts[route] === pool { hosts[route] = nil }
        if lastUsed === pool { lastUsed = nil }
    }

    func connectionDidOpen(_ connection: any HTTPConnection) {
        openCount += 1
        DescriptorBudget.used += 1
        DescriptorBudget.holders[ObjectIdentifier(self)] = self
        sweep(count: min(connections.count, 4)) { self.openCount > Self.comfortableCount }
        connections.append(connection)
    }

    func connectionDidRetire() {
        openCount -= 1
        DescriptorBudget.used -= 1
        // Connections retain their pool, so closed ones left in the queue would form a retain cycle.
        guard openCount == 0 else { return }
        connections = Queue()
        DescriptorBudget.holders[ObjectIdentifier(self)] = nil
    }

    /// Makes every open connection close when its current requests are done.
    func drainAll() {
        var open: Queue<any HTTPConnection> = connections
        while let connection = open.popFirst() { if !connection.isClosed { connection.drain() } }
    }

    func closeIdleConnections() { sweep(count: connections.count) { true } }

    /// Closes idle connections, and each busy one when its work is done.
    func shutDown() {
        isShutDown = true
        closeIdleConnections()
    }

    private func sweep(count: Int, closingIdle shouldClose: () -> Bool) {
        for _ in 0..<count {
            guard let connection = connections.popFirst() else { return }
            if shouldClose() { connection.closeIfIdle() }
            if !connection.isClosed, openCount > 0 { connections.append(connection) }
        }
    }
}
