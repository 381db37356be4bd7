import Ferry
import FoundationEssentials

/// Sends Web Push messages to browsers (RFC 8030), encrypted (RFC 8291) and signed (RFC 8292).
///
/// ```swift
/// func greet(_ subscription: FerryWebPushSubscription, key: FerryVAPIDKey) async {
///     let provider = FerryWebPushProvider(key: key, subject: "mailto:ops@example.com")
///     print(await provider.send(FerryWebPushMessage(payload: Data("Lunch?".utf8)), to: subscription))
/// }
/// ```
///
/// Create one provider and reuse it, since it keeps connections and signed tokens. It signs one VAPID token for each
/// push service's origin, valid for 12 hours and renewed after 6, and caches those of the 256 most recently used
/// origins. A push is retried only when it is certain that the service did not accept it.
///
/// > Important: It has not been tried against a real push service.
public final class FerryWebPushProvider: Sendable {
    /// Without a total timeout, an endpoint could hold a push for ever by answering a byte at a time.
    private static let defaultTotalTimeout: Duration = .seconds(30)
    /// A fan-out holds many answers' header fields at once.
    private static let maximumHeaderBytes: Int = 32 << 10
    private static let maximumSubjectBytes: Int = 255

    /// The key that signs its pushes.
    public let key: FerryVAPIDKey

    let session: FerrySession
    let maximumConcurrentPushes: Int
    private let retryPolicy: FerryRetryPolicy
    private let tokens: VAPIDTokenCache
    private let configurationError: FerryError?

    /// Makes a provider. If a setting is invalid, every push fails with the error that ``validate()`` throws.
    ///
    /// - Parameters:
    ///   - key: The key whose public half the browsers subscribed with.
    ///   - subject: How a push service's operator can reach you: a `mailto:` or `https:` URL of up to 255 bytes.
    ///   - configuration: The roots, proxies, timeouts, clock and middleware to use. Endpoints come from users, so an
    ///     `addressPolicy` of `.unrestricted`, the default, becomes `.publicOnly`, and a missing total timeout becomes
    ///     30 seconds. Caching, cookies, redirects and the session's own retries are turned off.
    ///   - retryPolicy: The retry limit and backoff for pushes that the service certainly did not accept.
    ///   - maximumConcurrentPushes: How many pushes of one fan-out may be in flight or waiting to be reported.
    public init(
        key: FerryVAPIDKey, subject: String, configuration: FerrySession.Configuration = FerrySession.Configuration(),
        retryPolicy: FerryRetryPolicy = .transient(), maximumConcurrentPushes: Int = 256
    ) {
        var settings: FerrySession.Configuration = configuration.forPushes
        if settings.addressPolicy.isDefault { settings.addressPolicy = .publicOnly }
        if settings.timeouts.total == nil { settings.timeouts.total = Self.defaultTotalTimeout }
        settings.maximumHeaderBytes = min(settings.maximumHeaderBytes, Self.maximumHeaderBytes)
        session = FerrySession(configuration: settings)
        tokens = VAPIDTokenCache(key: key, subject: subject)
        self.key = key
        self.retryPolicy = retryPolicy
        self.maximumConcurrentPushes = maximumConcurrentPushes
        if !Self.isContact(subject) {
            configurationError = FerryError(
                .invalidConfiguration,
                "The subject \(subject.quoted) is not a mailto: or https: URL of at most \(Self.maximumSubjectBytes) bytes"
            )
        } else if maximumConcurrentPushes < 1 {
            configurationError = FerryError(.invalidConfiguration, "maximumConcurrentPushes must be above 0")
        } else {
            configurationError = nil
        }
    }

    /// Checks the subject and `maximumConcurrentPushes`, so that a server can report a mistake when it starts.
    ///
    /// - Throws: `invalidConfiguration`.
    public func validate() throws {
        if let configurationError { throw configurationError }
    }

    /// Sends a message to one browser. Every failure is a result, including an invalid message and cancellation.
    @concurrent
    public func send(_ message: FerryWebPushMessage, to subscription: FerryWebPushSubscription) async
        -> FerryWebPushResult
    {
        var request: FerryRequest
        do {
            try validate()
            try message.validate()
            request = FerryRequest(
                url: subscription.endpoint, method: .post, headers: message.headers,
                body: .data(try WebPushEncryption.encrypt(message.payload, for: subscription)))
        } catch {
            return FerryWebPushResult(subscription: subscription, error: error, mayHaveArrived: false)
        }
        // The retry hook may log this request, so it has no secrets. Its `Idempotency-Key` marks it as safe to retry.
        let summary = FerryRequest(url: subscription.origin, method: .post, headers: ["Idempotency-Key": "unsent"])
        var backoff = Backoff(
            policy: retryPolicy, request: summary, clock: session.configuration.clock, limit: message.timeToLive)
        while true {
            let sent = Date()
            do {
                try Task.checkCancellation()
                request.headers["Authorization"] = try tokens.authorization(
                    for: subscription.origin.absoluteString, at: sent)
            } catch {
                return FerryWebPushResult(subscription: subscription, error: error, mayHaveArrived: false)
            }
            let result: FerryWebPushResult = await attempt(request, for: subscription, at: sent)
            guard let outcome = Self.retryableOutcome(of: result, request: summary),
                await backoff.wait(after: outcome, at: Date())
            else { return result }
        }
    }

    private func attempt(_ request: FerryRequest, for subscription: FerryWebPushSubscription, at sent: Date) async
        -> FerryWebPushResult
    {
        do {
            return FerryWebPushResult(
                subscription: subscription, reply: try await session.reply(to: request), sent: sent)
        } catch {
            let mayHaveArrived: Bool = (error as? FerryError)?.mayHaveReachedServer ?? true
            return FerryWebPushResult(subscription: subscription, error: error, mayHaveArrived: mayHaveArrived)
        }
    }

    /// The result as a retry policy sees it, or nil if the push may have been accepted or was permanently refused.
    private static func retryableOutcome(of result: FerryWebPushResult, request: FerryRequest)
        -> Result<FerryResponse<Void>, FerryError>?
    {
        if result.outcome == .notSent, let error = result.error as? FerryError { return .failure(error) }
        // A gateway can answer a bare 503 after forwarding the push. One with Retry-After is a deliberate refusal.
        guard let status = result.status,
            status.code == 429 || (status.code == 503 && result.headers.contains("retry-after"))
        else { return nil }
        return .success(FerryResponse(status: status, headers: result.headers, body: (), request: request))
    }

    /// RFC 8292 2.1.
    private static func isContact(_ subject: String) -> Bool {
        guard subject.utf8.count <= maximumSubjectBytes, subject.utf8.allSatisfy({ (0x21...0x7E).contains($0) })
        else { return false }
        if subject.hasPrefix("mailto:") { return subject.dropFirst("mailto:".count).split(separator: "@").count > 1 }
        return subject.hasPrefix("https://") && URL(string: subject)?.host()?.isEmpty == false
    }
}
