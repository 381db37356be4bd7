import ChatCaveServer
import Ferry
import FerryCommandLine
import FerryDiscovery
import FerrySockets
import FoundationEssentials

extension Command {
    static var serve: Command {
        Command(
            name: "serve", summary: "Run a chat server until interrupted",
            details: [
                """
                It prints its URL, where a browser finds the web app, and logs to standard error. On loopback without a \
                proxy anyone may sign up. Otherwise they need an invitation: see 'chatcave admin invite'. Several \
                servers may share a PostgreSQL database.
                """
            ],
            examples: [
                "chatcave serve", "chatcave serve --host 0.0.0.0 --cert chain.pem --key key.pem --bonjour 'Team chat'",
                "chatcave serve --database postgres://chat@db.example/chat --behind-proxy",
            ],
            flagGroups: Serve.flagGroups, interruptionGrace: ChatServer.shutdownGrace + .seconds(5),
            action: { try await Serve(arguments: $0).run() })
    }
}

/// One run of `chatcave serve`.
private struct Serve {
    static let host = Flag("host", value: .text("ADDRESS"), help: "Listen here (default: 127.0.0.1)")
    static let port = Flag("port", value: .text("PORT"), help: "Listen on this port; 0 for any (default: 3000)")
    static let signUp = Flag(
        "signup", value: .choice(SignUpPolicy.allCases.map(\.rawValue)),
        help: "Who may sign up (default: open on loopback without a proxy, else invite)")
    static let postLimit = Flag(
        "post-limit", value: .text("COUNT"), help: "Posts a minute for one account; 0 for no limit (default: 200)")
    static let certificate = Flag("cert", value: .file, help: "Serve TLS with this certificate chain")
    static let key = Flag("key", value: .file, help: "Its private key, unless that is in the same file")
    static let behindProxy = Flag("behind-proxy", help: "Trust X-Forwarded-For and X-Forwarded-Proto")
    static let bonjour = Flag("bonjour", value: .text("NAME"), help: "Advertise on the local network as NAME")
    static let requestLog = Flag("request-log", isOnByDefault: true, help: "Log a line for each request")
    static let maximumConnections = Flag(
        "max-connections", value: .text("COUNT"), help: "Limit connections; further clients get 503 (default: 16384)")
    static let clientTimeout = Flag(
        "client-timeout", value: .text("SECONDS"), help: "Drop a client that stalls for this long (default: 20)")
    static let passwordCost = Flag(
        "password-cost", value: .choice(PasswordCost.allCases.map(\.rawValue)),
        help: "Argon2id's cost for new passwords; low is for tests only")

    static let flagGroups: [FlagGroup] = [
        FlagGroup("Serving", [host, port, .database, certificate, key, behindProxy, signUp, bonjour, requestLog]),
        FlagGroup("Limits", [postLimit, maximumConnections, clientTimeout, passwordCost]),
        PushOptions.group, WebPushOptions.group,
    ]

    let arguments: Arguments

    func run() async throws {
        let settings: ChatServer.Settings = try await settings()
        let server: ChatServer = try await ChatServer(settings) { lines in
            // There is nowhere left to report a failure of this.
            try? Output.error.write(lines)
            try? Output.error.flush()
        }
        let scheme: String = settings.identity == nil ? "http" : "https"
        var publication: FerryPublication?
        var failure: (any Error)?
        do {
            for line in server.advice { Console.shared.note(line) }
            let address: SocketAddress = server.address
            if let name = arguments.value(Self.bonjour), case .ip(_, let port) = address {
                publication = try await FerryBonjour.publish(
                    name, type: FerryServiceType("_chatcave._tcp"), port: port,
                    txt: FerryTXTRecord(["scheme=\(scheme)"]))
            }
            try Output.standard.writeLine("Listening on \(scheme)://\(address)")
            try Output.standard.flush()
            // Only the signal's cancellation ends this wait.
            try? await Promise<Void>().value()
        } catch {
            failure = error
        }
        // Use a separate task, so that the cancellation does not cut the graceful shutdown short.
        await Task { [publication] in
            await publication?.withdraw()
            await server.shutDown()
        }.value
        if let failure { throw failure }
    }

    private func settings() async throws -> ChatServer.Settings {
        let port: Int = try arguments.integer(Self.port, in: 0...65_535) ?? 3000
        let found: [FerryIPAddress] = try await SystemResolver().resolve(
            typed: arguments.value(Self.host) ?? "127.0.0.1")
        let host: FerryIPAddress = found.first { !$0.isIPv6 } ?? found[0]
        if arguments[Self.bonjour], host.isLoopback {
            throw Failure.usage(
                "Other machines could not reach what --bonjour advertises", advice: "Add --host 0.0.0.0")
        }
        var settings = ChatServer.Settings(
            address: .ip(host, port: UInt16(port)), database: arguments.database)
        settings.identity = try identity()
        settings.pushProvider = try await PushOptions.provider(from: arguments)
        settings.webPush = try WebPushOptions.settings(from: arguments)
        settings.isBehindProxy = arguments[Self.behindProxy]
        settings.logsRequests = arguments[Self.requestLog]
        settings.signUpPolicy = try arguments.value(
            Self.signUp, expecting: "open or invite", SignUpPolicy.init(rawValue:))
        if let count = try arguments.integer(Self.postLimit, in: 0...60_000) {
            settings.postLimit = count > 0 ? count : nil
        }
        if let count = try arguments.integer(Self.maximumConnections, in: 1...Int.max) {
            settings.maximumConnections = count
        }
        if let timeout = try arguments.seconds(Self.clientTimeout) {
            guard timeout > .zero else { throw Failure.usage("--client-timeout must be more than 0") }
            settings.clientTimeout = timeout
        }
        settings.passwordCost =
            try arguments.value(Self.passwordCost, expecting: "normal or low", PasswordCost.init(rawValue:)) ?? .normal
        if settings.passwordCost == .low {
            Console.shared.warn("--password-cost low leaves new passwords easy to crack")
        }
        if !host.isLoopback, settings.identity == nil, !settings.isBehindProxy {
            Console.shared.warn("without --cert, passwords and messages cross the network unencrypted")
        }
        return settings
    }

    private func identity() throws -> TLSIdentity? {
        guard let chain = arguments.value(Self.certificate) else {
            if arguments[Self.key] { throw Failure.usage("--key needs --cert") }
            return nil
        }
        let read: (String) throws -> Data = { try OpenFile(reading: $0).readToEnd(limit: 1 << 20) }
        return try TLSIdentity(certificateChain: read(chain), privateKey: read(arguments.value(Self.key) ?? chain))
    }
}
