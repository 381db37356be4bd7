import FerryCore
import FerrySQLite
import FerrySockets

/// Who has a stream open on which room. Where servers share a database, each keeps its part of the answer there.
@LoopActor
final class Presence {
    struct Seat: Hashable, Sendable {
        let room: Int
        let chatter: Int
    }

    /// How long the listeners of a server that died still pass for present: three missed renewals.
    private nonisolated static let leaseSeconds: Int = 45
    private static let renewalInterval: Duration = .seconds(15)

    private let store: Store
    private let serverID: Int = .random(in: 1 ... .max)
    private let timer: LoopTimer = LoopTimer()
    private var streamCounts: [Seat: Int] = [:]
    private var unpublished: Set<Seat> = []
    private var isPublishing: Bool = false

    init(store: Store) {
        self.store = store
        timer.handler = { [weak self] in self?.publish() }
    }

    func isHere(_ seat: Seat) -> Bool { streamCounts[seat] != nil }

    /// Counts a stream that opens, 1, or closes, -1.
    func count(_ change: Int, at seat: Seat) {
        let count: Int = (streamCounts[seat] ?? 0) + change
        streamCounts[seat] = count > 0 ? count : nil
        guard store.isShared, count == max(change, 0) else { return }
        unpublished.insert(seat)
        publish()
    }

    /// The devices of a room's members, but for those who are listening on another server.
    func devices(in room: Int) async throws -> [(token: String, chatter: Int)] {
        let sql: String = """
            SELECT token, chatter FROM members JOIN devices USING (chatter) WHERE room = $1 AND NOT EXISTS (
                SELECT 1 FROM presence JOIN servers ON id = server
                WHERE presence.room = $1 AND presence.chatter = members.chatter AND server <> $2 AND expiry > $3
            )
            """
        return try await store.reader.run { [serverID] in
            try $0.query(sql, room, serverID, WallTime.now.milliseconds) { ($0.text(0), $0.number(1)) }
        }
    }

    func withdraw() async {
        timer.cancel()
        guard store.isShared else { return }
        // If this fails, the lease runs out instead.
        try? await store.write { [serverID] in try $0.database.execute("DELETE FROM servers WHERE id = $1", serverID) }
    }

    private func publish() {
        guard !isPublishing else { return }
        isPublishing = true
        Task {
            repeat {
                let seats: Set<Seat> = unpublished
                unpublished = []
                do {
                    try await store.write { [serverID, streamCounts] in
                        try Self.record(seats, of: streamCounts, server: serverID, in: $0)
                    }
                } catch {
                    // The next renewal tries again, and the replica has reported the outage.
                    unpublished.formUnion(seats)
                    break
                }
            } while !unpublished.isEmpty
            isPublishing = false
            timer.schedule(at: Uptime.now.after(Self.renewalInterval))
        }
    }

    /// Renews the lease and records the changed seats, or all of them if the lease had run out.
    private nonisolated static func record(
        _ changed: Set<Seat>, of taken: [Seat: Int], server: Int, in transaction: Transaction
    ) throws {
        let database: any SQLConnection = transaction.database
        let expiry: Int = transaction.time.after(seconds: leaseSeconds).milliseconds
        try database.execute("DELETE FROM servers WHERE expiry < $1", transaction.time.milliseconds)
        let isKnown: Bool =
            try database.number("UPDATE servers SET expiry = $1 WHERE id = $2 RETURNING id", expiry, server) != nil
        if !isKnown { try database.execute("INSERT INTO servers (id, expiry) VALUES ($1, $2)", server, expiry) }
        for seat in isKnown ? changed : Set(taken.keys) {
            let sql: String =
                taken[seat] == nil
                ? "DELETE FROM presence WHERE room = $1 AND chatter = $2 AND server = $3"
                : "INSERT INTO presence (room, chatter, server) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
            try database.execute(sql, seat.room, seat.chatter, server)
        }
    }
}
