import ChatCaveKit
import FerryCommandLine

/// Reports a feed's outages on standard error.
struct ConnectionReporter {
    private var isOffline: Bool = false

    mutating func report(_ connection: MessageFeed.Connection) {
        if let failure = connection.failure {
            Console.shared.warn("offline, and trying again: \(failure)")
        } else if isOffline {
            Console.shared.note("chatcave: back online")
        }
        if let kept = connection.lastKept { Self.reportRestore(keeping: kept.id) }
        isOffline = connection.state == .offline
    }

    static func reportRestore(keeping id: Message.ID) {
        Console.shared.warn("the server was restored from a backup, and lost the messages after id \(id)")
    }
}
