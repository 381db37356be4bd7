import ChatCaveServer
import Ferry
import FerryCommandLine
import FoundationEssentials

extension Command {
    static var admin: Command {
        Command(
            name: "admin", summary: "Manage a server's accounts and database, on its host",
            details: ["These commands open the database itself, and work whether or not a server is running."],
            examples: ["chatcave admin invite --admin", "chatcave admin backup copy.db"],
            subcommands: [
                Admin.invite, Admin.users, Admin.promote, Admin.demote, Admin.reset, Admin.remove, Admin.backup,
            ])
    }
}

extension Flag {
    static let database = Flag(
        "database", value: .text("PATH|URL"), help: "A SQLite file or a postgres:// URL (default: chatcave.db)")
}

extension Arguments {
    /// What `serve` and `admin` open.
    var database: String { value(.database) ?? "chatcave.db" }
}

/// The subcommands of `chatcave admin`.
private enum Admin {
    private static let asAdmin = Flag("admin", help: "Make the new account an administrator")
    private static let lifetime = Flag(
        "expires-in", value: .text("SECONDS"), help: "How long it works (default: 7 days; at most 30)")
    private static let url = Flag("url", value: .text("URL"), help: "The server's URL, to print a whole link")
    private static let byID = Flag("id", help: "Take ACCOUNT as an id, not as a name")

    static var invite: Command {
        Command(
            name: "invite", summary: "Print an invitation, which makes one account",
            details: ["With --database, a file that does not exist yet is made."],
            examples: ["chatcave admin invite --admin", "chatcave admin invite --url https://chat.example --json"],
            flagGroups: groups(asAdmin, lifetime, url)
        ) { arguments in
            let seconds: Int? = try arguments.integer(lifetime, in: Administration.invitationSeconds)
            let origin: String = try origin(in: arguments)
            let code: Administration.Code = try await open(arguments, mayCreate: arguments[.database])
                .invite(asAdmin: arguments[asAdmin], seconds: seconds, origin: origin)
            try print(code, as: "Invitation", for: arguments)
        }
    }

    static var users: Command {
        Command(
            name: "users", summary: "List the accounts, with their ids", examples: ["chatcave admin users"],
            flagGroups: groups()
        ) { arguments in
            for account in try await open(arguments).accounts() {
                let role: String = account.admin ? "admin" : "user"
                try Listing(arguments).print(account, as: "\(account.id)\t\(role)\t\(account.name.terminalSafe)")
            }
        }
    }

    static var promote: Command {
        change("promote", summary: "Make an account an administrator", done: "is an administrator") {
            try await $0.setAdmin(true, for: $1)
        }
    }

    static var demote: Command {
        change("demote", summary: "Make an administrator an ordinary account", done: "is not an administrator") {
            try await $0.setAdmin(false, for: $1)
        }
    }

    static var remove: Command {
        change("remove", summary: "Remove an account for good; its messages stay", done: "has been removed") {
            try await $0.remove($1)
        }
    }

    static var reset: Command {
        Command(
            name: "reset", summary: "Print a password reset code for an account", operands: ["ACCOUNT"],
            examples: ["chatcave admin reset ada --url https://chat.example"], flagGroups: groups(byID, url)
        ) { arguments in
            let code: Administration.Code = try await open(arguments)
                .issueReset(for: account(in: arguments), origin: origin(in: arguments))
            try print(code, as: "Reset code", for: arguments)
        }
    }

    static var backup: Command {
        Command(
            name: "backup", summary: "Write a consistent copy of the database to a new file", operands: ["FILE"],
            details: ["A SQLite backup is a database file. A PostgreSQL backup is an SQL script from pg_dump."],
            examples: ["chatcave admin backup chatcave-$(date +%F).db"],
            flagGroups: [FlagGroup("Database", [.database])]
        ) { arguments in
            try await open(arguments).backUp(to: arguments.operands[0])
        }
    }

    private static func change(
        _ name: String, summary: String, done: String,
        _ work: @escaping @Sendable (Administration, Administration.Reference) async throws -> Administration.Account
    ) -> Command {
        Command(
            name: name, summary: summary, operands: ["ACCOUNT"], examples: ["chatcave admin \(name) ada"],
            flagGroups: groups(byID)
        ) { arguments in
            let account: Administration.Account = try await work(open(arguments), account(in: arguments))
            try Listing(arguments).print(account, as: "\(account.name.quoted) \(done)")
        }
    }

    private static func groups(_ flags: Flag...) -> [FlagGroup] {
        [FlagGroup("Options", flags + [.database]), Listing.flags]
    }

    /// A command that is run in the wrong folder must not make a database that no server uses.
    private static func open(_ arguments: Arguments, mayCreate: Bool = false) throws -> Administration {
        let administration = try Administration(database: arguments.database)
        guard administration.isMissing else { return administration }
        guard mayCreate else {
            throw Failure(
                "There is no database \(arguments.database.quoted)",
                advice: "Give the server's database with --database")
        }
        Console.shared.warn("there is no database \(arguments.database.quoted), so a new one is made")
        return administration
    }

    private static func account(in arguments: Arguments) throws(Failure) -> Administration.Reference {
        let typed: String = arguments.operands[0]
        guard arguments[byID] else { return .name(typed) }
        guard let id = Int(typed) else { throw .usage("With --id, ACCOUNT is a number, not \(typed.quoted)") }
        return .id(id)
    }

    /// The server's URL without a final slash, or empty if it was not given.
    private static func origin(in arguments: Arguments) throws(Failure) -> String {
        try arguments.value(url, expecting: "an http:// or https:// URL") { text in
            guard text.hasPrefix("http://") || text.hasPrefix("https://") else { return nil }
            return text.hasSuffix("/") ? String(text.dropLast()) : text
        } ?? ""
    }

    private static func print(_ code: Administration.Code, as title: String, for arguments: Arguments) throws {
        let link: String = arguments[url] ? code.link.terminalSafe : "the server's URL, followed by \(code.link)"
        try Listing(arguments).print(
            code, as: "\(title): \(code.code)\nLink: \(link)\nIt works once, until \(code.expires).")
    }
}
