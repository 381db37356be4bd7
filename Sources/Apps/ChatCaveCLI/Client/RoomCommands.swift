import ChatCaveKit
import Ferry
import FerryCommandLine

extension Command {
    static var rooms: Command {
        Command(
            name: "rooms", summary: "List the rooms", details: ["A star marks those that you are in."],
            examples: ["chatcave rooms", "chatcave rooms --json"], flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let service: ChatCaveService = try await Client(arguments).service
            let own: Chatter = try await service.account()
            for room in try await service.rooms() {
                let mark: String = room.chatters.contains { $0.id == own.id } ? "*" : " "
                let members: String = "\(room.chatters.count) member\(room.chatters.count == 1 ? "" : "s")"
                try Listing(arguments).print(room, as: "\(mark) \(room.name) (\(members), id \(room.id))".terminalSafe)
            }
        }
    }

    static var create: Command {
        Command(
            name: "create", summary: "Make a room, and join it", operands: ["NAME"],
            examples: ["chatcave create general"], flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let room: Chatroom = try await Client(arguments).service.createRoom(named: arguments.operands[0])
            try Listing(arguments).print(room, as: "Created \(room.name.quoted)")
        }
    }

    static var join: Command { change("join", summary: "Join a room", done: "Joined") { try await $0.join($1) } }

    static var leave: Command { change("leave", summary: "Leave a room", done: "Left") { try await $0.leave($1) } }

    static var delete: Command {
        change("delete", summary: "Delete a room that you made, with its messages", done: "Deleted") {
            try await $0.deleteRoom($1)
        }
    }

    static var members: Command {
        Command(
            name: "members", summary: "List a room's members", operands: ["ROOM"],
            examples: ["chatcave members general"], flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client: Client = try await Client(arguments)
            for chatter in try await client.service.chatters(in: client.room(arguments.operands[0]).id) {
                try Listing(arguments).print(chatter, as: chatter.name.terminalSafe)
            }
        }
    }

    private static func change(
        _ name: String, summary: String, done: String,
        _ work: @escaping @Sendable (ChatCaveService, Chatroom.ID) async throws -> Void
    ) -> Command {
        Command(
            name: name, summary: summary, operands: ["ROOM"], examples: ["chatcave \(name) general"],
            flagGroups: [Client.flags]
        ) { arguments in
            let client: Client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            try await work(client.service, room.id)
            try Output.standard.writeLine("\(done) \(room.name.quoted)")
        }
    }
}
