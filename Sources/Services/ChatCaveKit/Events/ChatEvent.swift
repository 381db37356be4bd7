import FerryPlatform

/// An event in one of the signed-in chatter's rooms, or a change in the state of the feed.
public struct ChatEvent: Sendable {
    /// The type of an event. A newer server may send kinds that are not named here.
    public struct Kind: RawRepresentable, Hashable, Sendable {
        /// The kind's name.
        public let rawValue: String

        /// Makes a kind from its name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// A message was added. The event has `roomID` and `message`.
        public static let message = Kind(rawValue: "message")
        /// A message was deleted. The event has `roomID`, and `message` without its text.
        public static let deleted = Kind(rawValue: "deleted")
        /// The chatter's read mark moved, perhaps on another device. The event has `roomID` and `lastReadID`.
        public static let read = Kind(rawValue: "read")
        /// The room `roomID` was created or deleted, or the chatter became or ceased to be a member. Fetch it again.
        public static let room = Kind(rawValue: "room")
        /// The feed has caught up with the server.
        public static let ready = Kind(rawValue: "ready")
        /// The server's database was restored from a backup, so ids may have been reused. Fetch everything again.
        public static let restored = Kind(rawValue: "restored")
        /// The server no longer has the events since the feed's position. Fetch everything again.
        ///
        /// Missed messages follow. The last ones that you received may come again, so skip those that you already have.
        public static let expired = Kind(rawValue: "expired")
        /// The connection's state has changed. The event has `connection`.
        public static let connection = Kind(rawValue: "connection")
    }

    /// A place in a server's events, which an app can store as its `rawValue` and resume from.
    public struct Position: RawRepresentable, Hashable, Sendable, Codable {
        /// The server's id of the event.
        let id: String
        /// The server time up to which messages have been delivered. Unlike the id, it stays valid after a restore.
        let time: Date?

        /// The position as text.
        public var rawValue: String { time.map { "\(id)@\(WireTime($0).text)" } ?? id }

        /// Reads a position's `rawValue`, or the id of a server-sent event. Nil if the text is neither.
        public init?(rawValue: String) {
            let parts: [Substring] = rawValue.split(separator: "@", maxSplits: 1, omittingEmptySubsequences: false)
            guard !parts[0].isEmpty, parts[0].utf8.allSatisfy({ (0x21...0x7E).contains($0) }) else { return nil }
            id = String(parts[0])
            time = parts.count == 2 ? WireTime(text: String(parts[1]))?.date : nil
            if parts.count == 2, time == nil { return nil }
        }

        init(id: String, time: Date?) {
            self.id = id
            self.time = time
        }
    }

    /// The kind.
    public var kind: Kind
    /// Where to resume once this event has been handled. Nil until the feed has reached the server.
    public var position: Position?
    /// The room that it is about, if any.
    public var roomID: Chatroom.ID?
    /// The message that was added or deleted.
    public var message: Message?
    /// Where the read mark now is.
    public var lastReadID: Message.ID?
    /// How events now arrive, or why they do not.
    public var connection: MessageFeed.Connection?

    /// Makes an event, as for a test or a preview.
    public init(kind: Kind, position: Position? = nil, roomID: Chatroom.ID? = nil, message: Message? = nil) {
        self.kind = kind
        self.position = position
        self.roomID = roomID
        self.message = message
    }
}
