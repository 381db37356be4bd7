import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

extension Command {
    static var signUp: Command { entry(name: "signup", summary: "Make an account on a server", isNew: true) }

    static var signIn: Command { entry(name: "signin", summary: "Sign in to a server", isNew: false) }

    static var signOut: Command {
        Command(
            name: "signout", summary: "Sign out, and forget the password", examples: ["chatcave signout"],
            flagGroups: [Client.flags]
        ) { arguments in
            let service: ChatCaveService = try await Client(arguments).service
            do {
                try await service.signOut()
            } catch let error as ChatCaveError where error.isTemporary {
                // The password is forgotten all the same, and this client has no session that the server could end.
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
            let client: Client = try await Client(arguments)
            try client.announce(try await client.service.account())
        }
    }

    private static func entry(name: String, summary: String, isNew: Bool) -> Command {
        Command(
            name: name, summary: summary, operands: ["[URL]"],
            details: [
                """
                Later commands use this server. The password is kept, unencrypted, in a file that only you can read, \
                until 'chatcave signout'.
                """
            ],
            examples: [
                "chatcave \(name) http://127.0.0.1:3000",
                "chatcave \(name) https://chat.example.com --name bot --password-stdin < secret",
            ],
            flagGroups: [FlagGroup("Account", [Entry.name, Entry.passwordFromInput]), Client.flags]
        ) { try await Entry(arguments: $0, isNew: isNew).run() }
    }
}

/// One run of `signup` or `signin`.
private struct Entry {
    static let name: Flag = Flag("name", value: .text("NAME"), help: "The account's name, which is otherwise asked for")
    static let passwordFromInput: Flag = Flag(
        "password-stdin", help: "Take the password from the first line of standard input")

    let arguments: Arguments
    let isNew: Bool

    func run() async throws {
        let client: Client = try await Client(arguments, server: arguments.operands.first)
        let (name, password): (String, String) = try await arguments[Self.passwordFromInput] ? piped() : typed()
        let chatter: Chatter =
            try await isNew
            ? client.service.signUp(name: name, password: password)
            : client.service.signIn(name: name, password: password)
        try await client.server.save()
        try client.announce(chatter)
    }

    private func piped() async throws -> (name: String, password: String) {
        let name: String = try arguments.required(Self.name)
        let password: Substring = try await pipedText().prefix { $0 != "\n" }
        guard !password.isEmpty else { throw Failure.usage("The first line of standard input holds no password") }
        return (name, String(password))
    }

    private func typed() async throws -> (name: String, password: String) {
        guard Prompt.isPossible else {
            throw Failure.usage("There is no terminal to ask on", advice: "Use --name and --password-stdin")
        }
        var name: String? = arguments.value(Self.name)
        if name == nil { name = try await Prompt.ask("Name: ") }
        guard let name, let password = try await Prompt.ask("Password: ", isSecret: true) else {
            throw Failure.usage("A name and a password are needed")
        }
        if isNew, try await Prompt.ask("Password again: ", isSecret: true) != password {
            throw Failure.usage("The two passwords differ")
        }
        return (name, password)
    }
}

extension Client {
    fileprivate func announce(_ chatter: Chatter) throws {
        try Output.standard.writeLine("Signed in to \(server.url.absoluteString) as \(chatter.name)".terminalSafe)
    }
}
