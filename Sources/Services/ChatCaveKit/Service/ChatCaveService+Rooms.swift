import Ferry
import FerryPlatform

extension ChatCaveService {
    /// Every public room, and the private ones that the signed-in chatter is in, with their unread counts.
    public func rooms() async throws -> [Chatroom] { try await channel.fetch(api.call(.get, "rooms")) }

    /// One room, with its members.
    public func room(_ id: Chatroom.ID) async throws -> Chatroom {
        try await channel.fetch(api.call(.get, "rooms/\(id)"))
    }

    /// Creates a public room and joins it. Automatic retries never create a duplicate.
    public func createRoom(named name: String) async throws -> Chatroom {
        try await createRoom(named: name, isPrivate: false)
    }

    /// Makes a room, and joins it. Only its members can see a private room, and only they add others to it.
    public func createRoom(named name: String, isPrivate: Bool) async throws -> Chatroom {
        struct Fields: Encodable {
            let name: String
            let `private`: Bool
        }
        let call: FerryRequest = try api.call(.post, "rooms", key: UUID()).sending(
            Fields(name: name, private: isPrivate))
        let room: Chatroom = try await channel.fetch(call)
        // A server that has no private rooms ignores the field, and the caller must not post secrets there.
        guard room.isPrivate || !isPrivate else {
            throw ChatCaveError(
                .unexpectedReply, "This server does not support private rooms, and created a public one instead",
                mayHaveTakenEffect: true)
        }
        return room
    }

    /// The room for direct messages with another chatter, which is made if the two have none yet.
    public func directRoom(with chatter: Chatter.ID) async throws -> Chatroom {
        try await channel.fetch(api.call(.put, "direct/\(chatter)"))
    }

    /// Deletes a room and its messages. Only its creator may call this, while still a member, or an administrator once
    /// the creator's account has been removed.
    public func deleteRoom(_ id: Chatroom.ID) async throws { try await channel.send(api.call(.delete, "rooms/\(id)")) }

    /// A room's members.
    public func chatters(in room: Chatroom.ID) async throws -> [Chatter] {
        try await channel.fetch(api.call(.get, "rooms/\(room)/chatters"))
    }

    /// Joins a room. Joining twice changes nothing.
    public func join(_ room: Chatroom.ID) async throws {
        try await changeMembership(of: room, by: .put)
    }

    /// Leaves a room. A private room is deleted when its last member leaves.
    public func leave(_ room: Chatroom.ID) async throws {
        try await changeMembership(of: room, by: .delete)
    }

    /// Adds a chatter to a private room. Any member may call this, and the new member can read all earlier messages.
    public func add(_ chatter: Chatter.ID, to room: Chatroom.ID) async throws {
        try await channel.send(api.call(.put, "rooms/\(room)/chatters/\(chatter)"))
    }

    /// Removes a member from a room. The room's creator and administrators may call this.
    public func remove(_ chatter: Chatter.ID, from room: Chatroom.ID) async throws {
        try await channel.send(api.call(.delete, "rooms/\(room)/chatters/\(chatter)"))
    }

    /// Marks a room as read up to and including a message, and returns the room with its new counts.
    ///
    /// The mark never moves back, so devices that read at different speeds do not undo each other's progress.
    ///
    /// - Throws: `restored` if a restore has removed the message.
    @discardableResult
    public func markRead(_ room: Chatroom.ID, through message: Message) async throws -> Chatroom {
        struct Fields: Encodable {
            enum CodingKeys: String, CodingKey {
                case id
                case onlyForward = "only_forward"
            }

            let id: String
            let onlyForward: Bool = true
        }
        return try await channel.fetch(
            api.call(.put, "rooms/\(room)/read", seen: MessageMark(message)).sending(Fields(id: message.id)))
    }

    private func changeMembership(of room: Chatroom.ID, by method: FerryMethod) async throws {
        let channel: Channel = channel
        let own: Chatter = try await channel.fetch(api.call(.get, "account"))
        try await channel.send(api.call(method, "rooms/\(room)/chatters/\(own.id)"))
    }
}
