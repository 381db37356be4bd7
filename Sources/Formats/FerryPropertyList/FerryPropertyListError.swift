import FerryJSON
import FerryPlatform

/// Why a property list could not be read, written or converted, and where.
public struct FerryPropertyListError: Error, Sendable, CustomStringConvertible, LocalizedError {
    /// The kind of a failure. Later versions may add to the set.
    public struct Code: Hashable, Sendable, CustomStringConvertible {
        /// The code's name.
        public let description: String

        /// The input is not a property list, or is damaged.
        public static let malformed = Code(description: "malformed")
        /// The input is empty, or ends before the list does.
        public static let truncated = Code(description: "truncated")
        /// The character encoding is unknown, or the bytes are not valid in it.
        public static let invalidEncoding = Code(description: "invalidEncoding")
        /// The list is too large or nested too deeply.
        public static let limitExceeded = Code(description: "limitExceeded")
        /// A value cannot be represented in the requested format.
        public static let unrepresentable = Code(description: "unrepresentable")

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool {
            (error as? FerryPropertyListError)?.code == code
        }
    }

    /// The kind of failure.
    public let code: Code

    /// What went wrong, without the location.
    public let message: String

    /// The line in XML or OpenStep text, from 1.
    public let line: Int?

    /// The column in Unicode scalars, from 1.
    public let column: Int?

    /// The byte offset of the error in a binary list.
    public let offset: Int?

    /// The value at fault, as a JSON Pointer. It is empty for the root.
    public var path: String { steps.pointer }

    var steps: [PathStep] = []

    init(_ code: Code, _ message: String, at position: TextPosition? = nil, offset: Int? = nil) {
        self.code = code
        self.message = message
        self.line = position?.line
        self.column = position?.column
        self.offset = offset
    }

    /// The message and the location, on one line that is safe to print.
    public var description: String { Wording.sentence(message, line: line, column: column, offset: offset, path: path) }

    /// The same as ``description``.
    public var errorDescription: String? { description }
}

/// Runs `body` for a container's child. An error's path is built as it propagates, so success costs nothing extra.
func within<Result>(_ step: PathStep, _ body: () throws -> Result) throws -> Result {
    do {
        return try body()
    } catch var error as FerryPropertyListError {
        error.steps.insert(step, at: 0)
        throw error
    }
}

/// Throws if a container inside `depth` others would exceed the nesting limit.
func checkDepth(_ depth: Int) throws {
    guard depth < PathStep.maximumDepth else { throw FerryPropertyListError(.limitExceeded, PathStep.tooDeep) }
}
