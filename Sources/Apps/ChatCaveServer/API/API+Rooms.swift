import FerryCore
import FerryJSON
import FerryServer

extension API {
    private nonisolated static let roomsPerRead: Int = 200

    func rooms() async throws -> ServerResponse {
        try await .array(from: 1) { [store] first in
            try await store.reader.run { database in
                let rooms: [RoomRecord] = try database.rooms(from: first, limit: Self.roomsPerRead)
                let next: Int? = rooms.count < Self.roomsPerRead ? nil : rooms.last.map { $0.id + 1 }
                return (rooms.map(\.json.description), next)
            }
        }
    }

    func createRoom(_ request: ServerRequest, by caller: Caller) async throws -> ServerResponse {
        let name: Name = try await Fields(of: request, model: "room").name()
        let key: String? = try request.idempotencyKey()
        let room: RoomRecord = try await store.write { try $0.createRoom(named: name, by: caller.chatter, key: key) }
        return .json(room.json, status: 201, headers: ["Location": "/rooms/\(room.id)"])
    }

    func deleteRoom(_ id: Int, by caller: Caller) async throws -> ServerResponse {
        try await store.write { try $0.deleteRoom(id, by: caller.chatter) }
        store.purgeDeletedRooms()
        return .json([:])
    }

    /// Joins or leaves.
    func move(_ chatter: Int, room id: Int, joins: Bool, by caller: Caller) async throws -> ServerResponse {
        guard chatter == caller.chatter.id else {
            throw try await store.reader.run { (database) -> Problem in
                if try database.lastMessageID(in: id) == nil { return .noSuchRoom }
                if try !database.hasChatter(chatter) { return Problem(404, "There is no such chatter") }
                return Problem(403, "Chatters join and leave only by themselves")
            }
        }
        let room: RoomRecord = try await store.write {
            joins ? try $0.join(id, as: caller.chatter) : try $0.leave(id, as: caller.chatter)
        }
        return .json(room.json, status: joins ? 201 : 200)
    }
}
