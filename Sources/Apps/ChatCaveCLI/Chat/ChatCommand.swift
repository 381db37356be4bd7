import ChatCaveKit
import FerryCommandLine
import FoundationEssentials
import Glibc

extension Command {
    static var chat: Command {
        Command(
            name: "chat", summary: "Chat live in a room, joining it if need be", operands: ["ROOM"],
            details: [
                "It starts at the first unread message. With @NAME for ROOM, it is a chat with that person alone.",
                ChatInput.helpLines.joined(separator: " "),
                """
                While the server is out of reach, what you send is queued. A draft and unsent messages are kept \
                for the next chat in the same room.
                """,
            ],
            examples: ["chatcave chat general", "chatcave chat @bob"], flagGroups: [Client.flags],
            interruptionGrace: .seconds(5)
        ) { arguments in
            let needsTerminal: Failure = .usage(
                "A chat needs a terminal", advice: "In a script, use 'chatcave send' and 'chatcave messages --follow'")
            guard Prompt.isPossible, Terminal(descriptor: STDOUT_FILENO) != nil else { throw needsTerminal }
            let client = try await Client(arguments)
            var room: Chatroom = try await client.room(arguments.operands[0], mayCreateDirect: true)
            let own: Chatter = try await client.service.account()
            if !room.hasMember(own.id) {
                try await client.service.join(room.id)
                room = try await client.service.room(room.id)
            }
            let newest: Message? = try await client.service.history(of: room.id, limit: 1).messages.last
            let others: [Chatroom] = try await client.service.rooms().filter { [id = room.id] in $0.id != id }
            let address: String = client.server.url.absoluteString
            let drafts = try await DraftStore(
                for: DraftFile.Place(
                    server: address.hasSuffix("/") ? String(address.dropLast()) : address, accountID: own.id,
                    account: own.name, roomID: room.id, room: room.title, isPrivate: room.isPrivate))
            guard let screen = ChatScreen() else { throw needsTerminal }
            try await Chat(client: client, room: room, newest: newest, as: own, drafts: drafts, on: screen).run(
                beside: others)
        }
    }
}
