import ChatCaveKit
import FerryCommandLine
import FoundationEssentials
import Glibc

/// Formats messages as terminal-safe text. Continuation rows are indented, so that they cannot imitate a new message.
struct MessageStyle: Sendable {
    let own: Chatter
    var showsIDs: Bool = false
    var terminal: Terminal? = Terminal(descriptor: STDOUT_FILENO)

    private var columns: Int { terminal?.size.columns ?? .max }

    /// - Parameter room: The room's title, where messages of several rooms are mixed.
    func text(of message: Message, in room: String? = nil) -> String {
        let isToday: Bool = message.timestamp.localText("%F") == Date().localText("%F")
        let labels: [String?] = [
            message.timestamp.localText(isToday ? "%R" : "%F %R"), room.map { "[\($0)]" },
            showsIDs ? "#\(message.id)" : nil,
        ]
        let stamp: String = labels.compactMap { $0 }.joined(separator: " ").terminalSafe
        if let notice = Self.notice(for: message) { return note("\(stamp) * \(notice)") }
        let name: String = message.author.terminalSafe + ":"
        let mark: String = message.mentionedIDs.contains(own.id) ? "@ " : ""
        let body: String = TextLayout(columns: columns).rows(
            of: message.text, after: "\(stamp) \(mark)\(name) ".columns)
        let color: Terminal.Color = !mark.isEmpty ? .red : message.author == own.name ? .green : .cyan
        return "\(paint(stamp, .gray)) \(paint(mark + name, color)) \(body)"
    }

    /// Formats a notice from the program itself, which may quote names.
    func note(_ text: String) -> String {
        paint(TextLayout(columns: columns).rows(of: text.terminalSafe, after: 0), .gray)
    }

    private static func notice(for message: Message) -> String? {
        if message.isDeleted { return "a message from \(message.author) was deleted" }
        guard message.kind == .join || message.kind == .leave else { return nil }
        let plain: String = "\(message.author) \(message.kind == .join ? "joined" : "left")"
        // When one chatter adds or removes another, the server's text names both.
        return message.text.isEmpty || message.text.hasPrefix(plain) ? plain : message.text
    }

    private func paint(_ text: String, _ color: Terminal.Color) -> String { terminal?.paint(text, color) ?? text }
}
