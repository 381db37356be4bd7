import FerryBytes
import FerryPlatform

/// Why JSON could not be read or written, and where. Errors of the byte source pass through unchanged.
///
/// ```swift
/// do {
///     let order = try FerryJSONDecoder().decode(Order.self, from: data)
/// } catch let error as FerryJSONError {
///     print(error)  // Expected a number but found a string (line 4, column 14, at /items/0/price)
/// }
/// ```
public struct FerryJSONError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The kind of a failure. Later versions may add to the set.
    public struct Code: Hashable, Sendable, CustomStringConvertible {
        /// The code's name.
        public let description: String

        /// The text is not JSON.
        public static let malformed = Code(description: "malformed")
        /// The text is empty, or ends before the document does.
        public static let truncated = Code(description: "truncated")
        /// The character encoding is unknown, or the bytes are not valid in it.
        public static let invalidEncoding = Code(description: "invalidEncoding")
        /// A value is nested too deeply, or is too large for its limit or for memory.
        public static let limitExceeded = Code(description: "limitExceeded")
        /// A JSON Pointer is not well formed.
        public static let invalidPointer = Code(description: "invalidPointer")
        /// The document does not have exactly one array at the pointer.
        public static let arrayNotFound = Code(description: "arrayNotFound")
        /// A value is valid JSON but does not fit the Swift type.
        ///
        /// `cause` is the `DecodingError`. A stream can continue with its next element.
        public static let mismatch = Code(description: "mismatch")
        /// A value cannot be represented in JSON, or a writer's methods were called in an order that would not produce
        /// valid JSON.
        public static let unrepresentable = Code(description: "unrepresentable")

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? FerryJSONError)?.code == code }
    }

    /// The kind of failure.
    public let code: Code

    /// What went wrong, without the location.
    public let message: String

    /// The line number, starting at 1. Nil if the error has no position in a text, as when writing.
    public let line: Int?

    /// The column in Unicode scalars, from 1.
    public let column: Int?

    /// The value at fault, as a JSON Pointer. It is empty for the root.
    public let path: String

    /// The underlying error, such as a `DecodingError`.
    public let cause: (any Error)?

    init(
        _ code: Code, _ message: String, at position: TextPosition? = nil, path: [PathStep] = [],
        cause: (any Error)? = nil
    ) {
        self.code = code
        self.message = message
        self.line = position?.line
        self.column = position?.column
        self.path = path.pointer
        self.cause = cause
    }

    /// The message and the location, on one line that is safe to print.
    public var description: String { Wording.sentence(message, line: line, column: column, path: path) }

    /// The same as ``description``.
    public var errorDescription: String? { description }
}
