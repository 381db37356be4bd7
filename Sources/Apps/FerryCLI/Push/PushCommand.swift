import FerryPush
import FoundationEssentials
import Synchronization

extension Flag {
    static let pushKey: Flag = Flag.privateKey.described(
        as: "The signing key, a .p8 file; with --cert, its private key")
    static let keyID = Flag("key-id", value: .text("ID"), help: "The ID of the signing key")
    static let teamID = Flag("team-id", value: .text("ID"), help: "The ID of the developer's team")
    static let topic = Flag("topic", value: .text("BUNDLE"), help: "The app's bundle ID")
    static let deviceToken = Flag("token", value: .text("HEX"), help: "A device's token; may be repeated")
    static let deviceTokens = Flag("tokens", value: .file, help: "Tokens, one a line; - for standard input")
    static let sandbox = Flag("sandbox", help: "Use Apple's server for development builds")
    static let endpoint = Flag("endpoint", value: .text("URL"), help: "Use this server in place of Apple's")
}

extension Command {
    static var push: Command {
        let start: String =
            "ferry push send --key AuthKey.p8 --key-id ABC123DEFG --team-id DEF123GHIJ --topic com.example.app"
        let send = Command(
            name: "send", summary: "Send a push notification to devices",
            details: [
                """
                Prints each token's result: accepted, refused with APNs's reason, unknown if the push went out and no \
                answer came, or not sent. Exits with 0 only if all were accepted.
                """,
                """
                The key, tokens and payload are checked before anything is sent. A token may have spaces, capitals \
                and angle brackets. A token that is listed twice gets one push and one result. Apart from white \
                space, --payload is sent as written.
                """,
            ],
            examples: [
                "\(start) --sandbox --token 740f4707bebcf74f --alert 'Lunch?'",
                "\(start) --tokens devices.txt --payload push.json --json",
            ],
            flagGroups: [
                FlagGroup("Sender", [.pushKey, .keyID, .teamID, .certificate, .passphrase, .topic]),
                FlagGroup("Devices", [.deviceToken, .deviceTokens, .json]),
                NotificationOptions.flags,
                FlagGroup("Server", [.sandbox, .endpoint, .caCertificate, .connectTimeout, .idleTimeout]),
                ProxyOptions.flags,
            ],
            action: { try await PushRun(arguments: $0).run() })
        return Command(
            name: "push", summary: "Send push notifications through APNs", examples: [send.examples[0]],
            subcommands: [send])
    }
}

/// One run of `ferry push send`.
struct PushRun: Sendable {
    let arguments: Arguments

    func run() async throws {
        let topic: String = try arguments.required(.topic)
        guard arguments.uses(of: .pushKey, .deviceTokens, .payload).count(where: { $0.text == "-" }) < 2 else {
            throw Failure.usage("Standard input can be read only once", advice: "Give the rest in files")
        }
        // Check this first, since a file-not-found error would print the secret.
        guard !arguments.uses(of: .pushKey, .certificate).contains(where: { Self.isKeyItself($0.text) }) else {
            throw Failure.usage(
                "A key was given in place of its file's name", advice: "Name the file, or pipe the key to --key -")
        }
        let notification: FerryNotification = try await NotificationOptions(arguments: arguments).notification(
            topic: topic)
        let tokens: [FerryDeviceToken] = try await TokenList.tokens(arguments)
        let provider: FerryPushProvider = try await provider(topic: topic)
        var report = PushReport(tokens: tokens, printsJSON: arguments[.json])
        let feed = TokenFeed(tokens)
        var interruption: (any Error)?
        do {
            try await provider.send(notification, to: feed.tokens) { token, result in
                // APNs is unreachable, so stop. Every further push would use up its own retries to find that out.
                if result.outcome == .notSent { feed.stop() }
                try report.add(result, for: token)
            }
        } catch let error as CancellationError {
            interruption = error
        }
        try report.finish()
        if let interruption { throw interruption }
        if let failure = report.failure { throw failure }
    }

    private func provider(topic: String) async throws -> FerryPushProvider {
        var configuration = FerryPushProvider.Configuration()
        try ConnectionOptions(arguments).configure(&configuration.session)
        try await ProxyOptions(arguments).configure(&configuration.session)
        if arguments[.certificate] { try await TrustOptions(arguments).configure(&configuration.session) }
        let credential: FerryPushProvider.Credential =
            if let certificate = configuration.session.tls.clientCertificate { .certificate(certificate) } else {
                .key(try await key())
            }
        let endpoint: URL? = try arguments.value(.endpoint).map {
            try URL(typed: URL.startsWithScheme($0) ? $0 : "https://" + $0)
        }
        do {
            return try FerryPushProvider(
                bundleID: topic, credential: credential,
                environment: endpoint.map { FerryPushEnvironment(endpoint: $0) }
                    ?? (arguments[.sandbox] ? .sandbox : .production),
                configuration: configuration)
        } catch {
            throw Failure.usage("\(error)", advice: "Check --topic and --endpoint")
        }
    }

    /// Whether it is PEM, or the Base64 of DER or of PEM, as environment variables hold keys.
    private static func isKeyItself(_ text: String) -> Bool {
        if text.contains("-----BEGIN") { return true }
        return text.utf8.count >= 80 && !text.contains(".") && ["MI", "ME", "LS0t"].contains { text.hasPrefix($0) }
    }

    private func key() async throws -> FerryPushKey {
        let path: String = try arguments.required(.pushKey)
        let (keyID, teamID): (String, String) = (try arguments.required(.keyID), try arguments.required(.teamID))
        let p8: Data = try await Source(path: path, faultStatus: .usage).data(upTo: 1 << 20)
        do {
            return try FerryPushKey(p8: p8, keyID: keyID, teamID: teamID)
        } catch let error as FerryError where error.code == .invalidPushKey {
            throw Failure.usage(error.message, advice: "Check --key, --key-id and --team-id")
        }
    }
}

/// Yields tokens until it is stopped.
private final class TokenFeed: Sendable {
    private let rest: Mutex<ArraySlice<FerryDeviceToken>>

    init(_ tokens: [FerryDeviceToken]) { rest = Mutex(tokens[...]) }

    var tokens: AsyncThrowingStream<FerryDeviceToken, any Error> {
        AsyncThrowingStream { self.rest.withLock { $0.popFirst() } }
    }

    func stop() { rest.withLock { $0 = [] } }
}
