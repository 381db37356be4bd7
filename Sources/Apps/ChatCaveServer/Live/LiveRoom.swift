import FerryServer
import FerrySockets
import FoundationEssentials

/// A room that is in use on this server: who is in it, what was said last, and who is listening.
@LoopActor
final class LiveRoom {
    struct Listener {
        let writer: any ResponseWriter
        let caller: Caller
    }

    /// A burst goes out in writes of about this size, since a listener's backlog is checked only between writes.
    private static let bytesPerWrite: Int = 32 << 10

    let id: Int
    private(set) var members: Set<Int>
    private(set) var tail: MessageTail
    /// False once the replica has let go of it, after which it hears of no change.
    private(set) var isLive: Bool = true
    /// Whether a request has asked for it since the last sweep.
    var wasUsed: Bool = true

    /// By chatter, so that a leave or a sign-out costs no walk over the others.
    private var listeners: [Int: [ObjectIdentifier: Listener]] = [:]

    init(id: Int, _ loaded: ReplicaUpdate.LoadedRoom) {
        (self.id, members) = (id, loaded.members)
        tail = MessageTail(startingAt: loaded.lastMessage + 1 - loaded.latest.count)
        for message in loaded.latest { tail.append(message) }
    }

    var lastMessage: Int { tail.end - 1 }
    var hasListeners: Bool { !listeners.isEmpty }

    func isListening(_ chatter: Int) -> Bool { listeners[chatter] != nil }

    /// Holds the stream open for every message after `lastMessage`. `onEnd` is called when it is over.
    func add(_ listener: Listener, onEnd: @escaping @LoopActor @Sendable () -> Void) {
        let (chatter, key): (Int, ObjectIdentifier) = (listener.caller.chatter.id, ObjectIdentifier(listener.writer))
        listeners[chatter, default: [:]][key] = listener
        // The writer is kept until then, so that no other can have its key.
        listener.writer.hold { [self, writer = listener.writer] in
            remove(ObjectIdentifier(writer), of: chatter)
            onEnd()
        }
    }

    /// Takes in the next messages, and sends them to each listener. One who leaves hears up to that.
    func append(_ messages: [EncodedMessage]) {
        var events: Data = Data()
        for message in messages {
            if events.count >= Self.bytesPerWrite {
                broadcast(events)
                events = Data()
            }
            tail.append(message)
            if hasListeners { events.append(contentsOf: message.event.utf8) }
            if message.kind == .join { members.insert(message.author) }
            guard message.kind == .leave else { continue }
            members.remove(message.author)
            for (_, listener) in listeners.removeValue(forKey: message.author) ?? [:] {
                listener.writer.push(events)
                listener.writer.release()
            }
        }
        broadcast(events)
    }

    /// A writer that fails or falls behind drops its client, and says so in a later loop iteration.
    func broadcast(_ events: Data) {
        for streams in listeners.values {
            for listener in streams.values { listener.writer.push(events) }
        }
    }

    /// Ends the streams of `chatter`, or of anyone, whose caller `isOver`.
    func dismiss(_ chatter: Int? = nil, where isOver: (Caller) -> Bool) {
        for chatter in chatter.map({ [$0] }) ?? Array(listeners.keys) {
            for (key, listener) in listeners[chatter] ?? [:] where isOver(listener.caller) {
                remove(key, of: chatter)
                listener.writer.release()
            }
        }
    }

    func retire() {
        isLive = false
        dismiss { _ in true }
    }

    private func remove(_ key: ObjectIdentifier, of chatter: Int) {
        listeners[chatter]?[key] = nil
        if listeners[chatter]?.isEmpty == true { listeners[chatter] = nil }
    }
}
