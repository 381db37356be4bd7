import FerryCore
import FerryServer
import Synchronization

/// The rooms and sessions in use, kept in memory and in step with the database.
///
/// It changes only by reading what has been committed, whichever process wrote it, one update at a time. After
/// `catchUp()` it holds every change that was acknowledged before the call.
final class Replica: Sendable {
    private struct State {
        var contents: ReplicaContents
        /// The number of changes announced so far, and that number at the start of the last update.
        var changeCount: Int = 0
        var appliedCount: Int = 0
        var leaseEnd = Uptime(nanoseconds: 0)
        var needsUpdate: Bool = false
        var isUpdating: Bool = false
        var hasFailed: Bool = false
        var isStopped: Bool = false
        var waiters: [Promise<Void>] = []
        var wantedRooms: [Int: [Promise<LiveRoom?>]] = [:]
    }

    /// How long a read of a SQLite file counts as current. `chatcave admin` cannot notify the server of a change, so it
    /// waits this long before it reports the change as made.
    static let lease: Duration = .milliseconds(250)
    /// How often the database is polled even without requests, so that such a change also ends streams.
    private static let tick: Duration = .seconds(1)

    private let lane: DatabaseLane
    private let isShared: Bool
    private let log: ServerLog
    private let state: Mutex<State>

    init(lane: DatabaseLane, isShared: Bool, log: ServerLog) async throws {
        let (revision, position) = try await lane.run { try $0.clock() }
        self.lane = lane
        self.isShared = isShared
        self.log = log
        state = Mutex(State(contents: ReplicaContents(revision: revision, position: position)))
        Task { await keepTime() }
    }

    var isStopped: Bool { state.withLock { $0.isStopped } }
    /// Read this before checking a password or session, and create the ``Caller`` with that value.
    var generation: Int { state.withLock { $0.contents.generation } }
    /// The position of the latest event that the replica has delivered.
    var position: EventPosition { state.withLock { $0.contents.position } }

    /// Whether the replica holds every acknowledged change. Always false for a shared database, which must be queried.
    var isCurrent: Bool {
        guard !isShared else { return false }
        let now: Uptime = .now
        return state.withLock { $0.appliedCount == $0.changeCount && !$0.hasFailed && now < $0.leaseEnd }
    }

    func stop() { state.withLock { $0.isStopped = true } }

    /// Records that the database may have changed, and requests an update.
    func noteChange() { requestUpdate { $0.changeCount += 1 } }

    /// Waits until the replica holds every change acknowledged before this call. Concurrent callers share one query.
    func catchUp() async throws {
        guard !isCurrent else { return }
        let promise = Promise<Void>()
        requestUpdate { $0.waiters.append(promise) }
        try await promise.valueIgnoringCancellation()
    }

    /// Whether nothing that could revoke the caller's password or session has happened since it was checked. If false,
    /// the credential may still be valid, but must be checked again. Expiry is not tested here.
    func isFresh(_ caller: Caller) -> Bool { state.withLock { $0.contents.isFresh(caller) } }

    /// The room as it is at this moment, if it is in memory.
    func heldRoom(_ id: Int) -> LiveRoom? { state.withLock { $0.contents.useRoom(id) } }

    /// The room as it is at this moment. Throws a 404 if there is none.
    func room(_ id: Int) async throws -> LiveRoom {
        if let room = heldRoom(id) { return room }
        let promise = Promise<LiveRoom?>()
        requestUpdate { $0.wantedRooms[id, default: []].append(promise) }
        guard let room = try await promise.valueIgnoringCancellation() else { throw Problem.noSuchRoom }
        return room
    }

    /// Returns the session's caller, if the session is in memory and has not expired.
    func heldSession(tokenHash: String) -> Caller? {
        state.withLock { $0.contents.session(tokenHash: tokenHash) }.flatMap { $0.hasExpired(at: .now) ? nil : $0 }
    }

    /// Returns the session's caller, or nil if the session is unknown or has expired.
    func session(tokenHash: String) async throws -> Caller? {
        if let caller = heldSession(tokenHash: tokenHash) { return caller }
        let generation: Int = generation
        guard let (account, expiry) = try await lane.run({ try $0.session(tokenHash: tokenHash) }), expiry > .now else {
            return nil
        }
        let caller = Caller(account, credential: .session(tokenHash: tokenHash, expiry: expiry), generation: generation)
        state.withLock { $0.contents.remember(caller, tokenHash: tokenHash) }
        return caller
    }

    /// Adds a listener that has received exactly the room's messages so far, or, if `room` is nil, all events so far.
    ///
    /// Returns false for any other listener. Checking and adding are atomic, so no event can be missed between them.
    func add(_ listener: Listeners.Listener, to room: Int?, after id: Int) -> Bool {
        state.withLock { state in
            guard let room else { return state.contents.add(listener, after: id) }
            return state.contents.add(listener, to: room, after: id)
        }
    }

    func remove(_ writer: any ResponseWriter, of chatter: Int, from room: Int?) {
        state.withLock { $0.contents.remove(writer, of: chatter, from: room) }
    }

    private func requestUpdate(_ prepare: (inout State) -> Void = { _ in }) {
        let wasUpdating: Bool = state.withLock { state in
            prepare(&state)
            state.needsUpdate = true
            return exchange(&state.isUpdating, with: true)
        }
        guard !wasUpdating else { return }
        Task { while beginUpdate() { await update() } }
    }

    private func beginUpdate() -> Bool {
        state.withLock { state in
            state.isUpdating = exchange(&state.needsUpdate, with: false)
            return state.isUpdating
        }
    }

    private func update() async {
        let start: Uptime = .now
        let (changeCount, waiters, wanted) = state.withLock {
            ($0.changeCount, exchange(&$0.waiters, with: []), exchange(&$0.wantedRooms, with: [:]))
        }
        var failure: (any Error)?
        do { while try await !advance(loading: Array(wanted.keys)) {} } catch { failure = error }

        let hadFailed: Bool = state.withLock { state in
            if failure == nil {
                state.appliedCount = changeCount
                state.leaseEnd = start.after(Self.lease)
            }
            state.contents.trim(keeping: wanted.keys)
            return exchange(&state.hasFailed, with: failure != nil)
        }
        if hadFailed, failure == nil { log.note("The database is reachable again") }
        if let failure, !hadFailed, !isStopped { log.note("\(failure)") }
        let outcome: Result<Void, any Error> = failure.map { .failure($0) } ?? .success(())
        for waiter in waiters { waiter.settle(outcome) }
        for (id, promises) in wanted {
            for promise in promises { promise.settle(outcome.map { heldRoom(id) }) }
        }
    }

    /// Reads and applies one update, and returns whether that made it current.
    ///
    /// Only one task calls this at a time, and it waits for each delivery, so every stream gets its events in order.
    private func advance(loading wanted: [Int]) async throws -> Bool {
        let request: ReplicaUpdate.Request = state.withLock { $0.contents.request(loading: wanted) }
        let update: ReplicaUpdate = try await lane.run { try ReplicaUpdate(from: $0, for: request) }
        if update.hasDiverged { log.note("The database has gone back to an earlier state; closing every event stream") }
        var delivery = Delivery()
        let isComplete: Bool = state.withLock { $0.contents.apply(update, in: &delivery) }
        await delivery.send()
        return isComplete
    }

    private func keepTime() async {
        var nextHeartbeat: Uptime = Uptime.now.after(Limits.heartbeatInterval)
        while (try? await Task.sleep(for: Self.tick)) != nil, !isStopped {
            if Uptime.now >= nextHeartbeat {
                nextHeartbeat = Uptime.now.after(Limits.heartbeatInterval - Self.tick / 2)
                var delivery = Delivery()
                state.withLock { state in
                    state.contents.heartbeat(at: .now, in: &delivery)
                    // An update in progress may depend on a room that the sweep would evict.
                    if !state.isUpdating { state.contents.sweep() }
                }
                await delivery.send()
            }
            // `PostgresWatcher` does this for a shared database.
            if !isShared { requestUpdate() }
        }
    }
}
