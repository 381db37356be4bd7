extension FerryError {
    /// The kind of a failure. The set is open: modules and later versions add to it.
    public struct Code: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
        /// A stable name, the same as that of the code's property.
        public let rawValue: String

        /// Makes a code.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The code's name.
        public var description: String { rawValue }

        /// Lets `catch` match an error by its code.
        public static func ~= (code: Code, error: any Error) -> Bool { (error as? FerryError)?.code == code }
    }
}

// MARK: The request or the session

extension FerryError.Code {
    /// The URL has no host, a bad host name or a port out of range.
    public static let invalidURL = Self(rawValue: "invalidURL")
    /// The session has no transport for the URL's scheme.
    public static let unsupportedScheme = Self(rawValue: "unsupportedScheme")
    /// The request cannot be sent as it is, such as one whose method is not a token.
    public static let invalidRequest = Self(rawValue: "invalidRequest")
    /// A header name is not a token, or its value contains a line break or other control character.
    public static let invalidHeader = Self(rawValue: "invalidHeader")
    /// A setting is out of range, or names a file that cannot be used.
    public static let invalidConfiguration = Self(rawValue: "invalidConfiguration")
    /// The session's transport cannot honour one of its settings.
    public static let unsupportedSetting = Self(rawValue: "unsupportedSetting")
    /// The session was invalidated before the request began.
    public static let sessionInvalidated = Self(rawValue: "sessionInvalidated")
    /// The process is out of file descriptors, threads or memory.
    public static let systemLimitReached = Self(rawValue: "systemLimitReached")
}

// MARK: Connections

extension FerryError.Code {
    /// The host's name could not be resolved.
    public static let hostNotFound = Self(rawValue: "hostNotFound")
    /// Every address of the host refused the connection or could not be reached.
    public static let cannotConnect = Self(rawValue: "cannotConnect")
    /// The connection closed before the response headers arrived.
    public static let connectionLost = Self(rawValue: "connectionLost")
    /// The server repeatedly refused the request without processing it.
    public static let requestRefused = Self(rawValue: "requestRefused")
    /// Connecting took longer than the connect timeout.
    public static let connectTimedOut = Self(rawValue: "connectTimedOut")
    /// The server sent and accepted no data, or no connection became free, within the idle timeout.
    public static let idleTimedOut = Self(rawValue: "idleTimedOut")
    /// The whole load took longer than the total timeout.
    public static let totalTimedOut = Self(rawValue: "totalTimedOut")
}

// MARK: TLS

extension FerryError.Code {
    /// TLS failed for a reason other than the server's certificate.
    public static let tlsFailed = Self(rawValue: "tlsFailed")
    /// The server's certificate does not chain to a trusted root.
    public static let certificateUntrusted = Self(rawValue: "certificateUntrusted")
    /// A certificate in the server's chain has expired.
    public static let certificateExpired = Self(rawValue: "certificateExpired")
    /// A certificate in the server's chain is not valid yet. The clock may be wrong.
    public static let certificateNotYetValid = Self(rawValue: "certificateNotYetValid")
    /// The server's certificate is for another host.
    public static let certificateWrongHost = Self(rawValue: "certificateWrongHost")
}

// MARK: Responses

extension FerryError.Code {
    /// The peer violated the protocol, for example by sending two different lengths.
    public static let malformedMessage = Self(rawValue: "malformedMessage")
    /// The header fields exceed the limit.
    public static let headersTooLarge = Self(rawValue: "headersTooLarge")
    /// The body ended before it was complete.
    public static let truncatedBody = Self(rawValue: "truncatedBody")
    /// A body or line that had to be held in memory exceeds the limit.
    public static let bodyTooLarge = Self(rawValue: "bodyTooLarge")
    /// A compressed body is damaged or cut short.
    public static let decompressionFailed = Self(rawValue: "decompressionFailed")
    /// The redirects exceed the limit, as they do in a loop.
    public static let tooManyRedirects = Self(rawValue: "tooManyRedirects")
    /// A redirect leads to something that is not an http or https URL.
    public static let invalidRedirect = Self(rawValue: "invalidRedirect")
    /// Following a redirect would drop the request's body, send it to another origin, or downgrade to http.
    /// ``FerryError/response`` has the redirect.
    public static let unsafeRedirect = Self(rawValue: "unsafeRedirect")
    /// The status is not one that the caller accepts. See ``FerryError/response``.
    public static let unacceptableStatus = Self(rawValue: "unacceptableStatus")
    /// The body could not be decoded as the requested text or type.
    public static let decodingFailed = Self(rawValue: "decodingFailed")
}

// MARK: Bodies and files

extension FerryError.Code {
    /// A one-shot body was needed a second time.
    public static let bodyAlreadyRead = Self(rawValue: "bodyAlreadyRead")
    /// A body gave more or fewer bytes than its stated length.
    public static let bodyLengthMismatch = Self(rawValue: "bodyLengthMismatch")
    /// The source of the request's body threw. Its error is the cause.
    public static let requestBodyFailed = Self(rawValue: "requestBodyFailed")
    /// A file could not be opened or read.
    public static let cannotReadFile = Self(rawValue: "cannotReadFile")
    /// A file could not be created, written or renamed.
    public static let cannotWriteFile = Self(rawValue: "cannotWriteFile")
    /// The disk is full, or the quota is used up.
    public static let diskFull = Self(rawValue: "diskFull")
    /// A database could not be read or written, is damaged, or belongs to another program.
    public static let databaseFailed = Self(rawValue: "databaseFailed")
    /// A database was written by a newer version of Ferry. It was left as it is.
    public static let databaseTooNew = Self(rawValue: "databaseTooNew")
}
