import FerryPlatform

/// Why a document could not be read. The source's errors and cancellation pass through unchanged.
///
/// ```swift
/// do {
///     feed = try await FerryXMLTree(reading: body)
/// } catch FerryXMLError.Code.truncated {
///     retryLater()
/// }
/// ```
public struct FerryXMLError: Error, Sendable, Hashable, CustomStringConvertible, LocalizedError {
    /// A kind of failure. Later versions may add more.
    public struct Code: Sendable, Hashable, CustomStringConvertible {
        /// The code's name.
        public let description: String

        /// The input breaks a rule of XML 1.0.
        public static let malformed = Code(description: "malformed")
        /// The input ends before the document does.
        public static let truncated = Code(description: "truncated")
        /// The input names an encoding that this system cannot read.
        public static let unsupportedEncoding = Code(description: "unsupportedEncoding")
        /// The input has bytes that its encoding does not allow.
        public static let invalidEncoding = Code(description: "invalidEncoding")
        /// The document needs an entity from outside itself, and those are never loaded.
        public static let externalEntity = Code(description: "externalEntity")
        /// The document exceeds a limit that ``FerryXMLReadingOptions`` describes, or libxml2 runs out of memory.
        public static let limitExceeded = Code(description: "limitExceeded")

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? FerryXMLError)?.code == code }
    }

    /// The kind of failure.
    public let code: Code
    /// What went wrong, without the position.
    public let message: String
    /// The name of the option that raises the exceeded limit.
    package private(set) var limit: String?
    /// Whether lenient parsing was off and might repair this kind of error.
    package private(set) var suggestsLenience: Bool = false
    var position = Position()

    init(_ code: Code, _ message: String) {
        self.code = code
        self.message = message
    }

    /// The line at which reading stopped, from 1.
    public var line: Int { position.line }

    /// The column in that line, in characters, starting at 1.
    public var column: Int { position.column }

    /// The message and the position, on one line.
    public var description: String {
        "\(message) (line \(line), column \(column))" + (limit.map { "; raise \($0) to allow it" } ?? "")
            + (suggestsLenience ? "; the option isLenient repairs the usual faults of feeds" : "")
    }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    func at(_ position: Position) -> FerryXMLError {
        var error: FerryXMLError = self
        error.position = position
        return error
    }

    func suggestingLenience(_ isStrict: Bool) -> FerryXMLError {
        var error: FerryXMLError = self
        error.suggestsLenience = isStrict && (code == .malformed || code == .externalEntity)
        return error
    }

    static var outOfMemory: FerryXMLError { .limit("There is not enough memory to read the document") }

    static func limit(_ what: String, option: String? = nil) -> FerryXMLError {
        var error = FerryXMLError(.limitExceeded, what)
        error.limit = option
        return error
    }
}

struct Position: Sendable, Hashable {
    var line: Int = 1
    var column: Int = 1

    mutating func advance(over utf8: some Sequence<UInt8>) {
        for byte: UInt8 in utf8 {
            if byte == .lineFeed {
                line = line + 1
                column = 1
            } else if !UTF8.isContinuation(byte) {
                column += 1
            }
        }
    }
}
