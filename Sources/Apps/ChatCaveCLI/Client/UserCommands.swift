import ChatCaveKit
import Ferry
import FerryCommandLine
import FoundationEssentials

extension Command {
    static var users: Command {
        Command(
            name: "users", summary: "List the accounts", examples: ["chatcave users"],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            for account in try await Client(arguments).service.accounts() {
                try Listing(arguments).print(
                    account, as: "\(account.isAdmin ? "admin" : "user ") \(account.name)".terminalSafe)
            }
        }
    }

    static var user: Command {
        Command(
            name: "user", summary: "Manage an account, as an administrator",
            examples: ["chatcave user reset bob", "chatcave user remove bob"],
            subcommands: [
                removeUser, resetUser, setRole("promote", summary: "Make an account an administrator", isAdmin: true),
                setRole("demote", summary: "Make an administrator an ordinary account", isAdmin: false),
            ])
    }

    static var invite: Command {
        let asAdmin = Flag("admin", help: "Make the new account an administrator")
        let lifetime = Flag(
            "expires-in", value: .text("SECONDS"), help: "How long it works (default: 7 days; at most 30)")
        return Command(
            name: "invite", summary: "Print an invitation, as an administrator",
            examples: ["chatcave invite", "chatcave invite --expires-in 3600 --json"],
            flagGroups: [FlagGroup("Invitation", [asAdmin, lifetime]), Listing.flags, Client.flags]
        ) { arguments in
            let seconds: Int? = try arguments.integer(lifetime, in: 1...30 * 86_400)
            let issued: IssuedCode = try await Client(arguments).service
                .invite(asAdmin: arguments[asAdmin], lifetime: seconds.map { .seconds($0) })
            try Listing(arguments).print(issued, as: issued.text(titled: "Invitation"))
        }
    }

    static var invites: Command {
        Command(
            name: "invites", summary: "List the unused invitations, as an administrator",
            examples: ["chatcave invites"],
            flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            for invitation in try await Client(arguments).service.invitations() {
                let role: String = invitation.isAdmin ? "admin" : "user "
                let line: String =
                    "\(invitation.id.prefix(12))  \(role)  until \(invitation.expires.localText("%F %R"))"
                try Listing(arguments).print(invitation, as: line.terminalSafe)
            }
        }
    }

    static var revoke: Command {
        Command(
            name: "revoke", summary: "Make an invitation stop working, as an administrator", operands: ["ID"],
            details: ["ID is what 'chatcave invites' prints."], examples: ["chatcave revoke 3f2a9c01b7de"],
            flagGroups: [Client.flags]
        ) { arguments in
            let service: ChatCaveService = try await Client(arguments).service
            let typed: String = arguments.operands[0]
            let matches: [ChatInvitation] = try await service.invitations().filter { $0.id.hasPrefix(typed) }
            // The message leaves out what was typed, which may be the code itself.
            guard !typed.isEmpty, matches.count == 1 else {
                throw Failure(
                    "That id matches no invitation, or more than one", advice: "See 'chatcave invites'",
                    status: .httpStatus)
            }
            try await service.revokeInvitation(matches[0].id)
            try Output.standard.writeLine("The invitation has been revoked")
        }
    }

    private static var removeUser: Command {
        Command(
            name: "remove", summary: "Remove an account for good; its messages stay", operands: ["NAME"],
            details: ["It asks first. In a script, it needs --yes."], examples: ["chatcave user remove bob"],
            flagGroups: [Prompt.confirmationFlags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let account: ChatAccount = try await client.account(named: arguments.operands[0])
            try await Prompt.confirm("Remove the account \(account.name.quoted) for good?", given: arguments)
            try await client.service.removeAccount(account.id)
            try Output.standard.writeLine("\(account.name.quoted) has been removed")
        }
    }

    private static var resetUser: Command {
        Command(
            name: "reset", summary: "Print a password reset code for an account", operands: ["NAME"],
            examples: ["chatcave user reset bob"], flagGroups: [Listing.flags, Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let account: ChatAccount = try await client.account(named: arguments.operands[0])
            let issued: IssuedCode = try await client.service.issuePasswordReset(for: account.id)
            try Listing(arguments).print(issued, as: issued.text(titled: "Reset code"))
        }
    }

    private static func setRole(_ name: String, summary: String, isAdmin: Bool) -> Command {
        Command(
            name: name, summary: summary, operands: ["NAME"], examples: ["chatcave user \(name) bob"],
            flagGroups: [Client.flags]
        ) { arguments in
            let client = try await Client(arguments)
            let account: ChatAccount = try await client.account(named: arguments.operands[0])
            try await client.service.setAdmin(isAdmin, for: account.id)
            try Output.standard.writeLine("\(account.name.quoted) is \(isAdmin ? "" : "not ")an administrator")
        }
    }
}

extension IssuedCode {
    fileprivate func text(titled title: String) -> String {
        """
        \(title): \(code.terminalSafe)
        Link: \(link.terminalSafe)
        It works once, until \(expires.localText("%F %R")).
        """
    }
}
