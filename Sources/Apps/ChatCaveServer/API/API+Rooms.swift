import FerryCore
import FerryJSON
import FerryServer

extension API {
    private static let roomsPerRead: Int = 200

    func rooms(seenBy caller: Caller) async throws -> ServerResponse {
        try await .array(from: 1) { [store] first in
            try await store.read { database in
                let rooms: [RoomRecord] = try database.rooms(
                    first ... .max, limit: Self.roomsPerRead, seenBy: caller.chatter.id)
                let next: Int? = rooms.count < Self.roomsPerRead ? nil : rooms.last.map { $0.id + 1 }
                return (rooms.map(\.json.description), next)
            }
        }
    }

    func room(_ id: Int, seenBy caller: Caller) async throws -> RoomRecord {
        try await store.read { try $0.room(id, seenBy: caller.chatter.id) }
    }

    func createRoom(_ request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let fields = try await Fields(of: request, model: "room")
        let name: Name = try fields.name()
        let isPrivate: Bool = try fields.flag("private")
        let key: String? = try request.idempotencyKey()
        return created(
            try await store.write(as: caller) {
                try $0.createRoom(named: name, isPrivate: isPrivate, by: caller.chatter, key: key)
            })
    }

    func directRoom(with chatter: Int, for caller: Caller) async throws -> ServerResponse {
        created(try await store.write(as: caller) { try $0.directRoom(with: chatter, for: caller.chatter) })
    }

    func deleteRoom(_ id: Int, by caller: Caller) async throws -> ServerResponse {
        try await store.write(as: caller) { try $0.deleteRoom(id, by: caller.chatter) }
        store.purgeDeletedRooms()
        return .json([:])
    }

    func add(_ chatter: Int, to id: Int, by caller: Caller) async throws -> ServerResponse {
        .json(try await store.write(as: caller) { try $0.add(chatter, to: id, by: caller.chatter) }.json, status: 201)
    }

    func remove(_ chatter: Int, from id: Int, by caller: Caller) async throws -> ServerResponse {
        let room: RoomRecord = try await store.write(as: caller) {
            try $0.remove(chatter, from: id, by: caller.chatter)
        }
        if room.isPrivate, room.chatters.isEmpty { store.purgeDeletedRooms() }
        return .json(room.json)
    }

    func markRead(_ request: ServerRequest, in id: Int, by caller: Caller) async throws -> ServerResponse {
        // Check membership first, since fixing the request would not help a non-member.
        _ = try await liveRoom(id, for: caller)
        let fields = try await Fields(of: request, model: "message")
        guard let message = try fields.string("id").withBytes(\.identifier) else { throw Problem.noSuchMessage }
        let onlyForward: Bool = try fields.flag("only_forward")
        let seen = try SeenMessage(in: request.headers)
        try await store.write(as: caller) { transaction in
            try transaction.check(seen, in: id, for: caller.chatter)
            try transaction.markRead(message, in: id, onlyForward: onlyForward, for: caller.chatter)
        }
        // Read the room outside the transaction. Every viewer marks every message as read, so listing the members
        // inside it would delay all posts.
        return .json(try await room(id, seenBy: caller).json)
    }

    private func created(_ room: RoomRecord) -> ServerResponse {
        .json(room.json, status: 201, headers: ["Location": "/rooms/\(room.id)"])
    }
}
