import FerryCore

/// The `ChatCave-Seen` header: the id and timestamp of the newest message that a client has from a room.
///
/// A database restored from a backup reuses the ids that it lost, but with different timestamps. If this message still
/// matches the client's copy, so do the room and all its earlier messages.
struct SeenMessage {
    let id: Int
    private let timestamp: Substring

    /// Nil if the request has no such field.
    init?(in headers: FerryHeaders) throws(Problem) {
        guard let field = headers["chatcave-seen"] else { return nil }
        let parts: [Substring] = field.split(separator: " ", omittingEmptySubsequences: false)
        guard parts.count == 2, let id = String(parts[0]).withBytes(\.identifier), id > 0,
            String(parts[1].map { $0.isASCII && $0.isNumber ? "0" : $0 }) == "0000-00-00T00:00:00.000Z"
        else {
            throw Problem(400, "ChatCave-Seen must be a message's id, a space, and its timestamp as the server gave it")
        }
        self.id = id
        timestamp = parts[1]
    }

    /// - Parameter time: The timestamp of the room's message with this id, or nil if there is no such message.
    func check(against time: WallTime?) throws(Problem) {
        guard time?.description[...] != timestamp else { return }
        throw Problem(412, "The server has been restored from a backup that lacks a message you have; reload your data")
    }
}
