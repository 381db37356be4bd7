import ChatCaveKit

/// Decides where a chat starts, and where it pauses so that the first unread message does not scroll away.
///
/// It does no I/O. A room's ids count its messages from 1.
struct Backlog {
    /// How many of the newest messages a chat shows, even if they have been read.
    private static let context: Int = 30

    private var lastRead: Int
    /// The newest message when the chat began. Later ones are live, and are never paused for.
    private var end: Int
    private var unreadSummary: String?
    /// The rows that have been shown since the first unread message or the last pause. Nil before that message.
    private var rows: Int?

    /// The id that the chat starts after.
    var start: Message.ID { String(min(lastRead, max(0, end - Self.context))) }

    /// - Parameter newest: The room's newest message, for a server that keeps no read marks.
    init(of room: Chatroom, newest: Message?) {
        end = max(0, (room.lastMessageID ?? newest?.id).flatMap { Int($0) } ?? 0)
        unreadSummary = room.unreadSummary
        lastRead = unreadSummary == nil ? end : max(0, room.lastReadID.flatMap { Int($0) } ?? end)
    }

    /// The line that goes before the first unread message, if this is that one.
    mutating func heading(before message: Message, for own: Chatter) -> String? {
        guard let id = Int(message.id), id > lastRead, message.kind == .chat, !message.isDeleted,
            message.author != own.name, let summary = unreadSummary.take()
        else { return nil }
        rows = 1
        return "--- \(summary) ---"
    }

    /// Counts a message of `height` rows, and says whether to wait for the reader before showing it.
    mutating func pauses(before message: Message, height: Int, screenRows: Int) -> Bool {
        guard let shown = rows, let id = Int(message.id), id <= end else { return false }
        // Two rows are left for the prompt and the note above it.
        let isFull: Bool = shown > 1 && shown + height > screenRows - 2
        rows = isFull ? height + 1 : shown + height
        return isFull
    }

    /// Stops pausing, and returns the id to resume from so that only the newest messages are shown.
    mutating func skip(from shown: Message.ID?) -> Message.ID {
        let next: Int = max(shown.flatMap { Int($0) } ?? 0, end - Self.context)
        discard()
        return String(next)
    }

    /// Stops pausing, for example after a restore, when ids may have been reused.
    mutating func discard() {
        unreadSummary = nil
        rows = nil
    }
}
