import ChatCaveKit
import FerryCommandLine

extension Command {
    static var events: Command {
        Command(
            name: "events", summary: "Print the events of all your rooms, reconnecting if needed",
            details: [
                """
                It prints messages and deletions. With --json it prints every event, each with the position that \
                --since resumes from.
                """
            ],
            examples: ["chatcave events", "chatcave events --json"],
            flagGroups: [FlagGroup("Events", [Watching.since]), Listing.flags, Client.flags]
        ) { try await Watching(arguments: $0).run() }
    }
}

/// One run of `chatcave events`.
private struct Watching {
    private struct Line: Encodable {
        let event: String
        let position: String?
        let room: Chatroom.ID?
        let message: Message?
        let read: Message.ID?
    }

    static let since = Flag("since", value: .text("POSITION"), help: "Start after the event with this position")

    let arguments: Arguments

    func run() async throws {
        let start: ChatEvent.Position? = try arguments.value(
            Self.since, expecting: "a position that --json has printed", ChatEvent.Position.init(rawValue:))
        let service: ChatCaveService = try await Client(arguments).service
        let style = MessageStyle(own: try await service.account())
        let titles = RoomTitles(service: service)
        var reporter = ConnectionReporter()
        // This may run unattended, so it does not stop the account's push notifications.
        for try await event in service.events(since: start, isPresent: false) {
            if let connection = event.connection {
                reporter.report(connection)
                continue
            }
            if event.kind == .restored || event.kind == .expired {
                await titles.forget()
                Console.shared.warn(
                    event.kind == .restored
                        ? "the server was restored from a backup, and may have lost earlier messages"
                        : "the server no longer has the events since that position, so deletions may have been missed")
            }
            if arguments[.json] {
                let line = Line(
                    event: event.kind.rawValue, position: event.position?.rawValue, room: event.roomID,
                    message: event.message, read: event.lastReadID)
                try Output.standard.writeLine(jsonLine(line))
            } else if let message = event.message, let room = event.roomID {
                let title: String = await titles.title(of: room)
                try Output.standard.writeLine(style.text(of: message, in: title))
            }
            try Output.standard.flush()
        }
    }
}
