import FerryPlatform

/// Why a byte stream could not be read or written. The stream's own errors pass through unchanged.
public struct FerryByteError: Error, Hashable, Sendable, CustomStringConvertible, LocalizedError {
    /// The kind of a failure. Later versions may add to the set.
    public struct Code: Hashable, Sendable, CustomStringConvertible {
        /// The code's name.
        public let description: String

        /// The stream ended inside a number, a run of bytes or a frame.
        public static let truncated = Code(description: "truncated")
        /// A frame exceeds `maximumPayloadBytes`, or its length does not fit in the prefix.
        public static let frameTooLong = Code(description: "frameTooLong")
        /// A count is negative, a length is smaller than the prefix that it includes, or `prefixWidth` is out of range.
        public static let invalidLength = Code(description: "invalidLength")

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? FerryByteError)?.code == code }
    }

    /// The kind of failure.
    public let code: Code

    /// What went wrong, without the offset.
    public let message: String

    /// How many bytes of the stream precede the item that could not be read. Nil for a failure to write.
    public let offset: Int64?

    /// The message and the offset, on one line.
    public var description: String { offset.map { "\(message) (at byte \($0))" } ?? message }

    /// The same as ``description``.
    public var errorDescription: String? { description }
}
