import FerryCore
import FerrySQLite

extension SQLConnection {
    /// The latest transaction's revision, and the end of the log.
    func clock() throws -> (revision: Int, position: EventPosition) {
        let sql: String = "SELECT revision, last_event, (SELECT stamp FROM events WHERE id = last_event) FROM clock"
        let rows: [(revision: Int, position: EventPosition)] = try query(sql) {
            ($0.number(0), EventPosition(id: $0.number(1), stamp: $0.number(2)))
        }
        guard let clock = rows.first else { throw FerryError.emptyClock }
        return clock
    }

    /// Why a reader cannot resume from `position`, or nil if it can.
    func resetReason(for position: EventPosition) throws -> ServerEvent.ResetReason? {
        if let stamp = try number("SELECT stamp FROM events WHERE id = $1", position.id) {
            return stamp == position.stamp ? nil : .restored
        }
        return try position.id < number("SELECT min(id) FROM events") ?? 0 ? .expired : .restored
    }

    /// The events with these ids.
    func events(_ ids: ClosedRange<Int>) throws -> [EventRecord] {
        let sql: String = "SELECT \(EventRecord.columns) FROM events WHERE id >= $1 AND id <= $2 ORDER BY id"
        return try query(sql, ids.lowerBound, ids.upperBound, row: EventRecord.init)
    }

    /// The first `limit` of these events that `chatter` receives. `EventFanOut` applies the same rule to many
    /// listeners.
    func events(_ ids: ClosedRange<Int>, for chatter: Int, limit: Int) throws -> [EventRecord] {
        let sql: String = """
            SELECT \(EventRecord.columns) FROM events WHERE id >= $1 AND id <= $2 AND (
                chatter = $3 OR (chatter = 0 AND (kind = 'room' OR id >= (
                    SELECT first_event FROM members WHERE members.room = events.room AND members.chatter = $3
                )))
            ) ORDER BY id LIMIT $4
            """
        return try query(sql, ids.lowerBound, ids.upperBound, chatter, limit, row: EventRecord.init)
    }

    /// Pairs each event with the current state of its message. Events whose message no longer exists are omitted.
    func withMessages(_ events: [EventRecord]) throws -> [(event: EventRecord, message: MessageRecord?)] {
        var added: [Int: [Int: MessageRecord]] = [:]
        // The new messages of a room have consecutive ids.
        for (room, events) in Dictionary(grouping: events.filter { $0.kind == .message }, by: \.room) {
            guard let first = events.first?.message, let last = events.last?.message, first <= last else { continue }
            for message in try existingMessages(first..<last + 1, in: room) {
                added[room, default: [:]][message.id] = message
            }
        }
        return try events.compactMap { event in
            guard event.isAboutMessage else { return (event, nil) }
            let message: MessageRecord? =
                try added[event.room]?[event.message] ?? message(event.message, in: event.room)
            return message.map { (event, $0) }
        }
    }
}

extension FerryError {
    static var emptyClock: FerryError {
        FerryError(.databaseFailed, "The database is damaged: its table \"clock\" is empty")
    }
}
