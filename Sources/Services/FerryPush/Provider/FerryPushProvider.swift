import Ferry
import FoundationEssentials

/// Sends push notifications through APNs over persistent HTTP/2 connections. Create one provider and reuse it.
///
/// ```swift
/// let key = try await FerryPushKey(contentsOf: file, keyID: "ABC123DEFG", teamID: "DEF123GHIJ")
/// let provider = try FerryPushProvider(bundleID: "com.example.app", credential: .key(key), environment: .sandbox)
/// let result = try await provider.send(FerryNotification(FerryAlertPayload(alert: "Lunch?")), to: token)
/// ```
///
/// A push is retried only when it is certain that APNs did not accept it. Releasing the provider closes its
/// connections.
///
/// The provider waits for the server's SETTINGS before it sends a request, and follows every change to the stream
/// limit, which APNs starts at one. `:path` and `authorization` are never indexed by HPACK. If a connection is rejected
/// before it carries a push, all the pushes waiting for it fail, so that they do not each reconnect.
public final class FerryPushProvider: Sendable {
    /// How a provider authenticates to APNs.
    public struct Credential: Sendable {
        var key: FerryPushKey?
        var certificate: FerryClientCertificate?

        /// Token authentication, with tokens signed by this key.
        public static func key(_ key: FerryPushKey) -> Self { Self(key: key) }

        /// Certificate authentication (mTLS). The certificate is read at the first connection.
        public static func certificate(_ certificate: FerryClientCertificate) -> Self { Self(certificate: certificate) }
    }

    /// A provider's settings.
    public struct Configuration: Sendable {
        /// The roots, proxies, timeouts, clock and middleware to use.
        ///
        /// The provider overrides the HTTP version and connection pool settings, and turns off caching, cookies,
        /// redirects and the session's own retries.
        public var session = FerrySession.Configuration()

        /// The retry limit and backoff for pushes that APNs certainly did not accept. `statusCodes` is ignored.
        ///
        /// It applies to connection failures and `TooManyRequests`. The default makes 3 retries, after at most 0.5, 1
        /// and 2 seconds. Other causes have their own rules:
        ///
        /// - A refused stream, or one after a GOAWAY's last stream ID, is retried at once.
        /// - After `ExpiredProviderToken`, the provider signs a new token, at most once in 20 minutes.
        /// - After `UnrelatedKeyIdInToken`, it opens a new connection, at most once a minute.
        /// - A 5xx is not retried, because Apple asks providers to wait 15 minutes.
        public var retryPolicy: FerryRetryPolicy = .transient()

        /// The maximum number of connections to a server. Another is opened only when the existing ones have no free
        /// stream.
        public var maximumConnections: Int = 1

        /// How many pushes of one fan-out may be in flight or waiting to be reported.
        public var maximumConcurrentPushes: Int = 1000

        /// How long a connection may be idle before a PING tests it.
        public var pingInterval: Duration = .seconds(3600)

        /// The clock used to issue provider tokens and compute their age.
        package var now: @Sendable () -> Date = { Date() }

        /// Makes the default configuration.
        public init() {}
    }

    /// The bundle ID of the app that receives the pushes.
    public let bundleID: String

    let sender: PushSender
    let maximumConcurrentPushes: Int
    /// URL prefixes, to which the last path component is appended.
    let prefixes: (device: String, broadcast: String, app: String)

    /// Makes a provider. It connects at the first push.
    ///
    /// - Throws: `invalidConfiguration` for a malformed bundle ID or endpoint, or a setting that is out of range.
    public init(
        bundleID: String, credential: Credential, environment: FerryPushEnvironment,
        configuration: Configuration = Configuration()
    ) throws {
        guard bundleID.isIdentifier else {
            throw FerryError(.invalidConfiguration, "\(bundleID.quoted) is not a bundle ID, such as com.example.app")
        }
        guard configuration.maximumConnections > 0, configuration.maximumConcurrentPushes > 0,
            configuration.pingInterval > .zero
        else {
            throw FerryError(
                .invalidConfiguration, "maximumConnections, maximumConcurrentPushes and pingInterval must be above 0")
        }
        self.bundleID = bundleID
        maximumConcurrentPushes = configuration.maximumConcurrentPushes
        prefixes = (
            try environment.pushURL.endpointPrefix() + "/3/device/",
            try environment.broadcastURL.endpointPrefix() + "/4/broadcasts/apps/",
            try environment.channelURL.endpointPrefix() + "/1/apps/\(bundleID)/"
        )
        sender = PushSender(credential: credential, configuration: configuration)
    }

    /// Sends a push to one device. A refusal or a failure of the network is a result, not an error.
    ///
    /// - Throws: `payloadTooLarge` or `invalidNotification` before anything is sent, and `CancellationError`, after
    ///   which the push may or may not have been accepted.
    public func send(_ notification: FerryNotification, to token: FerryDeviceToken) async throws -> FerryPushResult {
        let headers: FerryHeaders = try notification.headers(bundleID: bundleID, isBroadcast: false)
        return try await sender.deliver(.post, to: prefixes.device + token.hex, headers, body: notification.payload)
            .unlessCancelled()
    }
}

extension FerryPushResult {
    func unlessCancelled() throws -> Self {
        if let cancellation = error as? CancellationError { throw cancellation }
        return self
    }
}
