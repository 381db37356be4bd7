import FerryPlatform

// Each of these does what the async call of the same name does.
extension ChatCaveService {
    /// Makes an account and signs in to it.
    @discardableResult
    public func signUp(name: String, password: String, completion: @escaping Completion<Chatter>) -> CallID {
        start(completion) { try await self.signUp(name: name, password: password) }
    }

    /// Checks the password, and stores it for later calls.
    @discardableResult
    public func signIn(name: String, password: String, completion: @escaping Completion<Chatter>) -> CallID {
        start(completion) { try await self.signIn(name: name, password: password) }
    }

    /// Cancels the calls and feeds in progress, tells the server and forgets the password.
    @discardableResult
    public func signOut(completion: @escaping Completion<Void>) -> CallID {
        calls.start(completion) { try await self.signOut() }
    }

    /// Fetches who is signed in.
    @discardableResult
    public func account(completion: @escaping Completion<Chatter>) -> CallID {
        start(completion) { try await self.account() }
    }

    /// Fetches every room.
    @discardableResult
    public func rooms(completion: @escaping Completion<[Chatroom]>) -> CallID {
        start(completion) { try await self.rooms() }
    }

    /// Fetches one room.
    @discardableResult
    public func room(_ id: Chatroom.ID, completion: @escaping Completion<Chatroom>) -> CallID {
        start(completion) { try await self.room(id) }
    }

    /// Makes a room, and joins it.
    @discardableResult
    public func createRoom(named name: String, completion: @escaping Completion<Chatroom>) -> CallID {
        start(completion) { try await self.createRoom(named: name) }
    }

    /// Deletes a room and its messages.
    @discardableResult
    public func deleteRoom(_ id: Chatroom.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.deleteRoom(id) }
    }

    /// Fetches a room's members.
    @discardableResult
    public func chatters(in room: Chatroom.ID, completion: @escaping Completion<[Chatter]>) -> CallID {
        start(completion) { try await self.chatters(in: room) }
    }

    /// Joins a room.
    @discardableResult
    public func join(_ room: Chatroom.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.join(room) }
    }

    /// Leaves a room.
    @discardableResult
    public func leave(_ room: Chatroom.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.leave(room) }
    }

    /// Fetches all of a room's messages, or those after one.
    @discardableResult
    public func messages(in room: Chatroom.ID, since id: Message.ID? = nil, completion: @escaping Completion<[Message]>)
        -> CallID
    {
        start(completion) { try await self.messages(in: room, since: id) }
    }

    /// Fetches a room's newest messages, or the newest before one.
    @discardableResult
    public func history(
        of room: Chatroom.ID, before id: Message.ID? = nil, limit: Int = 50,
        completion: @escaping Completion<MessagePage>
    ) -> CallID {
        start(completion) { try await self.history(of: room, before: id, limit: limit) }
    }

    /// Posts a message to a room.
    @discardableResult
    public func post(
        _ text: String, to room: Chatroom.ID, key: UUID = UUID(), completion: @escaping Completion<Message>
    ) -> CallID {
        start(completion) { try await self.post(text, to: room, key: key) }
    }

    /// Follows a room, passing `onUpdate` one update at a time, until the call is cancelled or fails permanently.
    @discardableResult
    public func follow(
        _ room: Chatroom.ID, since id: Message.ID? = nil, onUpdate: @escaping @Sendable (MessageFeed.Update) -> Void,
        completion: @escaping Completion<Void>
    ) -> CallID {
        start(completion) { for try await update in self.follow(room, since: id).updates { onUpdate(update) } }
    }

    /// Makes a public or a private room, and joins it.
    @discardableResult
    public func createRoom(named name: String, isPrivate: Bool, completion: @escaping Completion<Chatroom>) -> CallID {
        start(completion) { try await self.createRoom(named: name, isPrivate: isPrivate) }
    }

    /// Fetches or makes the room for direct messages with another chatter.
    @discardableResult
    public func directRoom(with chatter: Chatter.ID, completion: @escaping Completion<Chatroom>) -> CallID {
        start(completion) { try await self.directRoom(with: chatter) }
    }

    /// Adds a chatter to a private room.
    @discardableResult
    public func add(_ chatter: Chatter.ID, to room: Chatroom.ID, completion: @escaping Completion<Void>) -> CallID {
        start(completion) { try await self.add(chatter, to: room) }
    }

    /// Removes a member from a room.
    @discardableResult
    public func remove(_ chatter: Chatter.ID, from room: Chatroom.ID, completion: @escaping Completion<Void>) -> CallID
    {
        start(completion) { try await self.remove(chatter, from: room) }
    }

    /// Marks a room as read up to and including a message.
    @discardableResult
    public func markRead(_ room: Chatroom.ID, through message: Message, completion: @escaping Completion<Chatroom>)
        -> CallID
    {
        start(completion) { try await self.markRead(room, through: message) }
    }

    /// Posts a message to a room, if the room still has the message `seen`.
    @discardableResult
    public func post(
        _ text: String, to room: Chatroom.ID, key: UUID = UUID(), after seen: Message?,
        completion: @escaping Completion<Message>
    ) -> CallID {
        start(completion) { try await self.post(text, to: room, key: key, after: seen) }
    }

    /// Fetches one message.
    @discardableResult
    public func message(_ id: Message.ID, in room: Chatroom.ID, completion: @escaping Completion<Message>) -> CallID {
        start(completion) { try await self.message(id, in: room) }
    }

    /// Erases a message's text for everyone.
    @discardableResult
    public func deleteMessage(_ message: Message, in room: Chatroom.ID, completion: @escaping Completion<Message>)
        -> CallID
    {
        start(completion) { try await self.deleteMessage(message, in: room) }
    }

    /// Finds the messages that have all the words of `text`.
    @discardableResult
    public func search(
        _ text: String, in room: Chatroom.ID? = nil, limit: Int = 50, cursor: String? = nil,
        completion: @escaping Completion<SearchPage>
    ) -> CallID {
        start(completion) { try await self.search(text, in: room, limit: limit, cursor: cursor) }
    }

    /// Follows a room after a message that the app already has, until the call is cancelled or fails permanently.
    @discardableResult
    public func follow(
        _ room: Chatroom.ID, after message: Message, onUpdate: @escaping @Sendable (MessageFeed.Update) -> Void,
        completion: @escaping Completion<Void>
    ) -> CallID {
        start(completion) { for try await update in self.follow(room, after: message).updates { onUpdate(update) } }
    }

    /// Follows all rooms, passing `onEvent` one event at a time, until the call is cancelled or fails permanently.
    @discardableResult
    public func events(
        since position: ChatEvent.Position? = nil, isPresent: Bool = true,
        onEvent: @escaping @Sendable (ChatEvent) -> Void, completion: @escaping Completion<Void>
    ) -> CallID {
        start(completion) {
            for try await event in self.events(since: position, isPresent: isPresent) { onEvent(event) }
        }
    }
}
