import FerryPlatform

/// Why a load failed. Cancellation is not one of these: it throws `CancellationError`.
///
/// ```swift
/// do {
///     try await session.data(for: request)
/// } catch FerryError.Code.hostNotFound {
///     showOfflineNotice()
/// } catch let error as FerryError where !error.mayHaveReachedServer {
///     sendLater(request)
/// }
/// ```
public struct FerryError: Error, Sendable {
    private struct Details {
        var code: Code
        var message: String
        var cause: (any Error)?
        var url: URL?
        var mayHaveReachedServer: Bool = false
        var response: FerryResponse<Data>?
        var exchange: (any ExchangeRecord)?
        var attachments = Attachments()
    }

    /// Keeps the error, and any result that can hold one, to a single word.
    private final class Box: Sendable {
        let details: Details

        init(_ details: Details) { self.details = details }
    }

    private var box: Box

    private var details: Details {
        get { box.details }
        set { box = Box(newValue) }
    }

    /// Makes an error, as a transport or middleware does. Keep secrets out of `message`.
    public init(_ code: Code, _ message: String, cause: (any Error)? = nil) {
        box = Box(Details(code: code, message: message, cause: cause))
    }

    /// Makes an error from a failed system call, adding the system's own words to `message`.
    package init(_ code: Code, _ message: String, errno: Int32) {
        let isLimit: Bool = errno == EMFILE || errno == ENFILE || errno == ENOMEM
        let code: Code = isLimit ? .systemLimitReached : errno == ENOSPC || errno == EDQUOT ? .diskFull : code
        let cause: POSIXError? = POSIXErrorCode(rawValue: errno).map { POSIXError($0) }
        self.init(code, "\(message): \(String(cString: strerror(errno)))", cause: cause)
    }

    /// The kind of failure.
    public var code: Code { details.code }

    /// What went wrong, in a sentence without the URL.
    public var message: String { details.message }

    /// The underlying error, such as a `POSIXError` or a `DecodingError`.
    public var cause: (any Error)? { details.cause }

    /// The URL that failed, without its user, password, query and fragment, any of which may be a secret.
    public var url: URL? {
        get { details.url }
        set { details.url = newValue?.withoutSecrets }
    }

    /// Whether a server may have acted on any hop of the request. If false, the request is safe to resend.
    public var mayHaveReachedServer: Bool {
        get { details.mayHaveReachedServer }
        set { details.mayHaveReachedServer = newValue }
    }

    /// The response, for `unacceptableStatus`, `decodingFailed` and `unsafeRedirect`. A streamed body is cut to its
    /// start.
    ///
    /// To decode an error response, accept its status, as in `decode(Problem.self, accepting: 400..<600)`.
    public package(set) var response: FerryResponse<Data>? {
        get { details.response }
        set { details.response = newValue }
    }

    package var attachments: Attachments {
        get { details.attachments }
        set { details.attachments = newValue }
    }

    /// The exchange that the error ended.
    package var exchange: (any ExchangeRecord)? {
        get { details.exchange }
        set { details.exchange = newValue }
    }

    /// The system's error number, where a system call failed.
    package var errno: Int32? { (cause as? POSIXError)?.code.rawValue }

    /// Adds the request's context to the error. An existing URL is kept.
    package func during(_ request: FerryRequest, mayHaveReachedServer: Bool) -> FerryError {
        var error: FerryError = self
        if url == nil { error.url = request.url }
        if mayHaveReachedServer { error.mayHaveReachedServer = true }
        if let load = request.load { error.attachments[HopLog.self] = load.hopLog }
        return error
    }
}

extension Error {
    /// Adds a request's context to a `FerryError`. Any other error passes through.
    package func addingContext(_ request: FerryRequest, mayHaveReachedServer: Bool) -> any Error {
        (self as? FerryError)?.during(request, mayHaveReachedServer: mayHaveReachedServer) ?? self
    }
}

extension FerryError: CustomStringConvertible, LocalizedError, CustomReflectable {
    /// The message and the URL, on one line.
    public var description: String { url.map { "\(message) (\($0.absoluteString))" } ?? message }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    /// Shows the code alone beside the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: ["code": code]) }
}
