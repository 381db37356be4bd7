import ChatCaveKit
import FerryCommandLine
import FoundationEssentials

/// One run of a command that takes a password.
struct Entry {
    static let name = Flag("name", value: .text("NAME"), help: "The account's name, which is otherwise asked for")
    static let passwordFromInput = Flag(
        "password-stdin", help: "Take the password from the first line of standard input")
    static let keeping: String = """
        Later commands use this server. The password is kept, unencrypted, in a file that only you can read, until \
        'chatcave signout'.
        """

    let arguments: Arguments

    private var isPiped: Bool { arguments[Self.passwordFromInput] }
    private var mayAsk: Bool { !isPiped && Prompt.isPossible }

    func signIn() async throws {
        let client = try await Client(arguments, server: arguments.operands.first)
        let name: String = try await name()
        guard let password = try await isPiped ? pipedPassword() : Prompt.ask("Password: ", isSecret: true) else {
            throw Failure.usage("A password is needed")
        }
        try await finish(as: client.service.signIn(name: name, password: password), with: client)
    }

    func signUp() async throws {
        var given: CodeSource.Given = try CodeSource.invitation.read(from: arguments)
        if given.code == nil, mayAsk, try await needsInvitation(at: given.server) {
            try await CodeSource.invitation.ask(into: &given)
        }
        let client = try await Client(arguments, server: given.server)
        let name: String = try await name()
        let password: String = try await isPiped ? pipedPassword() : Prompt.newPassword("Password")
        let chatter: Chatter = try await advising(
            "Ask an administrator for an invitation, and see 'chatcave signup --help'"
        ) {
            try await client.service.signUp(name: name, password: password, invitation: given.code)
        }
        try await finish(as: chatter, with: client)
    }

    func reset() async throws {
        var given: CodeSource.Given = try CodeSource.reset.read(from: arguments)
        if given.code == nil, mayAsk { try await CodeSource.reset.ask(into: &given) }
        guard let code = given.code else {
            throw Failure.usage("A reset code is needed", advice: "Put it, or its link, in $CHATCAVE_RESET")
        }
        let client = try await Client(arguments, server: given.server)
        try requireInput()
        let password: String = try await isPiped ? pipedPassword() : Prompt.newPassword("New password")
        let chatter: Chatter = try await advising("Ask an administrator for a new one") {
            try await client.service.resetPassword(code: code, to: password)
        }
        try await finish(as: chatter, with: client)
    }

    func changePassword() async throws {
        let client = try await Client(arguments)
        try requireInput()
        // Do this first, so that any sign-in prompt comes before the prompts below.
        _ = try await client.service.account()
        let present: String
        let new: String
        if isPiped {
            let lines: [Substring] = try await pipedText().split(separator: "\n", omittingEmptySubsequences: false)
            guard lines.count == 2 else {
                throw Failure.usage("Standard input must have two lines: the current password, and the new one")
            }
            present = String(lines[0])
            new = String(lines[1])
        } else {
            guard let typed = try await Prompt.ask("Current password: ", isSecret: true) else {
                throw Failure.usage("A password is needed")
            }
            present = typed
            new = try await Prompt.newPassword("New password")
        }
        do {
            try await client.service.changePassword(from: present, to: new)
        } catch let error as ChatCaveError where error.code == .wrongPassword {
            throw Failure(error.message, advice: "Try again, or ask an administrator for a reset", status: .loginDenied)
        }
        try Output.standard.writeLine("The password has been changed")
    }

    /// Also true if no server is known, since an invitation link then supplies the server's address.
    private func needsInvitation(at server: String?) async throws -> Bool {
        if server == nil, try await !Client.knowsServer() { return true }
        do {
            return try await Client(arguments, server: server).service.serverInfo().needsInvitation
        } catch ChatCaveError.Code.notFound {
            // A server without this route has no invitations either.
            return false
        }
    }

    private func name() async throws -> String {
        guard !isPiped else { return try arguments.required(Self.name) }
        try requireInput(advice: "Use --name and --password-stdin")
        if let name = arguments.value(Self.name) { return name }
        guard let name = try await Prompt.ask("Name: ") else { throw Failure.usage("A name is needed") }
        return name
    }

    private func requireInput(advice: String = "Use --password-stdin") throws {
        guard isPiped || Prompt.isPossible else {
            throw Failure.usage("There is no terminal to ask on", advice: advice)
        }
    }

    private func pipedPassword() async throws -> String {
        let password: Substring = try await pipedText().prefix { $0 != "\n" }
        guard !password.isEmpty else { throw Failure.usage("The first line of standard input holds no password") }
        return String(password)
    }

    /// Runs `work`, and adds `advice` to the error if the server rejects the code.
    private func advising(_ advice: String, _ work: () async throws -> Chatter) async throws -> Chatter {
        do {
            return try await work()
        } catch let error as ChatCaveError where error.code == .notAllowed {
            throw Failure(error.message, advice: advice, status: .httpStatus)
        }
    }

    private func finish(as chatter: Chatter, with client: Client) async throws {
        try await client.server.save()
        try client.announce(chatter)
    }
}
