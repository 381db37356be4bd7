import FerryCore
import Synchronization

/// Keeps connections for the next request, and holds each server to a number of them.
final class ConnectionPool: Sendable {
    /// All that tells one signed-in connection from another within a session.
    struct Key: Hashable {
        let origin: Origin
        let credential: FerryCredential?
        let proxy: FerryProxy?
    }

    private struct Idle {
        let key: Key
        let connection: Connection
        let expiry: Uptime
    }

    private struct Server {
        var lent: Int = 0
        /// The oldest first.
        var idle: [Idle] = []
        var waiters: Queue<Waiter> = Queue()
    }

    private struct Waiter {
        let key: Key
        let start: @Sendable (Connection) -> Void
    }

    private let limit: Int
    private let lifetime: Duration
    private let servers: Mutex<[Origin: Server]> = Mutex([:])

    init(limit: Int, lifetime: Duration) { (self.limit, self.lifetime) = (max(1, limit), lifetime) }

    deinit { Self.close(servers.withLock { $0.values.flatMap(\.idle) }) }

    /// Calls `start`, now or when it has its turn, with a connection that it must give back.
    func lend(for key: Key, to start: @escaping @Sendable (Connection) -> Void) {
        update(key.origin) { $0.waiters.append(Waiter(key: key, start: start)) }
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

    /// Makes a change, then closes what has expired and starts what can start.
    private func update(_ origin: Origin, _ change: (inout Server) -> Void) {
        var (unwanted, started): ([Idle], [(Waiter, Connection)]) = ([], [])
        servers.withLock { servers in
            var server: Server = servers.removeValue(forKey: origin) ?? Server()
            change(&server)
            while let oldest = server.idle.first, oldest.expiry <= .now { unwanted.append(server.idle.removeFirst()) }
            while server.lent < limit, let waiter = server.waiters.popFirst() {
                server.lent += 1
                let match: Int? = server.idle.lastIndex { $0.key == waiter.key }
                started.append((waiter, match.map { server.idle.remove(at: $0).connection } ?? Connection()))
                if server.lent + server.idle.count > limit { unwanted.append(server.idle.removeFirst()) }
            }
            if server.lent > 0 || !server.idle.isEmpty { servers[origin] = server }
        }
        Self.close(unwanted)
        for (waiter, connection) in started { waiter.start(connection) }
    }

    private static func close(_ idle: [Idle]) {
        for connection in idle.map(\.connection) {
            do { try Connection.threads.submit { connection.close() } } catch { connection.close() }
        }
    }
}
