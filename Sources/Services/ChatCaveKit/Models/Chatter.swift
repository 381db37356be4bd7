/// Someone with an account on a server.
public struct Chatter: Sendable, Hashable, Codable, Identifiable {
    /// The server's identifier, which never changes.
    public var id: String
    /// The name to sign in with, which others see.
    public var name: String

    /// Makes a chatter from its parts.
    public init(id: String, name: String) {
        self.id = id
        self.name = name
    }
}
