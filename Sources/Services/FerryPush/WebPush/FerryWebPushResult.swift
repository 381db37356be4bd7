import Ferry
import FoundationEssentials

/// The result of sending one Web Push message.
public struct FerryWebPushResult: Sendable {
    /// The subscription that it was for.
    public let subscription: FerryWebPushSubscription
    /// Whether the push service accepted it, as far as the sender can tell.
    public let outcome: FerryPushResult.Outcome
    /// Why it was not accepted, or nil if it was. A refusal is `unacceptableStatus`.
    ///
    /// It is a `FerryError` or `CancellationError`, unless your middleware or transport threw another error.
    public private(set) var error: (any Error)?
    /// The HTTP status, if the push service answered.
    public private(set) var status: FerryStatus?
    /// The answer's header fields, such as `Retry-After`, or a `TTL` that is shorter than the one asked for.
    public private(set) var headers = FerryHeaders()
    /// The body of a refusal, in which push services explain it. It is empty if it was cut off or over 16 KiB.
    ///
    /// Treat it as untrusted. It may also repeat the endpoint's secret path.
    public private(set) var body = Data()
    /// When the push was sent, if the subscription ``isGone``. Keep the subscription if it was registered after this
    /// date.
    public private(set) var deadSince: Date?

    /// Whether the push service accepted it. That does not guarantee delivery.
    public var isAccepted: Bool { outcome == .accepted }

    /// Whether the subscription has expired or was cancelled (404 or 410). Delete it.
    public var isGone: Bool { deadSince != nil }

    init(subscription: FerryWebPushSubscription, reply: PushReply, sent: Date) {
        self.subscription = subscription
        outcome = reply.status.isSuccess ? .accepted : .refused
        status = reply.status
        headers = reply.headers
        guard !reply.status.isSuccess else { return }
        body = (try? reply.body.get()) ?? Data()
        if reply.status.code == 404 || reply.status.code == 410 { deadSince = sent }
        var refusal = FerryError(.unacceptableStatus, "The push service answered \(reply.status.code)")
        refusal.url = subscription.origin
        refusal.mayHaveReachedServer = true
        error = refusal
    }

    init(subscription: FerryWebPushSubscription, error: any Error, mayHaveArrived: Bool) {
        self.subscription = subscription
        outcome = mayHaveArrived ? .unknown : .notSent
        self.error = (error as? FerryError)?.redacted(to: subscription.origin) ?? error
    }
}

extension FerryWebPushResult: CustomStringConvertible, CustomReflectable {
    /// The outcome and its cause, such as "refused: The push service answered 410 (https://push.example.net)".
    public var description: String { error.map { "\(outcome): \($0)" } ?? outcome.description }

    /// Shows nothing but the description, since the answer's header fields and body may hold secret URLs.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
