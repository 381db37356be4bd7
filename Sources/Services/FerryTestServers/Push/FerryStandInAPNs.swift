import FerryPush
import FerryServer
import FerrySockets
import FoundationEssentials
import Synchronization

/// A mock APNs server on loopback, over HTTP/2 and TLS. It validates pushes as Apple documents, and delivers them to
/// simulated devices.
///
/// ```swift
/// let apns = try await FerryStandInAPNs()
/// let phone = apns.makeDevice()
/// let notification = try FerryNotification(FerryAlertPayload(alert: "Lunch?"))
/// let result = try await apns.makeProvider().send(notification, to: phone.token)
/// let received = try FerryAlertPayload<FerryNoPushData>(decoding: try await phone.next().payload)
/// ```
///
/// A connection allows one concurrent stream at first, and 1,000 once it has carried a valid provider token.
///
/// It checks the provider token, request, topic, payload size and device token, and answers with Apple's statuses and
/// reasons. Where Apple's documentation is silent, the real service may differ: for example, a topic that does not fit
/// the push type gets `BadTopic` here. It does not throttle, store or collapse pushes.
///
/// It supports only token authentication, so a provider with a certificate gets 403 `MissingProviderToken`. A provider
/// in another process needs its `url`, `certificate`, `keyFile`, `key.keyID` and `key.teamID`. It stops when it is
/// released.
public final class FerryStandInAPNs: Sendable {
    /// The bundle ID of the only app that it accepts pushes for.
    public let bundleID: String
    /// The signing key that it accepts, generated for this server.
    public let key: FerryPushKey
    /// That key as a .p8 file, for a provider in another process.
    public let keyFile: Data
    /// Its own certificate, as PEM.
    public let certificate: Data
    /// Where it listens.
    public let url: URL

    private let service: PushService
    private let server: HTTPServer

    /// Starts a stand-in. With port 0 the system chooses a free one.
    public init(bundleID: String = "com.example.app", port: UInt16 = 0) async throws {
        guard let keyFile = KeyHandle.makeP256()?.pem else { throw FerryError(.invalidPushKey, "Cannot make a key") }
        let key = try FerryPushKey(p8: keyFile, keyID: "STANDINKEY", teamID: "STANDINORG")
        let (identity, service): (TLSIdentity, PushService) = (
            try .loopback(), PushService(bundleID: bundleID, key: key)
        )
        var configuration = ServerConfiguration()
        configuration.identity = identity
        configuration.http2Streams = 1
        configuration.idleTimeout = nil
        configuration.onDisconnect = { service.connectionDidClose($0.connectionNumber) }
        let server: HTTPServer = try await HTTPServer(at: .loopback(port: port), configuration: configuration) {
            try await service.answer($0)
        }
        guard let url = URL(string: "https://\(server.address)") else { preconditionFailure("An address makes a URL") }
        self.bundleID = bundleID
        self.key = key
        self.keyFile = keyFile
        self.url = url
        self.service = service
        self.server = server
        certificate = identity.certificatePEM
    }

    deinit { Task { [server] in await server.shutDown(grace: .zero) } }

    /// The roots that a provider needs to trust it.
    public var roots: FerryTLSConfiguration.Roots { .data(certificate) }

    /// How many pushes and broadcasts it has accepted.
    public var acceptedCount: Int { service.books.withLock { $0.acceptedCount } }

    /// How many connections have brought it a request.
    public var connectionCount: Int { service.books.withLock { $0.connectionCount } }

    /// A provider that has its key, trusts it, and reaches it without a proxy.
    public func makeProvider(
        configuration: FerryPushProvider.Configuration = FerryPushProvider.Configuration()
    ) throws -> FerryPushProvider {
        var configuration: FerryPushProvider.Configuration = configuration
        configuration.session.tls.roots = roots
        configuration.session.proxies = .direct
        return try FerryPushProvider(
            bundleID: bundleID, credential: .key(key), environment: FerryPushEnvironment(endpoint: url),
            configuration: configuration)
    }

    /// Installs the app on a new device. Pushes to unknown tokens get `BadDeviceToken`.
    ///
    /// - Parameter token: The device's token, instead of a random one.
    public func makeDevice(token: FerryDeviceToken? = nil) -> Device {
        let device = Device(token: token)
        service.books.withLock { $0.devices[device.token] = device }
        return device
    }

    /// Answers the next `count` requests that pass authentication with this refusal, such as 503 and `shutdown`.
    public func refuseNext(_ count: Int = 1, status: FerryStatus, reason: FerryPushReason) {
        guard count > 0 else { return }
        service.books.withLock { $0.scripted.append((PushRefusal(status.code, reason.rawValue), count)) }
    }

    /// Ends every connection with a GOAWAY, as APNs does for maintenance. Requests under way are still answered.
    public func goAway(reason: FerryPushReason = .shutdown) async { await service.goAway(reason: reason) }

    /// Advances the clock that the server uses to expire provider tokens.
    ///
    /// Once it is over an hour ahead, even a new token is expired. To test token renewal, use
    /// ``refuseNext(_:status:reason:)`` with 403 and `expiredProviderToken` instead.
    public func advanceClock(by duration: Duration) {
        service.books.withLock { $0.clockOffset += duration / .seconds(1) }
    }

    /// Closes every connection and stops listening.
    public func stop() async { await server.shutDown(grace: .zero) }
}
