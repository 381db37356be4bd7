import Ferry
import FoundationEssentials

/// The result of sending one push.
public struct FerryPushResult: Sendable, CustomStringConvertible {
    /// Whether the push service accepted a push, as far as the sender can tell.
    public struct Outcome: Hashable, Sendable, CustomStringConvertible {
        /// The outcome in words.
        public let description: String

        /// The push service accepted it. That does not guarantee delivery.
        public static let accepted = Self(description: "accepted")
        /// The push service rejected it.
        public static let refused = Self(description: "refused")
        /// It was sent, but no response arrived. It may be delivered, so resending it may show it twice.
        public static let unknown = Self(description: "unknown")
        /// The service did not process it, as when no connection could be made. It is safe to resend.
        public static let notSent = Self(description: "not sent")
    }

    /// The body of a refusal, and the data of a GOAWAY.
    private struct Explanation: Decodable {
        private enum CodingKeys: CodingKey { case reason, timestamp }

        let reason: FerryPushReason?
        let timestamp: Date?

        init(from decoder: any Decoder) throws {
            let object: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
            reason = (try? object.decode(String.self, forKey: .reason)).map { FerryPushReason(rawValue: $0) }
            timestamp = (try? object.decode(Double.self, forKey: .timestamp)).map {
                Date(timeIntervalSince1970: $0 / 1000)
            }
        }
    }

    /// Whether the push service accepted it, as far as the sender can tell.
    public let outcome: Outcome
    /// The HTTP status, if APNs answered.
    public private(set) var status: FerryStatus?
    /// Why APNs refused the push or ended its connection, if it said.
    public private(set) var reason: FerryPushReason?
    /// What failed, if no answer came: a `FerryError` or `CancellationError`.
    public private(set) var error: (any Error)?
    /// When the token became invalid, if APNs answered 410. Stop using it, unless it was registered after this date.
    public private(set) var deadSince: Date?

    private(set) var headers = FerryHeaders()
    /// Kept only for a success.
    private(set) var body: Result<Data, any Error> = .success(Data())

    /// Whether APNs accepted it.
    public var isAccepted: Bool { outcome == .accepted }

    /// The ID by which APNs knows the push.
    public var id: UUID? { (headers["apns-id"] ?? headers["apns-request-id"]).flatMap { UUID(uuidString: $0) } }

    /// The ID under which Apple's console logs the delivery. Only the sandbox gives one.
    public var deliveryLogID: String? { headers["apns-unique-id"] }

    /// The outcome and its cause, such as "refused: 410 Unregistered".
    public var description: String {
        guard !isAccepted else { return outcome.description }
        let words: [String?] = [
            status.map { String($0.code) }, reason?.description, error.map { ($0 as? FerryError)?.message ?? "\($0)" },
        ]
        return "\(outcome): " + words.compactMap { $0 }.joined(separator: status == nil ? "; " : " ")
    }

    /// - Parameter sent: When the push went out.
    init(status: FerryStatus, headers: FerryHeaders, body: Result<Data, any Error>, sent: Date) {
        outcome = status.isSuccess ? .accepted : .refused
        self.status = status
        self.headers = headers
        guard !status.isSuccess else {
            self.body = body
            return
        }
        let explanation: Explanation? = try? JSONDecoder().decode(Explanation.self, from: body.get())
        reason = explanation?.reason
        // Cap the date at the send time, so that clock skew cannot invalidate a token that was registered after the
        // push.
        if status.code == 410 { deadSince = min(explanation?.timestamp ?? sent, sent) }
    }

    init(error: any Error, mayHaveArrived: Bool) {
        outcome = mayHaveArrived ? .unknown : .notSent
        self.error = error
        if let notice = (error as? FerryError)?.attachments[GoAwayNotice.self] {
            reason = (try? JSONDecoder().decode(Explanation.self, from: Data(notice.debugData)))?.reason
        }
    }
}
