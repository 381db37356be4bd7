import FerryPlatform

/// Identifies a message even across a restore, after which the server reuses ids but with different timestamps.
struct MessageMark: Equatable, Sendable {
    let id: Message.ID
    let timestamp: Date

    init(_ message: Message) {
        id = message.id
        timestamp = message.timestamp
    }

    /// The value of `ChatCave-Seen`.
    var fieldValue: String { "\(id) \(WireTime(timestamp).text)" }
}

extension Date {
    /// Compares whole milliseconds, since a time that an app has stored may have lost its last bits.
    func isLater(than other: Date) -> Bool { timeIntervalSince(other) > 0.0005 }
}
