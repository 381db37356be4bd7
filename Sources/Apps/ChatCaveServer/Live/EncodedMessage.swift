import FerryJSON

/// A message encoded as JSON once, and shared by all its readers.
struct EncodedMessage: Sendable {
    let id: Int
    let kind: MessageRecord.Kind
    let author: Int
    let time: WallTime
    let json: String

    init(_ message: MessageRecord) {
        id = message.id
        kind = message.kind
        author = message.author.id
        time = message.time
        json = message.json.description
    }
}
