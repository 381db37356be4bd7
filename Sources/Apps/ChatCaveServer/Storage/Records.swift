import FerryJSON

struct ChatterRecord: Sendable {
    let id: Int
    let name: String

    var json: FerryJSONValue { ["id": .string(String(id)), "name": .string(name)] }
}

struct RoomRecord: Sendable {
    let id: Int
    let name: String
    let creator: Int
    var chatters: [ChatterRecord] = []

    var chattersJSON: FerryJSONValue { .array(chatters.map(\.json)) }

    var json: FerryJSONValue {
        [
            "id": .string(String(id)), "name": .string(name), "creator": .string(String(creator)),
            "chatters": chattersJSON,
        ]
    }
}

struct MessageRecord: Sendable {
    enum Kind: String {
        case chat
        case join
        case leave
    }

    /// Counts its room's messages from 1, without a gap.
    let id: Int
    let kind: Kind
    let author: ChatterRecord
    let text: String
    let time: WallTime

    var json: FerryJSONValue {
        [
            "id": .string(String(id)), "type": .string(kind.rawValue), "text": .string(text),
            "author": .string(author.name), "timestamp": .string(time.description),
        ]
    }
}

struct SessionRecord: Sendable {
    /// The database never sees the token itself, so a copy of it signs nobody in.
    let tokenHash: String
    let chatter: ChatterRecord
    let expiry: WallTime
}
