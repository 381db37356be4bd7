import FerryJSON

/// The text of each server-sent event. The JSON contains no line break, so one `data` line is enough.
enum ServerEvent {
    /// Why a stream of all rooms cannot resume where its client asks.
    enum ResetReason: String {
        /// The database has gone back to an earlier state, so ids may now mean something else.
        case restored
        /// The log no longer reaches back that far.
        case expired
    }

    static let comment: String = ":\n\n"

    /// A new message, on the stream of its room.
    static func message(_ message: EncodedMessage) -> String { "id: \(message.id)\ndata: \(message.json)\n\n" }

    /// A deletion, on the stream of its room. It has no id, so that the stream still resumes after the newest message.
    static func deletion(of message: EncodedMessage) -> String { "event: deleted\ndata: \(message.json)\n\n" }

    /// An entry of the log, on a stream of all rooms.
    static func entry(_ event: EventRecord, message: MessageRecord?) -> String {
        let subject: FerryJSONValue = ["room": .id(event.room)]
        let data: FerryJSONValue =
            message?.jsonWithRoom ?? subject.adding(["id": event.kind == .read ? .id(event.message) : nil])
        let name: String = event.kind == .message ? "" : "event: \(event.kind.rawValue)\n"
        return "\(name)id: \(event.position)\ndata: \(data.description)\n\n"
    }

    /// Tells the client that it has received everything up to `position`.
    static func ready(at position: EventPosition) -> String { "event: ready\nid: \(position)\ndata: {}\n\n" }

    /// Tells the client to discard its state, and that the stream continues from `position`.
    static func reset(_ reason: ResetReason, to position: EventPosition) -> String {
        "event: reset\nid: \(position)\ndata: {\"reason\":\"\(reason.rawValue)\"}\n\n"
    }
}
