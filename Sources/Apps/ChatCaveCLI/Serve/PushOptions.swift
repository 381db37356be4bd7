import FerryCommandLine
import FerryPush
import FoundationEssentials

/// The flags with which `chatcave serve` reaches APNs.
enum PushOptions {
    private static let key = Flag("push-key", value: .file, help: "The APNs signing key (.p8); turns on APNs")
    private static let keyID = Flag("push-key-id", value: .text("ID"), help: "The ID of that key")
    private static let teamID = Flag("push-team-id", value: .text("ID"), help: "The ID of the developer's team")
    private static let topic = Flag("push-topic", value: .text("BUNDLE"), help: "The app's bundle ID")
    private static let server = Flag(
        "push-server", value: .text("NAME|URL"), help: "production (the default), sandbox, or a stand-in's URL")
    private static let roots = Flag(
        "push-cacert", value: .file, help: "Trust only these CA certificates for APNs")

    static let group = FlagGroup("Push notifications", [key, keyID, teamID, topic, server, roots])

    /// Nil if none of the flags was given.
    static func provider(from arguments: Arguments) async throws -> FerryPushProvider? {
        guard group.flags.contains(where: { arguments[$0] }) else { return nil }
        let environment: FerryPushEnvironment? = try arguments.value(
            server, expecting: "production, sandbox or an https:// URL"
        ) { (text: String) -> FerryPushEnvironment? in
            switch text {
            case "production": return .production
            case "sandbox": return .sandbox
            default: return text.hasPrefix("https://") ? URL(string: text).map { .init(endpoint: $0) } : nil
            }
        }
        var configuration = FerryPushProvider.Configuration()
        if let path = arguments.value(roots) {
            // Read the file now, so that a wrong path fails at startup rather than on every push.
            configuration.session.tls.roots = .data(try OpenFile(reading: path).readToEnd(limit: 16 << 20))
        }
        let signingKey = try await FerryPushKey(
            contentsOf: URL(typedPath: arguments.required(key)), keyID: arguments.required(keyID),
            teamID: arguments.required(teamID))
        return try FerryPushProvider(
            bundleID: arguments.required(topic), credential: .key(signingKey), environment: environment ?? .production,
            configuration: configuration)
    }
}
