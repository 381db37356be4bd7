import FoundationEssentials

/// A room that is in use on this server, with its members and latest messages.
struct LiveRoom: Sendable {
    let isPrivate: Bool
    private(set) var members: Set<Int>
    private(set) var tail: MessageTail
    /// Whether a request has asked for it since the last sweep.
    var wasUsed: Bool = true

    init(_ header: RoomHeader, members: [Int], latest: [MessageRecord]) {
        isPrivate = header.isPrivate
        self.members = Set(members)
        tail = MessageTail(startingAt: header.lastMessage + 1 - latest.count)
        for message in latest { tail.append(EncodedMessage(message)) }
    }

    var lastMessage: Int { tail.end - 1 }

    func requireMember(_ chatter: ChatterRecord) throws(Problem) {
        guard members.contains(chatter.id) else { throw .outsider(ofPrivateRoom: isPrivate) }
    }

    /// Appends new messages, and sends them to each listener. A member who leaves receives messages up to that point.
    mutating func append(_ messages: [EncodedMessage], telling listeners: inout Listeners, in delivery: inout Delivery)
    {
        var events = Data()
        for message in messages {
            tail.append(message)
            if !listeners.isEmpty { events.append(contentsOf: ServerEvent.message(message).utf8) }
            if events.count >= Delivery.bytesPerWrite || message.kind == .leave {
                delivery.push(exchange(&events, with: Data()), to: listeners)
            }
            if message.kind == .join { members.insert(message.author) }
            guard message.kind == .leave else { continue }
            members.remove(message.author)
            listeners.dismiss(message.author, in: &delivery) { _ in true }
        }
        delivery.push(events, to: listeners)
    }

    /// Applies deletions, and notifies each listener. A message not yet appended is skipped: it will arrive without
    /// text.
    mutating func erase(_ messages: [EncodedMessage], telling listeners: Listeners, in delivery: inout Delivery) {
        var events = Data()
        for message in messages where message.id <= lastMessage {
            tail.replace(message)
            events.append(contentsOf: ServerEvent.deletion(of: message).utf8)
        }
        delivery.push(events, to: listeners)
    }
}
