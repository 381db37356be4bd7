import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials

/// Remembers the timestamp of the message at which each run of `chatcave messages` stopped.
///
/// A server that is restored from a backup reuses ids, so `--since ID` alone would skip the new messages up to that id.
/// The timestamp shows whether the id still refers to the message that was printed.
struct Bookmarks {
    private struct Mark: Codable, Equatable {
        let server: String
        let room: String
        let id: Message.ID
        let milliseconds: Int
    }

    private struct File: StateFile {
        static let name: String = "bookmarks"
        static let currentVersion: Int = 1

        var version: Int = File.currentVersion
        /// Oldest first.
        var marks: [Mark] = []
    }

    private static let capacity: Int = 1000

    private let client: Client
    private let room: Chatroom
    /// This run's bookmark, which advances with each message.
    private var latest: Mark?
    private var hasWarned: Bool = false

    init(in room: Chatroom, of client: Client) {
        self.client = client
        self.room = room
    }

    private var server: String { client.server.url.appending(path: "account").absoluteString }

    /// The id to resume after: `id` itself or, if a restore has lost that message, the newest one that survived.
    func start(after id: Message.ID) async throws -> Message.ID {
        let marks: [Mark] = try await BlockingPool.disk.runAbandonably { try File.load().marks }
        guard let mark = marks.last(where: { ($0.server, $0.room, $0.id) == (server, room.name, id) }) else {
            return id
        }
        var before: Message.ID?
        var kept: Message?
        repeat {
            let page: MessagePage = try await client.service.history(
                of: room.id, before: before, limit: before == nil ? 50 : 500)
            // Ids have no leading zeros, so a longer one is greater.
            kept = page.messages.last { ($0.id.count, $0.id) <= (id.count, id) && $0.milliseconds <= mark.milliseconds }
            before = page.hasMore ? page.messages.first?.id : nil
        } while kept == nil && before != nil
        let start: Message.ID = kept?.id ?? Message.beginning
        if start != id { ConnectionReporter.reportRestore(keeping: start) }
        return start
    }

    /// A folder that cannot be written to is reported once, and does not stop the listing.
    mutating func mark(_ message: Message) async {
        let previous: Mark? = latest
        let mark = Mark(server: server, room: room.name, id: message.id, milliseconds: message.milliseconds)
        latest = mark
        do {
            try await BlockingPool.disk.runAbandonably {
                try File.update { file in
                    file.marks = file.marks.filter { $0 != previous && $0 != mark }.suffix(Self.capacity - 1) + [mark]
                }
            }
        } catch {
            guard !hasWarned, !Task.isCancelled else { return }
            hasWarned = true
            Console.shared.warn("cannot save a bookmark, so a later --since will not detect a server restore: \(error)")
        }
    }
}

extension Message {
    fileprivate var milliseconds: Int { Int((timestamp.timeIntervalSince1970 * 1000).rounded()) }
}
