/// A room, whose members read and post its messages.
public struct Chatroom: Sendable, Hashable, Codable, Identifiable {
    /// The server's identifier, which never changes.
    public var id: String
    /// The name that its creator gave it.
    public var name: String
    /// Its members.
    public var chatters: [Chatter]
    /// The id of the chatter who made it and may delete it, if the server says.
    public var creator: Chatter.ID?

    /// Makes a room from its parts.
    public init(id: String, name: String, chatters: [Chatter] = [], creator: Chatter.ID? = nil) {
        (self.id, self.name, self.chatters, self.creator) = (id, name, chatters, creator)
    }
}
