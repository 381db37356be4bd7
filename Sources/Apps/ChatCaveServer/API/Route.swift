import FerryCore

/// What a path names.
enum Route {
    case users
    case account
    case rooms
    case room(Int)
    case members(room: Int)
    case member(room: Int, chatter: Int)
    case messages(room: Int)
    case events(room: Int)
    case device(token: String)
    case health
    case description

    /// An id that is not a number becomes 0, which nothing has, so that it is refused as any unknown id is.
    init?(path: UnsafeRawBufferPointer) {
        var rest: UnsafeRawBufferPointer = path
        func next() -> UnsafeRawBufferPointer? {
            guard rest.count > 1, rest[0] == UInt8(ascii: "/") else { return nil }
            var end: Int = 1
            while end < rest.count, rest[end] != UInt8(ascii: "/") { end += 1 }
            defer { rest = rest.skipping(end) }
            return rest.head(end).skipping(1)
        }
        guard let first = next() else { return nil }
        if first.spells("rooms") {
            let room: Int? = next().map { $0.identifier ?? 0 }
            switch (room, next()) {
            case (nil, _): self = .rooms
            case (let room?, nil): self = .room(room)
            case (let room?, let part?) where part.spells("messages"): self = .messages(room: room)
            case (let room?, let part?) where part.spells("events"): self = .events(room: room)
            case (let room?, let part?) where part.spells("chatters"):
                self = next().map { .member(room: room, chatter: $0.identifier ?? 0) } ?? .members(room: room)
            default: return nil
            }
        } else if first.spells("devices"), let token = next() {
            self = .device(token: String(fieldBytes: token))
        } else {
            switch String(fieldBytes: first) {
            case "users": self = .users
            case "account": self = .account
            case "healthz": self = .health
            case "openapi.json": self = .description
            default: return nil
            }
        }
        guard rest.isEmpty else { return nil }
    }

    /// HEAD goes wherever GET does.
    var methods: [FerryMethod] {
        switch self {
        case .users: [.post]
        case .account: [.get, .head, .put, .delete]
        case .rooms, .messages: [.get, .head, .post]
        case .room: [.get, .head, .delete]
        case .member, .device: [.put, .delete]
        case .members, .events, .health, .description: [.get, .head]
        }
    }
}

extension UnsafeRawBufferPointer {
    /// The number that these digits spell, if they are how the server would write it.
    var identifier: Int? { count > 1 && self[0] == UInt8(ascii: "0") ? nil : decimalValue.map { Int($0) } }

    func spells(_ word: StaticString) -> Bool {
        guard count == word.utf8CodeUnitCount else { return false }
        for index in 0..<count where self[index] != word.utf8Start[index] { return false }
        return true
    }
}
