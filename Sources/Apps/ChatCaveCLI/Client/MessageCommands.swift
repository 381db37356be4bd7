import ChatCaveKit
import Ferry
import FerryCommandLine

extension Command {
    static var send: Command {
        Command(
            name: "send", summary: "Send one message", operands: ["ROOM", "[TEXT...]"],
            details: [
                """
                Without TEXT, or with '-', the message is all of standard input. It exits with 0 only once the server \
                has stored the message. Retries never store it twice. You must have joined the room.
                """, "With @NAME for ROOM, it is a direct message.",
            ],
            examples: [
                "chatcave send builds 'Deployed 1.4'", "git log -1 | chatcave send builds", "chatcave send @bob Hello",
            ],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0], mayCreateDirect: true)
            let words = Array(arguments.operands.dropFirst())
            let text: String = words.isEmpty || words == ["-"] ? try await pipedText() : words.joined(separator: " ")
            let message: Message = try await client.service.post(text, to: room.id)
            if arguments[.json] { try Output.standard.writeLine(jsonLine(message)) }
        }
    }

    static var unsend: Command {
        Command(
            name: "unsend", summary: "Delete a message of yours, for everyone", operands: ["ROOM", "ID"],
            details: [
                "'chatcave messages --ids' and 'chatcave search' print ids. Administrators may delete any message."
            ],
            examples: ["chatcave unsend general 42"], flagGroups: [Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            let message: Message = try await client.service.message(arguments.operands[1], in: room.id)
            try await client.service.deleteMessage(message, in: room.id)
            try Output.standard.writeLine("Deleted message \(message.id.terminalSafe)")
        }
    }

    static var read: Command {
        Command(
            name: "read", summary: "Mark a room as read", operands: ["ROOM", "[ID]"],
            details: ["With ID, the messages after that one stay unread."], examples: ["chatcave read general"],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            var room: Chatroom = try await client.room(arguments.operands[0])
            let last: Message? =
                try await arguments.operands.count > 1
                ? client.service.message(arguments.operands[1], in: room.id)
                : client.service.history(of: room.id, limit: 1).messages.last
            if let last { room = try await client.service.markRead(room.id, through: last) }
            try Listing(arguments).print(room, as: "\(room.title.quoted) has \(room.unreadSummary ?? "nothing unread")")
        }
    }

    static var search: Command {
        let roomFlag = Flag("room", value: .text("ROOM"), help: "Search only this room")
        let limit = Flag("limit", "n", value: .text("N"), help: "Stop after N messages (default 20)")
        return Command(
            name: "search", summary: "Find the messages in your rooms that have all these words", operands: ["WORD..."],
            details: ["The newest comes first."], examples: ["chatcave search deploy failed --room builds"],
            flagGroups: [FlagGroup("Searching", [roomFlag, limit]), Listing.flags, Client.flags]
        ) { arguments in
            var remaining: Int = try arguments.integer(limit, in: 1...Int.max) ?? 20
            let client = try await Client(arguments)
            var room: Chatroom.ID?
            if let typed = arguments.value(roomFlag) { room = try await client.room(typed).id }
            let style = MessageStyle(own: try await client.service.account(), showsIDs: true)
            let titles = RoomTitles(service: client.service)
            var cursor: String?
            repeat {
                let page: SearchPage = try await client.service.search(
                    arguments.operands.joined(separator: " "), in: room, limit: min(remaining, 100), cursor: cursor)
                for found in page.results.prefix(remaining) {
                    let title: String = await titles.title(of: found.roomID)
                    try Listing(arguments).print(found, as: style.text(of: found.message, in: title))
                    remaining -= 1
                }
                cursor = page.nextCursor == cursor ? nil : page.nextCursor
            } while cursor != nil && remaining > 0
        }
    }
}
