/// A room, whose members read and post its messages, as the signed-in chatter sees it.
///
/// Equality includes the unread counts, so compare `id`s to tell whether two values are the same room.
public struct Chatroom: Sendable, Hashable, Identifiable {
    /// The server's identifier, which never changes.
    public var id: String
    /// The name that its creator gave it. A direct room has the other chatter's name.
    public var name: String
    /// Its members.
    public var chatters: [Chatter]
    /// The id of the chatter who created it and may delete it, if the server reports one.
    public var creatorID: Chatter.ID?
    /// Whether only its members can see it. Every direct room is private.
    public var isPrivate: Bool = false
    /// Whether it holds the direct messages of two chatters.
    public var isDirect: Bool = false
    /// How many chat messages others have posted after ``lastReadID``.
    public var unreadCount: Int = 0
    /// How many of the unread messages mention the signed-in chatter.
    public var mentionCount: Int = 0
    /// The last message that the signed-in chatter has read. Nil unless that chatter is a member.
    public var lastReadID: Message.ID?
    /// The newest message that the counts include. Nil unless the signed-in chatter is a member.
    public var lastMessageID: Message.ID?

    /// Makes a public room with nothing unread.
    public init(id: String, name: String, chatters: [Chatter] = [], creatorID: Chatter.ID? = nil) {
        self.id = id
        self.name = name
        self.chatters = chatters
        self.creatorID = creatorID
    }
}

extension Chatroom: Codable {
    private enum CodingKeys: String, CodingKey {
        case id, name, chatters
        case creatorID = "creator"
        case isPrivate = "private"
        case isDirect = "direct"
        case unreadCount = "unread"
        case mentionCount = "mentions"
        case lastReadID = "last_read"
        case lastMessageID = "last_message"
    }

    /// Reads the wire format, in which only the id, the name and the chatters are required.
    public init(from decoder: any Decoder) throws {
        let fields: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
        id = try fields.decode(String.self, forKey: .id)
        name = try fields.decode(String.self, forKey: .name)
        chatters = try fields.decode([Chatter].self, forKey: .chatters)
        creatorID = try fields.decodeIfPresent(String.self, forKey: .creatorID)
        isPrivate = try fields.decodeIfPresent(Bool.self, forKey: .isPrivate) ?? false
        isDirect = try fields.decodeIfPresent(Bool.self, forKey: .isDirect) ?? false
        unreadCount = try fields.decodeIfPresent(Int.self, forKey: .unreadCount) ?? 0
        mentionCount = try fields.decodeIfPresent(Int.self, forKey: .mentionCount) ?? 0
        lastReadID = try fields.decodeIfPresent(String.self, forKey: .lastReadID)
        lastMessageID = try fields.decodeIfPresent(String.self, forKey: .lastMessageID)
    }
}
