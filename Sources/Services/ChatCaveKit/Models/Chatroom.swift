/// A room, whose members read and post its messages.
public struct Chatroom: Sendable, Hashable, Codable, Identifiable {
    private enum CodingKeys: String, CodingKey {
        case id, name, chatters
        case creatorID = "creator"
    }

    /// The server's identifier, which never changes.
    public var id: String
    /// The name that its creator gave it.
    public var name: String
    /// Its members.
    public var chatters: [Chatter]
    /// The id of the chatter who made it and may delete it, if the server says.
    public var creatorID: Chatter.ID?

    /// Makes a room from its parts.
    public init(id: String, name: String, chatters: [Chatter] = [], creatorID: Chatter.ID? = nil) {
        (self.id, self.name, self.chatters, self.creatorID) = (id, name, chatters, creatorID)
    }
}
