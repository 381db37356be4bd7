import FerryPlatform

/// Why an XPath or XQuery expression could not be compiled or evaluated.
public struct FerryXMLQueryError: Error, Sendable, Hashable, CustomStringConvertible, LocalizedError {
    /// A kind of failure. Later versions may add more.
    public struct Code: Sendable, Hashable, CustomStringConvertible {
        /// The code's name.
        public let description: String

        /// The query is wrong whatever the document: bad syntax, or an unknown variable, function or prefix.
        public static let invalidQuery = Code(description: "invalidQuery")
        /// The query uses a feature outside the supported subset, which the message names.
        public static let unsupported = Code(description: "unsupported")
        /// A value has the wrong type or form, or the query raised an error itself.
        public static let evaluationFailed = Code(description: "evaluationFailed")
        /// The query exceeds one of the limits that ``FerryXMLQueryLimits`` describes.
        public static let limitExceeded = Code(description: "limitExceeded")

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? FerryXMLQueryError)?.code == code }
    }

    /// The kind of failure.
    public let code: Code
    /// The W3C's name for the error, such as `XPTY0004`, where there is one.
    public let standardCode: String?
    /// What went wrong, without the position.
    public let message: String
    /// The name of the setting that raises the exceeded limit.
    package private(set) var limit: String?
    var position: Position?

    init(code: Code, standardCode: String? = nil, _ message: String) {
        self.code = code
        self.standardCode = standardCode
        self.message = message
    }

    init(_ standardCode: String, _ message: String) {
        let isStatic: Bool = standardCode.dropFirst(2).starts(with: "ST")
        self.init(code: isStatic ? .invalidQuery : .evaluationFailed, standardCode: standardCode, message)
    }

    /// The line in the query, from 1, for an error found while compiling.
    public var line: Int? { position?.line }

    /// The column in that line, in characters, starting at 1.
    public var column: Int? { position?.column }

    /// The message, the position and the standard code, on one line.
    public var description: String {
        let notes: [String] = [position.map { "line \($0.line), column \($0.column) of the query" }, standardCode]
            .compactMap(\.self)
        if let limit { return "\(message); raise \(limit) to allow it" }
        return notes.isEmpty ? message : "\(message) (\(notes.joined(separator: "; ")))"
    }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    static func type(_ message: String) -> FerryXMLQueryError { FerryXMLQueryError("XPTY0004", message) }

    static func limit(_ message: String, setting: String? = nil) -> FerryXMLQueryError {
        var error = FerryXMLQueryError(code: .limitExceeded, message)
        error.limit = setting
        return error
    }

    static func unsupported(_ feature: String, standardCode: String? = nil) -> FerryXMLQueryError {
        FerryXMLQueryError(code: .unsupported, standardCode: standardCode, "\(feature) is not supported")
    }
}
