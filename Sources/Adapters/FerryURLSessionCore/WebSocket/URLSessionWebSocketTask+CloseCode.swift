extension URLSessionWebSocketTask {
    /// The reason that an endpoint closed the WebSocket (RFC 6455 7.4).
    public enum CloseCode: RawRepresentable, Hashable, Sendable {
        /// The WebSocket has not closed.
        case invalid
        /// The work is done.
        case normalClosure
        /// The endpoint is shutting down or leaving.
        case goingAway
        /// The other endpoint violated the protocol.
        case protocolError
        /// A message was of a kind that is not accepted.
        case unsupportedData
        /// The close frame had no code.
        case noStatusReceived
        /// The connection ended without a close frame.
        case abnormalClosure
        /// A message's content was not valid.
        case invalidFramePayloadData
        /// A message violated a policy.
        case policyViolation
        /// A message was too large.
        case messageTooBig
        /// The server did not agree to a needed extension.
        case mandatoryExtensionMissing
        /// The server had an internal error.
        case internalServerError
        /// TLS failed.
        case tlsHandshakeFailure
        /// Any other, such as an application's from 4000 up. On Apple's platforms, `@unknown default` matches these.
        case unlisted(Int)

        private static let listed: [Self] = [
            .invalid, .normalClosure, .goingAway, .protocolError, .unsupportedData, .noStatusReceived, .abnormalClosure,
            .invalidFramePayloadData, .policyViolation, .messageTooBig, .mandatoryExtensionMissing,
            .internalServerError, .tlsHandshakeFailure,
        ]

        /// Makes a code. Like Apple's initializer, it never returns nil.
        public init?(rawValue: Int) { self.init(number: rawValue) }

        init(number: Int) { self = Self.listed.first { $0.rawValue == number } ?? .unlisted(number) }

        /// The number.
        public var rawValue: Int {
            switch self {
            case .invalid: 0
            case .normalClosure: 1000
            case .goingAway: 1001
            case .protocolError: 1002
            case .unsupportedData: 1003
            case .noStatusReceived: 1005
            case .abnormalClosure: 1006
            case .invalidFramePayloadData: 1007
            case .policyViolation: 1008
            case .messageTooBig: 1009
            case .mandatoryExtensionMissing: 1010
            case .internalServerError: 1011
            case .tlsHandshakeFailure: 1015
            case .unlisted(let number): number
            }
        }
    }
}
