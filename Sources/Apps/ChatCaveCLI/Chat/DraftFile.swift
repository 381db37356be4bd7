import FoundationEssentials

/// The file of what has been typed in chats and not yet sent. Its calls block.
struct DraftFile: StateFile {
    /// One account in one room. The names are included because a restored server reuses ids.
    struct Place: Codable, Equatable {
        let server: String
        let accountID: String
        let account: String
        let roomID: String
        let room: String
        let isPrivate: Bool
    }

    /// A message waiting to be sent. Its idempotency key makes the server store it once, however often it is sent and
    /// by whichever run.
    struct Unsent: Codable, Equatable {
        var key = UUID()
        let text: String
    }

    struct Entry: Codable, Equatable {
        let place: Place
        var draft: String = ""
        var unsent: [Unsent] = []
    }

    static let name: String = "drafts"
    static let currentVersion: Int = 1

    private var version: Int = DraftFile.currentVersion
    private var entries: [Entry] = []

    init() {}

    static func entry(for place: Place) throws -> Entry { try load().entry(for: place) }

    static func update(_ place: Place, _ change: (inout Entry) -> Void) throws {
        try update { file in
            var entry: Entry = file.entry(for: place)
            change(&entry)
            file.entries.removeAll { $0.place == place }
            if entry != Entry(place: place) { file.entries.append(entry) }
        }
    }

    private func entry(for place: Place) -> Entry { entries.first { $0.place == place } ?? Entry(place: place) }
}
