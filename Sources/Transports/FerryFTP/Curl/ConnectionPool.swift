import FerryCore
import Synchronization

/// Keeps connections for the next request, and limits how many requests use each server at once.
final class ConnectionPool: Sendable {
    /// Identifies the logged-in connections that are interchangeable within a session.
    struct Key: Hashable {
        let origin: Origin
        let credential: FerryCredential?
        let proxy: FerryProxy?
    }

    /// The right to use one connection to a server at a time. Releasing it lets the next request start.
    ///
    /// A request keeps it for all of its jobs, so that an upload does not queue again before it can rename its file.
    final class Slot: Sendable {
        let pool: ConnectionPool
        private let origin: Origin

        fileprivate init(pool: ConnectionPool, origin: Origin) {
            self.pool = pool
            self.origin = origin
        }

        deinit { pool.update(origin) { $0.slots -= 1 } }
    }

    private struct Idle {
        let key: Key
        let connection: Connection
        let expiry: Uptime
    }

    private struct Server {
        var slots: Int = 0
        var lent: Int = 0
        /// The oldest first.
        var idle: [Idle] = []
        var waiters = Queue<Promise<Slot>>()
        /// When a slot was last granted, or a transfer last made progress.
        var lastProgress: Uptime = .now
    }

    private let limit: Int
    private let lifetime: Duration
    private let servers = Mutex<[Origin: Server]>([:])

    init(limit: Int, lifetime: Duration) {
        self.limit = max(1, limit)
        self.lifetime = lifetime
    }

    deinit { Self.close(servers.withLock { $0.values.flatMap(\.idle) }) }

    /// Waits for a slot. Throws `idleTimedOut` if nothing on that server makes progress for the request's idle timeout.
    func slot(at origin: Origin, for request: FerryRequest) async throws -> Slot {
        let waiter = Promise<Slot>()
        try request.load?.watch(waiter)
        defer { request.load?.unwatch(waiter) }
        update(origin) { $0.waiters.append(waiter) }
        if !waiter.isSettled, let timeout = request.timeouts.idle {
            let start: Uptime = .now
            let watchdog = Watchdog(limit: timeout) { [weak self, weak waiter] in
                guard let self, waiter?.isSettled == false else { return nil }
                return max(start, servers.withLock { $0[origin]?.lastProgress } ?? start)
            } expire: { [limit, weak waiter] in
                let message: String =
                    "No connection to \(origin.authority) became free or moved any data for \(timeout.spelledOut); "
                    + "finish reading the open responses, or raise maximumConnectionsPerHost above \(limit)"
                waiter?.interrupt(with: FerryError(.idleTimedOut, message))
            }
            watchdog.start()
        }
        return try await waiter.value()
    }

    /// Keeps the requests that wait for a slot from timing out.
    func noteProgress(at origin: Origin) { servers.withLock { $0[origin]?.lastProgress = .now } }

    /// An idle connection, or else a new one. The caller must hold a slot, and give the connection back.
    func lend(for key: Key) -> Connection {
        var connection: Connection?
        update(key.origin) { server in
            server.lent += 1
            let match: Int? = server.idle.lastIndex { $0.key == key && $0.expiry > .now }
            connection = match.map { server.idle.remove(at: $0).connection }
        }
        return connection ?? Connection()
    }

    /// - Parameter connection: Nil if it has been closed.
    func takeBack(_ connection: Connection?, for key: Key) {
        let expiry: Uptime = .now.after(lifetime)
        update(key.origin) { server in
            server.lent -= 1
            if let connection { server.idle.append(Idle(key: key, connection: connection, expiry: expiry)) }
        }
        if connection != nil { expiry.schedule { [weak self, origin = key.origin] in self?.update(origin) { _ in } } }
    }

    /// Makes a change, then closes the connections that have expired or exceed the limit, and grants the free slots.
    private func update(_ origin: Origin, _ change: (inout Server) -> Void) {
        var unwanted: [Idle] = []
        var granted: [Promise<Slot>] = []
        servers.withLock { servers in
            var server: Server = servers.removeValue(forKey: origin) ?? Server()
            change(&server)
            while let oldest = server.idle.first, oldest.expiry <= .now || server.lent + server.idle.count > limit {
                unwanted.append(server.idle.removeFirst())
            }
            // A waiter that is already settled was cancelled or timed out.
            while let waiter = server.waiters.first, waiter.isSettled || server.slots < limit {
                _ = server.waiters.popFirst()
                guard !waiter.isSettled else { continue }
                server.slots += 1
                server.lastProgress = .now
                granted.append(waiter)
            }
            if server.slots > 0 || server.lent > 0 || !server.idle.isEmpty { servers[origin] = server }
        }
        Self.close(unwanted)
        for waiter in granted { waiter.settle(.success(Slot(pool: self, origin: origin))) }
    }

    private static func close(_ idle: [Idle]) {
        for connection in idle.map(\.connection) {
            do { try Connection.threads.submit { connection.close() } } catch { connection.close() }
        }
    }
}
