import ChatCaveKit
import Ferry
import FerryCommandLine
import FerryDiscovery
import FoundationEssentials

/// The service that a command line asks for.
struct Client: Sendable {
    static let serverFlag = Flag(
        "server", value: .text("URL"), help: "Use this server, not $CHATCAVE_SERVER or the last one signed in to")
    static let rootsFlag = Flag(
        "cacert", value: .file, help: "Trust these certificates, PEM or DER, in place of the system's")
    static let flags = FlagGroup("Server", [serverFlag, rootsFlag])

    private static var serverVariable: String? {
        ProcessInfo.processInfo.environment["CHATCAVE_SERVER"].flatMap { $0.isEmpty ? nil : $0 }
    }

    let service: ChatCaveService
    let server: SavedServer

    /// - Parameter typed: The server's URL, for a command that takes it as an operand.
    init(_ arguments: Arguments, server typed: String? = nil) async throws {
        let saved: SavedServer? = try await SavedServer.load()

        // An address that is copied from the web app names a room after the #.
        let named: URL? = try (typed ?? arguments.value(Self.serverFlag) ?? Self.serverVariable).map { address in
            try URL(typed: String(address.prefix { $0 != "#" }))
        }
        guard let url = named ?? saved?.url else {
            throw Failure.usage("No server is known yet", advice: "Run 'chatcave signup URL' or 'chatcave signin URL'")
        }
        let isSaved: Bool = url.appending(path: "account") == saved?.url.appending(path: "account")
        let roots: String? = arguments.value(Self.rootsFlag).map { URL(typedPath: $0).absoluteURL.path }
        server = SavedServer(url: url, cacert: roots ?? (isSaved ? saved?.cacert : nil))

        var configuration = ChatCaveService.Configuration()
        configuration.session.credentialStore = FerryCredentialFile(
            url: URL(typedPath: SavedServer.folder + "/credentials.json"))
        configuration.session.resolver = FerryBonjourResolver()
        if let path = server.cacert { configuration.session.tls.roots = .file(URL(typedPath: path)) }
        configuration.signInHandler = { try await Prompt.signIn(to: url, after: $0) }
        service = try ChatCaveService(server: url, configuration: configuration)
    }

    /// Whether a command that names no server has one to use.
    static func knowsServer() async throws -> Bool {
        if serverVariable != nil { return true }
        return try await SavedServer.load() != nil
    }

    func announce(_ chatter: Chatter) throws {
        try Output.standard.writeLine("Signed in to \(server.url.absoluteString) as \(chatter.name)".terminalSafe)
    }
}
