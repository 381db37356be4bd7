import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

extension Command {
    static var signUp: Command {
        Command(
            name: "signup", summary: "Make an account on a server", operands: ["[URL]"],
            details: [
                """
                If the server needs an invitation, it asks for the code or the link. Those may also come from \
                $CHATCAVE_INVITE or --invite, and the link may replace URL. Prefer the prompt or the variable, \
                since other local users can see a command's arguments.
                """, Entry.keeping,
            ],
            examples: [
                "chatcave signup http://127.0.0.1:3000",
                "chatcave signup https://chat.example.com --name bot --password-stdin < secret",
            ],
            flagGroups: [
                FlagGroup("Account", [Entry.name, Entry.passwordFromInput, CodeSource.invitation.flag]), Client.flags,
            ]
        ) { try await Entry(arguments: $0).signUp() }
    }

    static var signIn: Command {
        Command(
            name: "signin", summary: "Sign in to a server", operands: ["[URL]"], details: [Entry.keeping],
            examples: [
                "chatcave signin http://127.0.0.1:3000",
                "chatcave signin https://chat.example.com --name bot --password-stdin < secret",
            ],
            flagGroups: [FlagGroup("Account", [Entry.name, Entry.passwordFromInput]), Client.flags]
        ) { try await Entry(arguments: $0).signIn() }
    }

    static var reset: Command {
        Command(
            name: "reset", summary: "Set a new password with a reset code, and sign in", operands: ["[URL]"],
            details: [
                """
                It asks for the code or the link, which an administrator issues. Those may also come from \
                $CHATCAVE_RESET or --code, and the link may replace URL. Prefer the prompt or the variable, \
                since other local users can see a command's arguments.
                """, Entry.keeping,
            ],
            examples: ["chatcave reset", "chatcave reset https://chat.example.com"],
            flagGroups: [FlagGroup("Account", [Entry.passwordFromInput, CodeSource.reset.flag]), Client.flags]
        ) { try await Entry(arguments: $0).reset() }
    }

    static var password: Command {
        let fromInput: Flag = Entry.passwordFromInput.described(
            as: "Take the current and the new password from two lines of standard input")
        return Command(
            name: "password", summary: "Change your password", details: ["Your other sessions end."],
            examples: ["chatcave password"], flagGroups: [FlagGroup("Account", [fromInput]), Client.flags]
        ) { try await Entry(arguments: $0).changePassword() }
    }

    static var signOut: Command {
        Command(
            name: "signout", summary: "Sign out, and forget the password",
            details: ["It works even if the server is unreachable."], examples: ["chatcave signout"],
            flagGroups: [Client.flags]
        ) { arguments in
            let service: ChatCaveService = try await Client(arguments).service
            do {
                try await service.signOut()
            } catch let error as ChatCaveError where error.isTemporary {
                // The password is forgotten anyway, and this client has no session that the server could end.
                Console.shared.warn("the server was not told: \(error)")
            }
            try Output.standard.writeLine("Signed out")
        }
    }

    static var whoAmI: Command {
        Command(
            name: "whoami", summary: "Show who is signed in, and where", examples: ["chatcave whoami"],
            flagGroups: [Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            try client.announce(try await client.service.account())
        }
    }
}
