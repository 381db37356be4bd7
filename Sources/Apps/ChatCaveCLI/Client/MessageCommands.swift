import ChatCaveKit
import FerryCommandLine
import Glibc

extension Command {
    static var send: Command {
        Command(
            name: "send", summary: "Send one message", operands: ["ROOM", "[TEXT...]"],
            details: [
                """
                Without TEXT, or with '-', the message is all of standard input. It exits with 0 only once the server \
                has stored the message, which happens once however often the network makes it try.
                """
            ],
            examples: ["chatcave send builds 'Deployed 1.4'", "git log -1 | chatcave send builds"],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client: Client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            let words: [String] = Array(arguments.operands.dropFirst())
            let text: String = words.isEmpty || words == ["-"] ? try await pipedText() : words.joined(separator: " ")
            let message: Message = try await client.service.post(text, to: room.id)
            if arguments[.json] { try Output.standard.writeLine(jsonLine(message)) }
        }
    }

    static var messages: Command {
        Command(
            name: "messages", summary: "Print a room's messages", operands: ["ROOM"],
            examples: ["chatcave messages general", "chatcave messages builds --last 0 --follow --json"],
            flagGroups: [
                FlagGroup("Messages", [Reading.last, Reading.since, Reading.follow]), Listing.flags, Client.flags,
            ]
        ) { try await Reading(arguments: $0).run() }
    }
}

/// One run of `chatcave messages`.
private struct Reading {
    static let last: Flag = Flag("last", "n", value: .text("N"), help: "Start with the newest N (default 50)")
    static let since: Flag = Flag("since", value: .text("ID"), help: "Start after this message, or 0 for the beginning")
    static let follow: Flag = Flag("follow", "f", help: "Go on printing new messages, through any outage")

    let arguments: Arguments
    let terminal: Terminal? = Terminal(descriptor: STDOUT_FILENO)

    func run() async throws {
        let count: Int? = try arguments.integer(Self.last)
        var lastID: Message.ID? = arguments.value(Self.since)
        guard count == nil || lastID == nil else { throw Failure.usage("--last and --since exclude each other") }
        let client: Client = try await Client(arguments)
        let room: Chatroom.ID = try await client.room(arguments.operands[0]).id
        if count != 0 {
            let messages: [Message] =
                try await lastID == nil
                ? newest(count ?? 50, in: room, from: client.service) : client.service.messages(in: room, since: lastID)
            for message in messages { try print(message) }
            lastID = messages.last?.id ?? lastID ?? Message.beginning
        }
        if arguments[Self.follow] { try await print(client.service.follow(room, since: lastID)) }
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

    private func print(_ feed: MessageFeed) async throws {
        var isOffline: Bool = false
        try Output.standard.flush()
        for try await update in feed.updates {
            switch update {
            case .message(let message):
                try print(message)
                try Output.standard.flush()
            case .connection(let connection):
                if let failure = connection.failure {
                    Console.shared.warn("offline, and trying again: \(failure)")
                } else if isOffline {
                    Console.shared.note("chatcave: back online")
                }
                isOffline = connection.state == .offline
            }
        }
    }

    private func print(_ message: Message) throws {
        try Listing(arguments).print(message, as: message.text(on: terminal))
    }
}
