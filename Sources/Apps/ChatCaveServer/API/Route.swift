import FerryCore

/// The resource that a request's path identifies.
enum Route {
    case users
    case user(Int)
    case administrator(Int)
    case reset(chatter: Int)
    case account
    case password
    case accountReset
    case invitations
    case invitation(id: String)
    case rooms
    case room(Int)
    case direct(chatter: Int)
    case members(room: Int)
    case member(room: Int, chatter: Int)
    case messages(room: Int)
    case message(room: Int, id: Int)
    case readMark(room: Int)
    case events(room: Int)
    case allEvents
    case search
    case device(token: String)
    case subscriptions
    case subscription(id: String)
    case server
    case health
    case description

    /// An id that is not a number becomes 0, which is never assigned, so it is rejected like any other unknown id.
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
            case (let room?, let part?) where part.spells("messages"):
                self = next().map { .message(room: room, id: $0.identifier ?? 0) } ?? .messages(room: room)
            case (let room?, let part?) where part.spells("read"): self = .readMark(room: room)
            case (let room?, let part?) where part.spells("events"): self = .events(room: room)
            case (let room?, let part?) where part.spells("chatters"):
                self = next().map { .member(room: room, chatter: $0.identifier ?? 0) } ?? .members(room: room)
            default: return nil
            }
        } else {
            let second: UnsafeRawBufferPointer? = next()
            let id: Int = second?.identifier ?? 0
            switch (
                String(fieldBytes: first), second.map(String.init(fieldBytes:)), next().map(String.init(fieldBytes:))
            ) {
            case ("users", nil, nil): self = .users
            case ("users", _, nil): self = .user(id)
            case ("users", _, "admin"): self = .administrator(id)
            case ("users", _, "reset"): self = .reset(chatter: id)
            case ("account", nil, nil): self = .account
            case ("account", "password", nil): self = .password
            case ("account", "reset", nil): self = .accountReset
            case ("invites", let id, nil): self = id.map { .invitation(id: $0) } ?? .invitations
            case ("direct", _?, nil): self = .direct(chatter: id)
            case ("events", nil, nil): self = .allEvents
            case ("search", nil, nil): self = .search
            case ("devices", let token?, nil): self = .device(token: token)
            case ("subscriptions", let id, nil): self = id.map { .subscription(id: $0) } ?? .subscriptions
            case ("server", nil, nil): self = .server
            case ("healthz", nil, nil): self = .health
            case ("openapi.json", nil, nil): self = .description
            default: return nil
            }
        }
        guard rest.isEmpty else { return nil }
    }

    /// The allowed methods. HEAD is allowed wherever GET is.
    var methods: [FerryMethod] {
        switch self {
        case .account: [.get, .head, .put, .delete]
        case .users, .invitations, .rooms, .messages: [.get, .head, .post]
        case .room: [.get, .head, .delete]
        case .administrator, .member, .device: [.put, .delete]
        case .password, .accountReset, .direct, .readMark, .subscriptions: [.put]
        case .reset: [.post]
        case .user, .invitation, .message, .subscription: [.delete]
        case .members, .events, .allEvents, .search, .server, .health, .description: [.get, .head]
        }
    }
}

extension UnsafeRawBufferPointer {
    /// The number that these digits represent, or nil unless it is plain decimal without leading zeros.
    var identifier: Int? { count > 1 && self[0] == UInt8(ascii: "0") ? nil : decimalValue.map { Int($0) } }

    func spells(_ word: StaticString) -> Bool {
        guard count == word.utf8CodeUnitCount else { return false }
        for index in 0..<count where self[index] != word.utf8Start[index] { return false }
        return true
    }
}
