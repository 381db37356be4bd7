import FerrySQLite
import FoundationEssentials

/// Works out who receives each new event, for all the streams of `GET /events` at once.
///
/// It applies the same rule as `events(_:for:limit:)`: a chatter receives the messages posted since they joined, and
/// only while they are a member.
struct EventFanOut {
    /// Consecutive events that go to the same chatters.
    struct Broadcast: Sendable {
        var events: Data
        /// Nil is everyone.
        let chatters: ArraySlice<Int>?
    }

    /// A room's members in the order that they joined, so that the recipients of an event are a prefix of the list.
    private struct Members {
        var chatters: [Int] = []
        var firstEvents: [Int] = []
    }

    private let entries: [(event: EventRecord, message: MessageRecord?)]
    private var members: [Int: Members] = [:]

    /// Call it in the transaction that read the events.
    init(_ events: [EventRecord], in database: any SQLConnection) throws {
        entries = try database.withMessages(events)
        for room in Set(events.filter(\.isAboutMessage).map(\.room)) {
            var found = Members()
            try database.run("SELECT chatter, first_event FROM members WHERE room = $1 ORDER BY first_event", [room]) {
                found.chatters.append($0.number(0))
                found.firstEvents.append($0.number(1))
            }
            members[room] = found
        }
    }

    func broadcasts() -> [Broadcast] {
        var broadcasts: [Broadcast] = []
        for (event, message) in entries {
            let chatters: ArraySlice<Int>? = audience(of: event)
            let text = Data(ServerEvent.entry(event, message: message).utf8)
            if let last = broadcasts.indices.last, broadcasts[last].chatters == chatters,
                broadcasts[last].events.count < Delivery.bytesPerWrite
            {
                broadcasts[last].events.append(text)
            } else {
                broadcasts.append(Broadcast(events: text, chatters: chatters))
            }
        }
        return broadcasts
    }

    private func audience(of event: EventRecord) -> ArraySlice<Int>? {
        if let chatter = event.chatter { return [chatter] }
        guard event.kind != .room else { return nil }
        guard let members = members[event.room],
            let last = members.firstEvents.lastIndex(where: { $0 <= event.position.id })
        else { return [] }
        return members.chatters[...last]
    }
}
