import ChatCaveKit
import FerryCommandLine
import Glibc

extension Command {
    static var chat: Command {
        Command(
            name: "chat", summary: "Chat live in a room, joining it if need be", operands: ["ROOM"],
            details: [
                Chat.help.joined(separator: " "), "While the server is out of reach, what you send waits its turn.",
            ],
            examples: ["chatcave chat general"], flagGroups: [Client.flags]
        ) { arguments in
            let needsTerminal: Failure = .usage(
                "A chat needs a terminal", advice: "In a script, use 'chatcave send' and 'chatcave messages --follow'")
            guard Prompt.isPossible, Terminal(descriptor: STDOUT_FILENO) != nil else { throw needsTerminal }
            let client: Client = try await Client(arguments)
            let room: Chatroom = try await client.room(arguments.operands[0])
            let own: Chatter = try await client.service.account()
            if !room.chatters.contains(where: { $0.id == own.id }) { try await client.service.join(room.id) }
            let history: MessagePage = try await client.service.history(of: room.id, limit: 30)
            guard let screen = ChatScreen() else { throw needsTerminal }
            try await Chat(service: client.service, room: room, as: own, on: screen).run(after: history.messages)
        }
    }
}
