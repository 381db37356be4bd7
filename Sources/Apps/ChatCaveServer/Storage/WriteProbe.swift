import FerryCore
import FerrySQLite
import Synchronization

/// Checks that the database accepts writes by making one, since reads still succeed on a full disk.
final class WriteProbe: Sendable {
    private struct State {
        /// How many writes have failed, and how many of those failures were followed by a successful probe.
        var failureCount: Int = 0
        var outdatedCount: Int = 0
        var trustedUntil = Uptime(nanoseconds: 0)
        var running: Task<Void, any Error>?
    }

    /// How long a success is cached, since anyone can request a health check.
    private static let trustTime: Duration = .seconds(1)
    /// After a failure a probe is larger than a post, since a small write may fit into space that no post would.
    private static let largeFillerBytes: Int = 256 << 10

    private let lane: DatabaseLane
    private let state = Mutex(State())

    init(lane: DatabaseLane) { self.lane = lane }

    func noteFailedWrite() { state.withLock { $0.failureCount += 1 } }

    /// Throws the error that a write would throw. Concurrent callers share one probe.
    func check() async throws {
        let probe: Task<Void, any Error>? = state.withLock { state in
            let isInDoubt: Bool = state.failureCount > state.outdatedCount
            guard isInDoubt || Uptime.now >= state.trustedUntil else { return nil }
            if state.running == nil {
                state.running = Task { [count = state.failureCount] in
                    try await run(isLarge: isInDoubt, outdating: count)
                }
            }
            return state.running
        }
        try await probe?.value
    }

    private func run(isLarge: Bool, outdating failureCount: Int) async throws {
        defer { state.withLock { $0.running = nil } }
        do {
            try await lane.run { database in
                // It is random, so that PostgreSQL cannot compress it.
                let filler: String = Sodium.hexadecimal(Sodium.randomBytes(isLarge ? Self.largeFillerBytes / 2 : 16))
                try database.writing {
                    try database.execute("DELETE FROM health_probe")
                    try database.execute("INSERT INTO health_probe (filler) VALUES ($1)", filler)
                }
            }
        } catch {
            noteFailedWrite()
            throw error
        }
        state.withLock { state in
            state.outdatedCount = failureCount
            state.trustedUntil = Uptime.now.after(Self.trustTime)
        }
    }
}
