import FerryCore
import FerryPush
import FerryServer
import FerrySockets
import Glibc

/// A running ChatCave server.
package final class ChatServer: Sendable {
    package struct Settings: Sendable {
        let address: SocketAddress
        /// A path for SQLite, or a `postgres://` URL.
        let database: String
        /// With an identity, the server accepts only TLS connections.
        package var identity: TLSIdentity?
        /// Whether to trust `X-Forwarded-For` and `X-Forwarded-Proto`.
        package var isBehindProxy: Bool = false
        /// Lowered to what the limit on open files allows.
        package var maximumConnections: Int = 16_384
        /// How long a client may take to send a request's head, or may stall while sending or receiving a body.
        package var clientTimeout: Duration = .seconds(20)
        package var passwordCost: PasswordCost = .normal
        package var logsRequests: Bool = true
        /// With a provider, messages are pushed to members who are away.
        package var pushProvider: FerryPushProvider?

        /// Without these, browsers cannot subscribe to Web Push.
        package var webPush: WebPushSettings?
        /// If nil, sign-up is open only on loopback without a proxy.
        package var signUpPolicy: SignUpPolicy?
        /// How many posts an account may make per minute, which is also the burst size. Nil means no limit.
        package var postLimit: Int? = 200

        package init(address: SocketAddress, database: String) {
            self.address = address
            self.database = database
        }

        /// Whether the server is meant for this machine alone.
        var isLocal: Bool { if case .ip(let host, _) = address { host.isLoopback && !isBehindProxy } else { false } }
    }

    /// How long requests under way have to finish at shutdown.
    package static let shutdownGrace: Duration = .seconds(10)
    /// File descriptors reserved for the database and for rejecting clients. Ordinary connections may not use them.
    private static let reservedDescriptors: Int = 192

    /// What the operator should be told at the start, a line each.
    package let advice: [String]

    private let http: HTTPServer
    private let store: Store
    private let log: ServerLog
    private let notifier: AwayNotifier?

    /// Opens the database, brings it up to date, and starts to listen.
    ///
    /// - Parameter writeLog: Receives complete lines, on a thread that it may block.
    package init(_ settings: Settings, writeLog: @escaping @Sendable ([UInt8]) -> Void) async throws {
        try Sodium.start()
        let log = ServerLog(write: writeLog)
        let location = try DatabaseLocation(settings.database)
        let store = try await Store(location, postLimit: settings.postLimit, log: log)
        self.log = log
        self.store = store
        do {
            advice = try await store.reader.run { try Administration.advice(on: $0, at: location) }
            notifier = try await AwayNotifier(settings: settings, store: store, log: log)
            let api = API(store: store, notifier: notifier, log: log, settings: settings)
            var configuration: ServerConfiguration = Self.configuration(for: settings, log: log)
            if !store.isShared { configuration.quickAnswer = { api.quickAnswer(to: $0) } }
            http = try await HTTPServer(at: settings.address, configuration: configuration) {
                try await api.respond(to: $0)
            }
        } catch {
            await store.close()
            throw error
        }
    }

    /// Where it listens, with the port that the system chose in place of 0.
    package var address: SocketAddress { http.address }

    /// Stops listening, ends the event streams, lets other requests finish, and closes the database.
    package func shutDown() async {
        await http.shutDown(grace: Self.shutdownGrace)
        await notifier?.finish()
        await store.close()
        await log.flush()
    }

    private static func configuration(for settings: Settings, log: ServerLog) -> ServerConfiguration {
        var configuration = ServerConfiguration()
        configuration.identity = settings.identity
        configuration.maximumConnections = min(
            settings.maximumConnections, max(1, raiseDescriptorLimit() - reservedDescriptors))
        if configuration.maximumConnections < settings.maximumConnections {
            log.note("The limit on open files allows only \(configuration.maximumConnections) connections")
        }
        configuration.maximumHeaderBytes = Limits.headerBytes
        configuration.maximumBodyBytes = Int64(Limits.bodyBytes)
        configuration.maximumBacklogBytes = Limits.backlogBytes
        configuration.headTimeout = settings.clientTimeout
        configuration.stallTimeout = settings.clientTimeout
        configuration.errorResponse = { status, detail in
            if settings.logsRequests { log.note("Refused a request with \(status.code): \(detail)") }
            return Problem(status, detail).response
        }
        configuration.onError = { error, _ in log.note("A request failed: \(error)") }
        return configuration
    }

    /// Raises the soft limit on open files and returns it. The usual 1,024 is far too low for event streams.
    private static func raiseDescriptorLimit() -> Int {
        var limit: rlimit = rlimit()
        let resource: __rlimit_resource_t = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        getrlimit(resource, &limit)
        var raised: rlimit = rlimit(rlim_cur: limit.rlim_max, rlim_max: limit.rlim_max)
        return Int(clamping: setrlimit(resource, &raised) == 0 ? limit.rlim_max : limit.rlim_cur)
    }
}
