import FerryJSON

struct MessageRecord: Sendable {
    enum Kind: String {
        case chat
        case join
        case leave
    }

    let room: Int
    /// Counts its room's messages from 1, without a gap.
    let id: Int
    let kind: Kind
    /// For a notice, the one who joined or left.
    let author: ChatterRecord
    var text: String
    let time: WallTime
    /// The ids of the members that it mentions.
    var mentioned: [Int] = []

    /// Empty text marks a deleted message, since a message cannot be posted without text.
    var isDeleted: Bool { text.isEmpty }

    var json: FerryJSONValue {
        let common: FerryJSONValue = [
            "id": .id(id), "type": .string(kind.rawValue), "text": .string(text), "author": .string(author.name),
            "timestamp": .string(time.description),
        ]
        return common.adding([
            "mentions": mentioned.isEmpty ? nil : .array(mentioned.map { .id($0) }), "deleted": isDeleted ? true : nil,
        ])
    }

    /// For an answer that has messages of several rooms.
    var jsonWithRoom: FerryJSONValue { json.adding(["room": .id(room)]) }
}
