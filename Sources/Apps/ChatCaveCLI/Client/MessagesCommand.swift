import ChatCaveKit
import FerryCommandLine

extension Command {
    static var messages: Command {
        Command(
            name: "messages", summary: "Print a room's messages", operands: ["ROOM"],
            details: ["It marks nothing as read. 'chatcave read' does that."],
            examples: [
                "chatcave messages general --unread", "chatcave messages builds --last 0 --follow --json",
            ],
            flagGroups: [
                FlagGroup("Messages", [Reading.last, Reading.since, Reading.unread, Reading.follow, Reading.ids]),
                Listing.flags, Client.flags,
            ]
        ) { try await Reading(arguments: $0).run() }
    }
}

/// One run of `chatcave messages`.
private struct Reading {
    static let last = Flag("last", "n", value: .text("N"), help: "Start with the newest N (default 50)")
    static let since = Flag("since", value: .text("ID"), help: "Start after this message, or 0 for the beginning")
    static let unread = Flag("unread", help: "Start after the last message that you have read")
    static let follow = Flag("follow", "f", help: "Keep printing new messages, reconnecting if needed")
    static let ids = Flag("ids", help: "Print each message's id")

    let arguments: Arguments

    func run() async throws {
        let count: Int? = try arguments.integer(Self.last)
        guard [Self.last, Self.since, Self.unread].count(where: { arguments[$0] }) <= 1 else {
            throw Failure.usage("Use only one of --last, --since and --unread")
        }
        let client = try await Client(arguments)
        let service: ChatCaveService = client.service
        let room: Chatroom = try await client.room(arguments.operands[0])
        let style = MessageStyle(own: try await service.account(), showsIDs: arguments[Self.ids])
        var bookmarks = Bookmarks(in: room, of: client)
        var start: Message.ID? = arguments[Self.unread] ? room.lastReadID : nil
        if let id = arguments.value(Self.since) { start = try await bookmarks.start(after: id) }
        let messages: [Message] =
            try await start == nil
            ? newest(count ?? 50, in: room.id, from: service) : service.messages(in: room.id, since: start)
        for message in messages { try Listing(arguments).print(message, as: style.text(of: message)) }
        if let last = messages.last { await bookmarks.mark(last) }
        guard arguments[Self.follow] else { return }
        let feed: MessageFeed =
            messages.last.map { service.follow(room.id, after: $0) }
            ?? service.follow(room.id, since: count == 0 ? nil : start ?? Message.beginning)
        try await print(feed, in: style, marking: &bookmarks)
    }

    private func newest(_ count: Int, in room: Chatroom.ID, from service: ChatCaveService) async throws -> [Message] {
        var newestFirst: [Message] = []
        while newestFirst.count < count {
            let page: MessagePage = try await service.history(
                of: room, before: newestFirst.last?.id, limit: min(count - newestFirst.count, 500))
            newestFirst += page.messages.reversed()
            if !page.hasMore { break }
        }
        return newestFirst.prefix(count).reversed()
    }

    private func print(_ feed: MessageFeed, in style: MessageStyle, marking bookmarks: inout Bookmarks) async throws {
        var reporter = ConnectionReporter()
        try Output.standard.flush()
        for try await update in feed.updates {
            switch update {
            case .message(let message):
                try Listing(arguments).print(message, as: style.text(of: message))
                try Output.standard.flush()
                await bookmarks.mark(message)
            case .connection(let connection): reporter.report(connection)
            }
        }
    }
}
