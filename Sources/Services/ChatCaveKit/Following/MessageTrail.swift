import FerryPlatform

/// The latest messages that a feed has seen, which it uses to find its position again after a restore.
struct MessageTrail {
    private static let capacity: Int = 1024

    /// Oldest first.
    private var marks: [MessageMark] = []

    var last: MessageMark? { marks.last }

    mutating func append(_ mark: MessageMark) {
        if marks.count == 2 * Self.capacity { marks.removeFirst(Self.capacity) }
        marks.append(mark)
    }

    /// Whether the feed has already seen a message that the server now has.
    ///
    /// The answer is exact within the trail. For an earlier id, a timestamp later than the trail's first shows that the
    /// message was posted after the restore.
    func includes(_ message: Message) -> Bool {
        guard let first = marks.first else { return false }
        guard message.id == first.id || message.comes(after: first.id) else {
            return !message.timestamp.isLater(than: first.timestamp)
        }
        guard let mark = marks.last(where: { $0.id == message.id }) else { return false }
        return mark.fieldValue == MessageMark(message).fieldValue
    }

    /// Forgets the messages after this one.
    mutating func rewind(to message: Message) {
        marks = Array(marks.prefix { message.comes(after: $0.id) })
        marks.append(MessageMark(message))
    }
}
