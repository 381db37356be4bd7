import ChatCaveKit
import Ferry
import FerryCommandLine
import FerryDiscovery
import FoundationEssentials

/// The service that a command line asks for.
struct Client: Sendable {
    static let serverFlag: Flag = Flag(
        "server", value: .text("URL"), help: "Use this server, not $CHATCAVE_SERVER or the last one signed in to")
    static let rootsFlag: Flag = Flag(
        "cacert", value: .file, help: "Trust these certificates, PEM or DER, in place of the system's")
    static let flags: FlagGroup = FlagGroup("Server", [serverFlag, rootsFlag])

    let service: ChatCaveService
    let server: SavedServer

    /// - Parameter typed: The server's URL, for a command that takes it as an operand.
    init(_ arguments: Arguments, server typed: String? = nil) async throws {
        let saved: SavedServer? = try await SavedServer.load()
        let variable: String? = ProcessInfo.processInfo.environment["CHATCAVE_SERVER"].flatMap { $0.isEmpty ? nil : $0 }
        // An address that is copied from the web app names a room after the #.
        let named: URL? = try (typed ?? arguments.value(Self.serverFlag) ?? variable).map { address in
            try URL(typed: String(address.prefix { $0 != "#" }))
        }
        guard let url = named ?? saved?.url else {
            throw Failure.usage("No server is known yet", advice: "Run 'chatcave signup URL' or 'chatcave signin URL'")
        }
        let isSaved: Bool = url.appending(path: "account") == saved?.url.appending(path: "account")
        let roots: String? = arguments.value(Self.rootsFlag).map { URL(typedPath: $0).absoluteURL.path }
        server = SavedServer(url: url, cacert: roots ?? (isSaved ? saved?.cacert : nil))

        var configuration: ChatCaveService.Configuration = ChatCaveService.Configuration()
        configuration.session.credentialStore = FerryCredentialFile(
            url: URL(typedPath: SavedServer.folder + "/credentials.json"))
        configuration.session.resolver = FerryBonjourResolver()
        if let path = server.cacert { configuration.session.tls.roots = .file(URL(typedPath: path)) }
        configuration.signInHandler = { try await Prompt.signIn(to: url, after: $0) }
        service = try ChatCaveService(server: url, configuration: configuration)
    }

    /// The room of this name; or else, of this name in another case; or else, of this id.
    func room(_ typed: String) async throws -> Chatroom {
        let rooms: [Chatroom] = try await service.rooms()
        let candidates: [[Chatroom]] = [
            rooms.filter { $0.name == typed }, rooms.filter { $0.name.lowercased() == typed.lowercased() },
            rooms.filter { $0.id == typed },
        ]
        guard let matches = candidates.first(where: { !$0.isEmpty }) else {
            let closest: String? = typed.closest(among: rooms.map { $0.name.lowercased() })
            throw Failure(
                "There is no room \(typed.quoted)",
                advice: closest.map { "Try \($0.quoted)" } ?? "See 'chatcave rooms'",
                status: .httpStatus)
        }
        guard matches.count == 1 else {
            let ids: String = matches.prefix(10).map(\.id).joined(separator: ", ")
            throw Failure.usage("Several rooms are called \(typed.quoted)", advice: "Name one by its id: \(ids)")
        }
        return matches[0]
    }
}
