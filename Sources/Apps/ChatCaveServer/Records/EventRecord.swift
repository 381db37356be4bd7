/// A place in the log of events, which a client of `GET /events` resumes from.
struct EventPosition: Equatable, Sendable, CustomStringConvertible {
    let id: Int
    /// Chosen at random by the transaction. A restored database reuses ids, but with different stamps.
    let stamp: Int

    static func newStamp() -> Int { .random(in: 1..<1 << 48) }

    var description: String { "\(id)-\(String(stamp, radix: 16))" }
}

extension EventPosition {
    init?(_ text: String) {
        let parts: [Substring] = text.split(separator: "-", omittingEmptySubsequences: false)
        guard parts.count == 2, let id = Int(parts[0]), let stamp = Int(parts[1], radix: 16) else { return nil }
        self.init(id: id, stamp: stamp)
        guard description == text else { return nil }
    }
}

/// An entry in the log of events.
struct EventRecord: Sendable {
    enum Kind: String {
        /// A message was added.
        case message
        /// A message's text was erased.
        case deleted
        /// A chatter's read mark moved.
        case read
        /// A room appeared or vanished, or a chatter entered or left it.
        case room
    }

    /// What `init(_:)` reads.
    static let columns: String = "id, stamp, kind, room, message, chatter"

    let position: EventPosition
    let kind: Kind
    let room: Int
    let message: Int
    /// The only recipient. If nil, a room event goes to everyone, and a message event to the room's members.
    let chatter: Int?

    var isAboutMessage: Bool { kind == .message || kind == .deleted }
}

extension EventRecord {
    init(_ row: any SQLRow) {
        self.init(
            position: EventPosition(id: row.number(0), stamp: row.number(1)),
            kind: Kind(rawValue: row.text(2)) ?? .room, room: row.number(3), message: row.number(4),
            chatter: row.optionalID(5))
    }
}
