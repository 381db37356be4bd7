import FerryServer
import FoundationEssentials

/// What a replica holds: rooms, sessions and open streams. It decides what each change means, and does no I/O.
struct ReplicaContents: Sendable {
    /// Above these counts, entries that no listener needs are evicted.
    private static let maximumRooms: Int = 1024
    private static let maximumSessions: Int = 100_000

    private(set) var revision: Int
    private(set) var position: EventPosition
    /// Increases whenever the database reverts to an earlier state, after which ids may have been reused.
    private(set) var generation: Int = 0
    private(set) var rooms: [Int: LiveRoom] = [:]

    /// The id of the last message of each of `rooms`, in a dictionary that update requests share without copying.
    private var held: [Int: Int] = [:]
    private var roomLimit: Int = maximumRooms
    private var roomListeners: [Int: Listeners] = [:]
    /// The streams of `GET /events`.
    private var accountListeners = Listeners()
    private var sessions: [String: Caller] = [:]
    /// The revision of each chatter's latest sign-out, for those who have signed out since the server started.
    private var signOutRevisions: [Int: Int] = [:]

    init(revision: Int, position: EventPosition) {
        self.revision = revision
        self.position = position
    }

    /// Whether nothing that could revoke the caller's password or session has happened since it was checked. If false,
    /// the credential may still be valid, but must be checked again. Expiry is not tested here.
    func isFresh(_ caller: Caller) -> Bool {
        caller.generation == generation && signOutRevisions[caller.chatter.id] ?? 0 <= caller.signOutRevision
    }

    func session(tokenHash: String) -> Caller? { sessions[tokenHash].flatMap { isFresh($0) ? $0 : nil } }

    mutating func remember(_ caller: Caller, tokenHash: String) {
        if sessions.count >= Self.maximumSessions { sessions = [:] }
        sessions[tokenHash] = caller
    }

    /// Returns the room and marks it as used, so that the next sweep keeps it.
    mutating func useRoom(_ id: Int) -> LiveRoom? {
        guard let index = rooms.index(forKey: id) else { return nil }
        rooms.values[index].wasUsed = true
        return rooms.values[index]
    }

    /// Adds a listener who has had exactly the room's messages so far. Returns false for any other.
    mutating func add(_ listener: Listeners.Listener, to id: Int, after message: Int) -> Bool {
        guard let room = rooms[id], room.lastMessage == message, room.members.contains(listener.caller.chatter.id),
            isFresh(listener.caller)
        else { return false }
        roomListeners[id, default: Listeners()].add(listener)
        return true
    }

    /// Adds a listener to all rooms who has had exactly the events so far. Returns false for any other.
    mutating func add(_ listener: Listeners.Listener, after event: Int) -> Bool {
        guard position.id == event, isFresh(listener.caller) else { return false }
        accountListeners.add(listener)
        return true
    }

    /// - Parameter room: Nil for a listener to all rooms.
    mutating func remove(_ writer: any ResponseWriter, of chatter: Int, from room: Int?) {
        guard let room else { return accountListeners.remove(writer, of: chatter) }
        roomListeners[room]?.remove(writer, of: chatter)
    }

    func request(loading wanted: some Sequence<Int>) -> ReplicaUpdate.Request {
        ReplicaUpdate.Request(
            revision: revision, position: position, held: held, roomsToLoad: wanted.filter { rooms[$0] == nil },
            needsBroadcasts: !accountListeners.isEmpty)
    }

    /// Returns whether the contents are now current.
    mutating func apply(_ update: ReplicaUpdate, in delivery: inout Delivery) -> Bool {
        // The first listener came while the update was being read, and must not miss its events.
        guard update.broadcasts != nil || accountListeners.isEmpty else { return false }
        revision = update.revision
        position = update.position
        guard !update.hasDiverged else {
            forgetEverything(in: &delivery)
            return false
        }
        for (chatter, signOut) in update.signOuts {
            signOutRevisions[chatter] = signOut.revision
            dismiss(chatter, in: &delivery) { caller in
                // Streams authenticated by password cannot be told apart, so they all end.
                caller.signOutRevision < signOut.revision
                    && caller.sessionTokenHash.map(signOut.remaining.contains) != true
            }
        }
        for id in update.deletedRooms {
            roomListeners[id]?.dismiss(in: &delivery) { _ in true }
            forget(id)
        }
        for (id, messages) in update.newMessages {
            rooms[id]?.append(messages, telling: &roomListeners[id, default: Listeners()], in: &delivery)
            held[id] = rooms[id]?.lastMessage
        }
        for (id, messages) in update.deletedMessages {
            rooms[id]?.erase(messages, telling: roomListeners[id] ?? Listeners(), in: &delivery)
        }
        for (id, room) in update.loadedRooms {
            rooms[id] = room
            held[id] = room.lastMessage
        }
        for broadcast in update.broadcasts ?? [] {
            delivery.push(broadcast.events, to: accountListeners, only: broadcast.chatters)
        }
        return update.isComplete
    }

    /// Forgets the rooms without listeners if there are too many. Call it only between updates.
    mutating func trim(keeping wanted: some Sequence<Int>) {
        guard rooms.count > roomLimit else { return }
        for id in Set(rooms.keys).subtracting(wanted) where !hasListeners(id) { forget(id) }
        roomLimit = rooms.count + Self.maximumRooms
    }

    /// Keeps quiet streams alive, and ends those whose session has expired.
    mutating func heartbeat(at now: WallTime, in delivery: inout Delivery) {
        dismiss(nil, in: &delivery) { $0.hasExpired(at: now) }
        let comment = Data(ServerEvent.comment.utf8)
        for listeners in roomListeners.values { delivery.push(comment, to: listeners) }
        delivery.push(comment, to: accountListeners)
    }

    /// Evicts the rooms that have not been used since the last sweep. Call it only between updates.
    mutating func sweep() {
        for id in Array(rooms.keys) {
            if rooms[id]?.wasUsed == false, !hasListeners(id) { forget(id) }
            rooms[id]?.wasUsed = false
        }
    }

    private func hasListeners(_ room: Int) -> Bool { roomListeners[room]?.isEmpty == false }

    private mutating func dismiss(_ chatter: Int?, in delivery: inout Delivery, where isOver: (Caller) -> Bool) {
        for id in Array(roomListeners.keys) { roomListeners[id]?.dismiss(chatter, in: &delivery, where: isOver) }
        accountListeners.dismiss(chatter, in: &delivery, where: isOver)
    }

    private mutating func forget(_ room: Int) {
        roomListeners[room] = nil
        rooms[room] = nil
        held[room] = nil
    }

    private mutating func forgetEverything(in delivery: inout Delivery) {
        dismiss(nil, in: &delivery) { _ in true }
        let next: Int = generation + 1
        self = ReplicaContents(revision: revision, position: position)
        generation = next
    }
}
