import ChatCaveKit

/// The titles of rooms, each fetched when it is first needed.
actor RoomTitles {
    private static let capacity: Int = 10_000

    private let service: ChatCaveService
    private var known: [Chatroom.ID: String] = [:]

    init(service: ChatCaveService) { self.service = service }

    /// A room that cannot be fetched, such as one that was just deleted, is shown by its id.
    func title(of id: Chatroom.ID) async -> String {
        if let title = known[id] { return title }
        guard let room = try? await service.room(id) else { return "room \(id)" }
        if known.count >= Self.capacity { forget() }
        known[id] = room.title
        return room.title
    }

    /// After a restore, an id may belong to another room.
    func forget() { known = [:] }
}
