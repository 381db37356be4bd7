import FerryClient
import FerryCore

extension FerryWebSocket {
    /// Why a side closed (RFC 6455 7.4). Applications have 4000 to 4999 for their own use.
    public struct CloseCode: RawRepresentable, Hashable, Sendable, ExpressibleByIntegerLiteral, CustomStringConvertible
    {
        /// The number.
        public let rawValue: Int

        /// Makes a code.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// Makes a code from a literal such as `4001`.
        public init(integerLiteral value: Int) { rawValue = value }

        /// The work is done.
        public static var normal: Self { 1000 }
        /// The side is shutting down or leaving.
        public static var goingAway: Self { 1001 }
        /// The other side broke the protocol.
        public static var protocolError: Self { 1002 }
        /// A message was of a kind that is not accepted.
        public static var unsupportedData: Self { 1003 }
        /// The close gave no code. This one is never sent.
        public static var noStatus: Self { 1005 }
        /// A message's content was not valid, such as text that is not UTF-8.
        public static var invalidData: Self { 1007 }
        /// A message went against a policy.
        public static var policyViolation: Self { 1008 }
        /// A message was too large.
        public static var messageTooBig: Self { 1009 }
        /// The side met a fault of its own.
        public static var internalError: Self { 1011 }

        /// The number.
        public var description: String { String(rawValue) }

        var mayBeSent: Bool { [1000...1003, 1007...1014, 3000...4999].contains { $0.contains(rawValue) } }
        var isOrderly: Bool { self == .normal || self == .goingAway || self == .noStatus }
    }

    /// What a side said as it closed.
    public struct Closure: Hashable, Sendable {
        /// Its code.
        public let code: CloseCode
        /// Its reason, which may be empty.
        public let reason: String

        package init(code: CloseCode, reason: String = "") { (self.code, self.reason) = (code, reason) }
    }
}

extension FerryError.Code {
    /// A WebSocket was used after it closed, or its server closed it with a code that tells of a fault.
    public static let webSocketClosed: Self = Self(rawValue: "webSocketClosed")
}
