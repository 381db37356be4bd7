import FerryCore
import FerrySockets
import FoundationEssentials

/// The rooms and sessions in use, kept in memory and in step with the database.
///
/// It changes only by reading what has been committed, whichever server wrote it, one update at a time. After
/// `catchUp()` it holds every change that was acknowledged before the call.
@LoopActor
final class Replica {
    private static let heartbeat: Data = Data(":\n\n".utf8)
    /// Beyond these counts, what no listener needs is forgotten.
    private static let maximumRooms: Int = 1024
    private static let maximumSessions: Int = 100_000

    /// Rises whenever sessions may have ended, so that one who looked a session up can tell that the answer is old.
    private(set) var signOutCount: Int = 0
    /// Rises whenever the database has gone back to an earlier state, after which an id may be another's.
    private(set) var rewindCount: Int = 0
    private(set) var isStopped: Bool = false
    private(set) var rooms: [Int: LiveRoom] = [:]

    private let lane: DatabaseLane
    private let isShared: Bool
    private let log: ServerLog
    private let timer: LoopTimer = LoopTimer()
    private var revision: Int?
    /// The last message of each of `rooms`, in a form that the lane can be given without a copy.
    private var held: [Int: Int] = [:]
    private var roomLimit: Int = Replica.maximumRooms
    private var sessions: [String: SessionRecord] = [:]
    private var sessionsByChatter: [Int: [String]] = [:]

    private var isBehind: Bool = true
    private var isUpdating: Bool = false
    private var hasFailed: Bool = false
    private var waiters: [Promise<Void>] = []
    private var wantedRooms: [Int: [Promise<LiveRoom?>]] = [:]

    init(lane: DatabaseLane, isShared: Bool, log: ServerLog) {
        (self.lane, self.isShared, self.log) = (lane, isShared, log)
        timer.handler = { [weak self] in self?.sweep() }
        timer.schedule(at: Uptime.now.after(Limits.heartbeatInterval))
    }

    func stop() {
        isStopped = true
        timer.cancel()
    }

    /// Says that the database may have changed.
    func noteChange() {
        isBehind = true
        startUpdating()
    }

    /// Whether it holds every acknowledged change. With other servers about, only the database knows that.
    var isCurrent: Bool { !(isShared || isBehind || isUpdating || hasFailed) }

    /// All who wait share one query.
    func catchUp() async throws {
        guard !isCurrent else { return }
        let promise: Promise<Void> = Promise()
        waiters.append(promise)
        noteChange()
        try await promise.valueIgnoringCancellation()
    }

    /// The room, if it is in memory.
    func heldRoom(_ id: Int) -> LiveRoom? {
        let room: LiveRoom? = rooms[id]
        room?.wasUsed = true
        return room
    }

    /// The session, if it is in memory and has not expired.
    func heldSession(tokenHash: String) -> SessionRecord? {
        sessions[tokenHash].flatMap { $0.expiry > .now ? $0 : nil }
    }

    /// Throws a 404 if there is none.
    func room(_ id: Int) async throws -> LiveRoom {
        if let room = heldRoom(id) { return room }
        let promise: Promise<LiveRoom?> = Promise()
        wantedRooms[id, default: []].append(promise)
        noteChange()
        guard let room = try await promise.valueIgnoringCancellation() else { throw Problem.noSuchRoom }
        return room
    }

    /// Nil if there is none, or it has expired.
    func session(tokenHash: String) async throws -> SessionRecord? {
        var session: SessionRecord? = sessions[tokenHash]
        if session == nil {
            let countBefore: Int = signOutCount
            session = try await lane.run { try $0.session(tokenHash: tokenHash) }
            if let session, signOutCount == countBefore { remember(session) }
        }
        return session.flatMap { $0.expiry > .now ? $0 : nil }
    }

    private func remember(_ session: SessionRecord) {
        if sessions.count >= Self.maximumSessions { (sessions, sessionsByChatter) = ([:], [:]) }
        guard sessions.updateValue(session, forKey: session.tokenHash) == nil else { return }
        sessionsByChatter[session.chatter.id, default: []].append(session.tokenHash)
    }

    private func startUpdating() {
        guard !isUpdating else { return }
        isUpdating = true
        Task {
            while isBehind { await update() }
            isUpdating = false
        }
    }

    private func update() async {
        let (waiting, wanted): ([Promise<Void>], [Int: [Promise<LiveRoom?>]]) = (waiters, wantedRooms)
        (waiters, wantedRooms, isBehind) = ([], [:], false)
        var outcome: Result<Void, any Error> = .success(())
        do {
            while true {
                let missing: [Int] = wanted.keys.filter { rooms[$0] == nil }
                let update: ReplicaUpdate = try await lane.run { [revision, held] in
                    try ReplicaUpdate(from: $0, after: revision, held: held, wanted: missing)
                }
                if apply(update) { break }
            }
            if hasFailed { log.note("The database answers again") }
            hasFailed = false
        } catch {
            if !hasFailed, !isStopped { log.note("\(error)") }
            (hasFailed, outcome) = (true, .failure(error))
        }
        for waiter in waiting { waiter.settle(outcome) }
        for (id, promises) in wanted {
            for promise in promises { promise.settle(outcome.map { rooms[id] }) }
        }
        if rooms.count > roomLimit {
            for room in rooms.values where !room.hasListeners && wanted[room.id] == nil { forget(room.id) }
            roomLimit = rooms.count + Self.maximumRooms
        }
    }

    /// Returns whether the replica is now current.
    private func apply(_ update: ReplicaUpdate) -> Bool {
        defer { revision = update.revision }
        if let revision, update.revision < revision {
            log.note("The database has gone back to an earlier state; every stream is ended")
            for id in rooms.keys { forget(id) }
            (sessions, sessionsByChatter) = ([:], [:])
            signOutCount += 1
            rewindCount += 1
            return false
        }
        for (chatter, remaining) in update.signOuts {
            signOutCount += 1
            for tokenHash in sessionsByChatter.removeValue(forKey: chatter) ?? [] { sessions[tokenHash] = nil }
            for room in rooms.values where room.isListening(chatter) {
                // Nothing tells one stream that came with a password from another, so they all end.
                room.dismiss(chatter) { $0.session.map { !remaining.contains($0.tokenHash) } ?? true }
            }
        }
        for id in update.deletedRooms { forget(id) }
        for (id, messages) in update.newMessages {
            rooms[id]?.append(messages)
            held[id] = rooms[id]?.lastMessage
        }
        for (id, loaded) in update.loadedRooms {
            (rooms[id], held[id]) = (LiveRoom(id: id, loaded), loaded.lastMessage)
        }
        return update.isComplete
    }

    private func forget(_ room: Int) {
        rooms.removeValue(forKey: room)?.retire()
        held[room] = nil
    }

    /// Keeps quiet streams alive, ends those whose session has expired, and forgets rooms that nobody uses.
    private func sweep() {
        let now: WallTime = .now
        for room in rooms.values {
            room.dismiss { $0.session.map { $0.expiry <= now } ?? false }
            room.broadcast(Self.heartbeat)
            // An update under way may have counted on the room.
            if !room.hasListeners, !room.wasUsed, !isUpdating { forget(room.id) }
            room.wasUsed = false
        }
        if hasFailed { noteChange() }
        timer.schedule(at: Uptime.now.after(Limits.heartbeatInterval))
    }
}
