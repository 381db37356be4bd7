import FerryCore
import FerrySQLite
import Synchronization

/// Tracks who has a stream open on which room. Servers that share a database each publish their own listeners there.
final class Presence: Sendable {
    private struct Key: Hashable, Sendable {
        let room: Int
        let chatter: Int
    }

    private struct State {
        var streamCounts: [Key: Int] = [:]
        var unpublished: Set<Key> = []
        var needsPublishing: Bool = false
        var isPublishing: Bool = false
        var isWithdrawn: Bool = false
        /// Nil until there has been something to publish.
        var renewal: Task<Void, Never>?
    }

    /// The room id that stands for all of a chatter's rooms.
    private static let allRooms: Int = 0
    /// How long the listeners of a dead server still count as present: three missed renewals.
    private static let leaseSeconds: Int = 45
    private static let renewalInterval: Duration = .seconds(15)

    private let store: Store
    private let serverID: Int = .random(in: 1 ... .max)
    private let state = Mutex(State())

    init(store: Store) { self.store = store }

    /// Records that a stream opened (`change` is 1) or closed (`change` is -1).
    ///
    /// - Parameter room: Nil for a stream of all the chatter's rooms.
    func count(_ change: Int, of chatter: Int, in room: Int?) {
        let key = Key(room: room ?? Self.allRooms, chatter: chatter)
        state.withLock { state in
            let count: Int = (state.streamCounts[key] ?? 0) + change
            state.streamCounts[key] = count > 0 ? count : nil
            guard store.isShared, count == max(change, 0) else { return }
            state.unpublished.insert(key)
            publish(&state)
        }
    }

    /// Returns the push addresses of the members of a message's room, other than its author, who are not listening.
    ///
    /// - Parameter source: A query for the columns `chatter` and `address`, in which `$3` is the time.
    func addressesOfAbsentMembers(for message: MessageRecord, in source: String) async throws
        -> [(chatter: Int, address: String)]
    {
        let sql: String = """
            SELECT chatter, address FROM members JOIN (\(source)) AS addresses USING (chatter)
            WHERE room = $1 AND chatter <> $4 AND NOT EXISTS (
                SELECT 1 FROM presence JOIN servers ON id = server
                WHERE presence.room IN ($1, \(Self.allRooms)) AND presence.chatter = members.chatter
                    AND server <> $2 AND expiry > $3
            )
            """
        let found: [(chatter: Int, address: String)] = try await store.reader.run { [serverID] in
            try $0.query(sql, message.room, serverID, WallTime.now.milliseconds, message.author.id) {
                ($0.number(0), $0.text(1))
            }
        }
        return state.withLock { state in
            found.filter { chatter, _ in
                [message.room, Self.allRooms].allSatisfy { state.streamCounts[Key(room: $0, chatter: chatter)] == nil }
            }
        }
    }

    func withdraw() async {
        let renewal: Task<Void, Never>? = state.withLock { state in
            state.isWithdrawn = true
            return state.renewal
        }
        guard let renewal else { return }
        renewal.cancel()
        // If this fails, the lease runs out instead.
        try? await store.write { [serverID] in try $0.database.execute("DELETE FROM servers WHERE id = $1", serverID) }
    }

    private func publish(_ state: inout State) {
        guard !state.isWithdrawn else { return }
        state.needsPublishing = true
        if state.renewal == nil {
            state.renewal = Task {
                while (try? await Task.sleep(for: Self.renewalInterval)) != nil { self.state.withLock { publish(&$0) } }
            }
        }
        guard !exchange(&state.isPublishing, with: true) else { return }
        Task {
            while let (changed, taken) = nextPublication() {
                do {
                    try await store.write { [serverID] in try Self.record(changed, of: taken, server: serverID, in: $0)
                    }
                } catch {
                    // The next renewal tries again, and the replica has reported the outage.
                    self.state.withLock { $0.unpublished.formUnion(changed) }
                }
            }
        }
    }

    private func nextPublication() -> (changed: Set<Key>, taken: [Key: Int])? {
        state.withLock { state in
            state.isPublishing = exchange(&state.needsPublishing, with: false) && !state.isWithdrawn
            return state.isPublishing ? (exchange(&state.unpublished, with: []), state.streamCounts) : nil
        }
    }

    /// Renews the lease and stores the changed presence entries, or all of them if the lease had expired.
    private static func record(_ changed: Set<Key>, of taken: [Key: Int], server: Int, in transaction: Transaction)
        throws
    {
        let database: any SQLConnection = transaction.database
        let expiry: Int = transaction.time.after(seconds: leaseSeconds).milliseconds
        try database.execute("DELETE FROM servers WHERE expiry < $1", transaction.time.milliseconds)
        let isKnown: Bool =
            try database.number("UPDATE servers SET expiry = $1 WHERE id = $2 RETURNING id", expiry, server) != nil
        if !isKnown { try database.execute("INSERT INTO servers (id, expiry) VALUES ($1, $2)", server, expiry) }
        for key in changed where taken[key] == nil {
            try database.execute(
                "DELETE FROM presence WHERE room = $1 AND chatter = $2 AND server = $3", key.room, key.chatter, server
            )
        }
        let added: [Key] = isKnown ? changed.filter { taken[$0] != nil } : Array(taken.keys)
        try database.insert(
            into: "presence (room, chatter, server)", rows: added.map { [$0.room, $0.chatter, server] },
            onConflict: "ON CONFLICT DO NOTHING")
    }
}
