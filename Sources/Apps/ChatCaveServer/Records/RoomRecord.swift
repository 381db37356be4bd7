import FerryJSON

/// A room as one chatter sees it.
struct RoomRecord: Sendable {
    /// How far a member has read.
    struct Progress: Sendable {
        let lastRead: Int
        /// The counts hold for the messages up to this one.
        let lastMessage: Int
        let unread: Int
        let mentions: Int
    }

    let id: Int
    /// For a direct room, the other chatter's name.
    let name: String
    let creator: Int
    let isPrivate: Bool
    let isDirect: Bool
    /// Nil unless the chatter is a member.
    let progress: Progress?
    var chatters: [ChatterRecord] = []

    var chattersJSON: FerryJSONValue { .array(chatters.map(\.json)) }

    var json: FerryJSONValue {
        let common: FerryJSONValue = [
            "id": .id(id), "name": .string(name), "creator": .id(creator), "chatters": chattersJSON,
            "private": .bool(isPrivate), "direct": .bool(isDirect), "unread": .count(progress?.unread ?? 0),
            "mentions": .count(progress?.mentions ?? 0),
        ]
        return common.adding([
            "last_read": progress.map { .id($0.lastRead) }, "last_message": progress.map { .id($0.lastMessage) },
        ])
    }
}

/// What decides who may do what with a room.
struct RoomHeader: Sendable {
    let creator: Int
    let isPrivate: Bool
    let isDirect: Bool
    var lastMessage: Int

    /// The error for a non-member who attempts something that only members may do.
    var refusalToOutsider: Problem { .outsider(ofPrivateRoom: isPrivate) }
}
