import FerryPlatform

/// What someone said in a room, or the notice that they joined or left it.
public struct Message: Sendable, Hashable, Identifiable {
    /// The type of a message. A newer server may send kinds that are not named here.
    public struct Kind: Sendable, Hashable, Codable, RawRepresentable {
        /// The kind's name on the wire.
        public let rawValue: String

        /// Makes a kind from its name on the wire.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The author said the text.
        public static let chat = Kind(rawValue: "chat")
        /// The author joined the room.
        public static let join = Kind(rawValue: "join")
        /// The author left the room.
        public static let leave = Kind(rawValue: "leave")
    }

    /// Pass this id as `since` to fetch or follow a room from its first message.
    public static let beginning: String = "0"

    /// The server's identifier: a decimal number that increases within a room.
    public var id: String
    /// The kind.
    public var kind: Kind
    /// What was said, exactly as it was posted. Treat it as text, never as markup.
    public var text: String
    /// The author's name.
    public var author: String
    /// When the server stored it, to the millisecond.
    public var timestamp: Date
    /// The ids of the members whom the text mentions with an `@`.
    public var mentionedIDs: [Chatter.ID] = []
    /// Whether it has been deleted, which leaves its text empty.
    public var isDeleted: Bool = false

    /// Makes a message from its parts.
    public init(id: String, kind: Kind, text: String, author: String, timestamp: Date) {
        self.id = id
        self.kind = kind
        self.text = text
        self.author = author
        self.timestamp = timestamp
    }
}

extension Message: Codable {
    private enum CodingKeys: String, CodingKey {
        case id, text, author, timestamp
        case kind = "type"
        case mentionedIDs = "mentions"
        case isDeleted = "deleted"
    }

    /// Reads the wire format, whatever the decoder's strategy for dates.
    public init(from decoder: any Decoder) throws {
        let fields: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
        let timestamp: Date = try fields.decode(WireTime.self, forKey: .timestamp).date
        self.init(
            id: try fields.decode(String.self, forKey: .id), kind: try fields.decode(Kind.self, forKey: .kind),
            text: try fields.decodeIfPresent(String.self, forKey: .text) ?? "",
            author: try fields.decode(String.self, forKey: .author), timestamp: timestamp)
        mentionedIDs = try fields.decodeIfPresent([String].self, forKey: .mentionedIDs) ?? []
        isDeleted = try fields.decodeIfPresent(Bool.self, forKey: .isDeleted) ?? false
    }

    /// Writes the wire format, whatever the encoder's strategy for dates.
    public func encode(to encoder: any Encoder) throws {
        var fields: KeyedEncodingContainer<CodingKeys> = encoder.container(keyedBy: CodingKeys.self)
        try fields.encode(id, forKey: .id)
        try fields.encode(kind, forKey: .kind)
        try fields.encode(text, forKey: .text)
        try fields.encode(author, forKey: .author)
        try fields.encode(WireTime(timestamp), forKey: .timestamp)
        if !mentionedIDs.isEmpty { try fields.encode(mentionedIDs, forKey: .mentionedIDs) }
        if isDeleted { try fields.encode(true, forKey: .isDeleted) }
    }
}
