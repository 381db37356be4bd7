import ChatCaveKit
import Ferry
import FerryCommandLine

extension Command {
    static var rooms: Command {
        Command(
            name: "rooms", summary: "List the rooms, with their unread counts",
            details: ["A star marks those that you are in."], examples: ["chatcave rooms", "chatcave rooms --json"],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let service: ChatCaveService = try await Client(arguments).service
            let own: Chatter = try await service.account()
            for room in try await service.rooms() {
                try Listing(arguments).print(room, as: room.summary(for: own).terminalSafe)
            }
        }
    }

    static var create: Command {
        let isPrivate = Flag("private", help: "Let only its members see it, and add others with 'chatcave add'")
        return Command(
            name: "create", summary: "Make a room, and join it", operands: ["NAME"],
            examples: ["chatcave create general", "chatcave create hiring --private"],
            flagGroups: [FlagGroup("Room", [isPrivate]), Listing.flags, Client.flags]
        ) { arguments in
            let room: Chatroom = try await Client(arguments).service
                .createRoom(named: arguments.operands[0], isPrivate: arguments[isPrivate])
            try Listing(arguments).print(room, as: "Created \(room.name.quoted)")
        }
    }

    static var join: Command {
        Command(
            name: "join", summary: "Join a room", operands: ["ROOM"], examples: ["chatcave join general"],
            flagGroups: [Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            try await client.service.join(room.id)
            try Output.standard.writeLine("Joined \(room.title.quoted)")
        }
    }

    static var leave: Command {
        Command(
            name: "leave", summary: "Leave a room", operands: ["ROOM"],
            details: ["A private room is deleted when its last member leaves, so then it asks first."],
            examples: ["chatcave leave general"], flagGroups: [Prompt.confirmationFlags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            try await confirmLeaving(room, given: arguments)
            try await client.service.leave(room.id)
            try Output.standard.writeLine("Left \(room.title.quoted)")
        }
    }

    static var delete: Command {
        Command(
            name: "delete", summary: "Delete a room that you made, with its messages", operands: ["ROOM"],
            details: ["It asks first. In a script, it needs --yes."],
            examples: ["chatcave delete general", "chatcave delete builds --yes"],
            flagGroups: [Prompt.confirmationFlags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            try await Prompt.confirm(
                "Delete \(room.title.quoted) and all its messages, for everyone?", given: arguments)
            try await client.service.deleteRoom(room.id)
            try Output.standard.writeLine("Deleted \(room.title.quoted)")
        }
    }

    static var members: Command {
        Command(
            name: "members", summary: "List a room's members", operands: ["ROOM"],
            examples: ["chatcave members general"], flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            for chatter in try await client.service.chatters(in: client.room(arguments.operands[0]).id) {
                try Listing(arguments).print(chatter, as: chatter.name.terminalSafe)
            }
        }
    }

    static var add: Command {
        Command(
            name: "add", summary: "Add someone to a private room", operands: ["ROOM", "NAME"],
            details: ["Any member may do this. The new member can read all the earlier messages."],
            examples: ["chatcave add hiring bob"], flagGroups: [Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            let account: ChatAccount = try await client.account(named: arguments.operands[1])
            try await client.service.add(account.id, to: room.id)
            try Output.standard.writeLine("Added \(account.name.quoted) to \(room.title.quoted)")
        }
    }

    static var remove: Command {
        Command(
            name: "remove", summary: "Remove a member from a room", operands: ["ROOM", "NAME"],
            details: ["Only the room's creator and administrators may do this."],
            examples: ["chatcave remove hiring bob"],
            flagGroups: [Prompt.confirmationFlags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            let account: ChatAccount = try await client.account(named: arguments.operands[1])
            try room.requireMember(account)
            try await confirmLeaving(room, given: arguments)
            try await client.service.remove(account.id, from: room.id)
            try Output.standard.writeLine("\(account.name.quoted) is no longer in \(room.title.quoted)")
        }
    }

    private static func confirmLeaving(_ room: Chatroom, given arguments: Arguments) async throws {
        guard room.endsWithItsMember else { return }
        try await Prompt.confirm(
            "Leaving deletes \(room.title.quoted), as you are its last member. Leave?", given: arguments)
    }
}
