import ChatCaveKit
import Ferry
import FerryCommandLine

extension Chatroom {
    /// The name by which a command line refers to it.
    var title: String { isDirect ? "@" + name : name }

    /// Whether the server deletes the room when one more member leaves, since it could never be joined again.
    var endsWithItsMember: Bool { isPrivate && !isDirect && chatters.count == 1 }

    /// Such as "5 unread, 1 mention", or nil if nothing is unread.
    var unreadSummary: String? {
        guard unreadCount > 0 else { return nil }
        return "\(unreadCount) unread" + (mentionCount > 0 ? ", " + counted(mentionCount, "mention") : "")
    }

    /// Its line in a list of rooms, which is not yet safe for a terminal.
    func summary(for own: Chatter) -> String {
        let facts: [String?] = [
            isDirect ? "direct" : isPrivate ? "private" : nil, isDirect ? nil : counted(chatters.count, "member"),
            "id \(id)",
        ]
        return "\(hasMember(own.id) ? "*" : " ") \(title) (\(facts.compactMap { $0 }.joined(separator: ", ")))"
            + (unreadSummary.map { ": " + $0 } ?? "")
    }

    func hasMember(_ id: Chatter.ID) -> Bool { chatters.contains { $0.id == id } }

    /// The server accepts the removal of someone who is not a member, which would hide a mistyped name.
    func requireMember(_ account: ChatAccount) throws {
        guard !hasMember(account.id) else { return }
        throw ClientError("\(account.name.quoted) is not in \(title.quoted)", status: .httpStatus)
    }
}

/// A count with its noun, such as "1 member" or "2 members".
func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }
