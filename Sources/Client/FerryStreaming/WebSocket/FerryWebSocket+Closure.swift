import FerryClient
import FerryCore

extension FerryWebSocket {
    /// A WebSocket close code (RFC 6455 7.4). Codes 4000 to 4999 are reserved for applications.
    public struct CloseCode: RawRepresentable, Hashable, Sendable, ExpressibleByIntegerLiteral, CustomStringConvertible
    {
        /// The number.
        public let rawValue: Int

        /// Makes a code.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// Makes a code from a literal such as `4001`.
        public init(integerLiteral value: Int) { rawValue = value }

        /// A normal closure.
        public static var normal: Self { 1000 }
        /// The endpoint is shutting down or leaving.
        public static var goingAway: Self { 1001 }
        /// The peer violated the protocol.
        public static var protocolError: Self { 1002 }
        /// A message was of a kind that is not accepted.
        public static var unsupportedData: Self { 1003 }
        /// The close frame had no code. This value is never sent.
        public static var noStatus: Self { 1005 }
        /// A message's content was not valid, such as text that is not UTF-8.
        public static var invalidData: Self { 1007 }
        /// A message went against a policy.
        public static var policyViolation: Self { 1008 }
        /// A message was too large.
        public static var messageTooBig: Self { 1009 }
        /// The endpoint had an internal error.
        public static var internalError: Self { 1011 }

        /// The number.
        public var description: String { String(rawValue) }

        var mayBeSent: Bool { [1000...1003, 1007...1014, 3000...4999].contains { $0.contains(rawValue) } }
        var isOrderly: Bool { self == .normal || self == .goingAway || self == .noStatus }
    }

    /// The code and reason in a close frame.
    public struct Closure: Hashable, Sendable {
        /// Its code.
        public let code: CloseCode
        /// Its reason, which may be empty.
        public let reason: String

        package init(code: CloseCode, reason: String = "") {
            self.code = code
            self.reason = reason
        }
    }
}

extension FerryError.Code {
    /// A WebSocket was used after it closed, or the server closed it with an error code.
    public static let webSocketClosed = Self(rawValue: "webSocketClosed")
}
