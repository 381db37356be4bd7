import FerryServer
import FerrySockets
import FoundationEssentials

/// A batch of writes to open streams. It is collected under the replica's lock, and sent after the lock is released.
struct Delivery: Sendable {
    private enum Step {
        case push(Data, Listeners, chatters: ArraySlice<Int>?)
        case end(any ResponseWriter)
    }

    /// A burst goes out in writes of about this size, since a listener's backlog is checked only between writes.
    static let bytesPerWrite: Int = 32 << 10

    private var steps: [Step] = []

    /// - Parameter chatters: The chatters whose listeners receive the events, or nil for all.
    mutating func push(_ events: Data, to listeners: Listeners, only chatters: ArraySlice<Int>? = nil) {
        if !events.isEmpty, !listeners.isEmpty { steps.append(.push(events, listeners, chatters: chatters)) }
    }

    mutating func end(_ writer: any ResponseWriter) { steps.append(.end(writer)) }

    func send() async {
        if !steps.isEmpty { await write() }
    }

    /// The sockets belong to the event loop. A writer that fails or falls behind drops its client.
    @LoopActor private func write() {
        for step in steps {
            switch step {
            case .push(let events, let listeners, chatters: nil):
                for streams in listeners.byChatter.values {
                    for listener in streams.values { listener.writer.push(events) }
                }
            case .push(let events, let listeners, let chatters?):
                for streams in chatters.lazy.compactMap({ listeners.byChatter[$0] }) {
                    for listener in streams.values { listener.writer.push(events) }
                }
            case .end(let writer):
                writer.release()
            }
        }
    }
}
