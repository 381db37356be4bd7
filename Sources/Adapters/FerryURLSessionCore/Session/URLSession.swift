import Ferry
import Foundation
import Synchronization

/// Apple's `URLSession`, on Ferry's engine.
///
/// Its `Sendable` conformance is unchecked only because the class is open. A lock protects all mutable state.
///
/// A failure is a `URLError`, with the original `FerryError` in `userInfo[NSUnderlyingErrorKey]`. Each `URLError` code
/// below stands for the Ferry errors that follow it:
///
/// - `cancelled`: `CancellationError`, `sessionInvalidated`, `authenticationCancelled`
/// - `badURL`: `invalidURL`
/// - `unsupportedURL`: `unsupportedScheme`
/// - `cannotFindHost`: `hostNotFound`
/// - `cannotConnectToHost`: `cannotConnect`, `proxyFailed`, `addressForbidden`
/// - `notConnectedToInternet`: `cannotConnect` if there is no route, `cellularPathForbidden`, `meteredPathForbidden`
/// - `networkConnectionLost`: `connectionLost`, `requestRefused`, `truncatedBody`, `webSocketClosed`,
///   `uploadOutcomeUnknown`
/// - `timedOut`: `connectTimedOut`, `idleTimedOut`, `totalTimedOut`
/// - `secureConnectionFailed`: `tlsFailed`
/// - `serverCertificateUntrusted`: `certificateUntrusted`, `certificateWrongHost`, `pinMismatch`
/// - `serverCertificateHasBadDate`: `certificateExpired`
/// - `serverCertificateNotYetValid`: `certificateNotYetValid`
/// - `userAuthenticationRequired`: `proxyAuthenticationRequired`
/// - `cannotParseResponse`: `malformedMessage`
/// - `badServerResponse`: `headersTooLarge`, `invalidRedirect`, `unsafeRedirect`, `unacceptableStatus`,
///   `webSocketHandshakeFailed`, `uploadStalled`
/// - `httpTooManyRedirects`: `tooManyRedirects`
/// - `dataLengthExceedsMaximum`: `bodyTooLarge`, `uploadTooLarge`
/// - `cannotDecodeRawData`: `decompressionFailed`
/// - `cannotDecodeContentData`: `decodingFailed`
/// - `resourceUnavailable`: `notCached`
/// - `requestBodyStreamExhausted`: `bodyAlreadyRead`, `bodyLengthMismatch`, `requestBodyFailed`, `fileChanged`
/// - `fileDoesNotExist`, `fileIsDirectory`, `noPermissionsToReadFile` or `cannotOpenFile`: `cannotReadFile`
/// - `cannotWriteToFile`: `cannotWriteFile`, `diskFull`
/// - `unknown`: any other, such as `unsupportedSetting`
open class URLSession: NSObject, @unchecked Sendable {
    /// The shared session. It uses the shared storages and the registered protocols, and cannot be invalidated.
    open class var shared: URLSession { sharedInstance }

    private static let sharedInstance = URLSession()

    /// Where delegate methods and completion handlers run.
    public let delegateQueue: OperationQueue

    let settings: URLSessionConfiguration
    /// The underlying Ferry session, or the error for an unsupported setting, which fails every task.
    package let engine: Result<FerrySession, any Error>
    package let registry: TaskRegistry
    let background: (any BackgroundTransfers)?
    let signIns = SignIns()
    private let name = Mutex<String?>(nil)

    /// Makes a session with the default configuration.
    public override init() {
        settings = .default
        engine = Self.makeEngine(settings)
        background = nil
        registry = TaskRegistry(delegate: nil, firstIdentifier: 1)
        delegateQueue = Self.makeQueue()
    }

    /// Makes a session. It keeps its delegate until it is invalidated. Without a queue it makes a serial one.
    public init(
        configuration: URLSessionConfiguration, delegate: (any URLSessionDelegate)? = nil,
        delegateQueue queue: OperationQueue? = nil
    ) {
        settings = configuration.duplicate()
        engine = Self.makeEngine(settings)
        background = settings.makeBackground?()
        // A background session's identifiers must differ from those of earlier launches.
        registry = TaskRegistry(
            delegate: delegate, firstIdentifier: background == nil ? 1 : Int(Date().timeIntervalSince1970 * 1e6))
        delegateQueue = queue ?? Self.makeQueue()
        super.init()
        background?.restoreTasks(in: self)
    }

    private static func makeEngine(_ settings: URLSessionConfiguration) -> Result<FerrySession, any Error> {
        Result { FerrySession(configuration: try FerrySession.Configuration(forTasksOf: settings)) }
    }

    private static func makeQueue() -> OperationQueue {
        let queue = OperationQueue()
        queue.maxConcurrentOperationCount = 1
        return queue
    }

    /// A copy of the settings that it was made with.
    open var configuration: URLSessionConfiguration { settings.duplicate() }

    /// The delegate, until the session has become invalid.
    open var delegate: (any URLSessionDelegate)? { registry.delegate }

    /// A description of the session, for your own use.
    open var sessionDescription: String? {
        get { name.withLock { $0 } }
        set { name.withLock { $0 = newValue } }
    }

    var isShared: Bool { self === Self.sharedInstance }

    // MARK: Tasks

    /// Makes a task that gives a response's body to the delegate.
    open func dataTask(with request: URLRequest) -> URLSessionDataTask { add(URLSessionDataTask(), TaskPlan(request)) }

    /// Makes a task that gives a URL's content to the delegate.
    open func dataTask(with url: URL) -> URLSessionDataTask { dataTask(with: URLRequest(url: url)) }

    /// Makes a task that reads a response into memory.
    open func dataTask(
        with request: URLRequest, completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask {
        add(URLSessionDataTask(), TaskPlan(request, completion: .data(completionHandler)))
    }

    /// Makes a task that reads a URL's content into memory.
    open func dataTask(
        with url: URL, completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask {
        dataTask(with: URLRequest(url: url), completionHandler: completionHandler)
    }

    /// Makes a task that sends data in place of the request's own body.
    open func uploadTask(with request: URLRequest, from bodyData: Data) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(request, upload: .data(bodyData)))
    }

    /// Makes a task that sends a file in place of the request's own body.
    open func uploadTask(with request: URLRequest, fromFile fileURL: URL) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(request, upload: .file(fileURL)))
    }

    /// Makes a task that asks the delegate for a stream to send.
    open func uploadTask(withStreamedRequest request: URLRequest) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(request, upload: .stream))
    }

    /// Makes a task that sends data, or with nil the request's own body, and reads the response into memory.
    open func uploadTask(
        with request: URLRequest, from bodyData: Data?,
        completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionUploadTask {
        add(
            URLSessionUploadTask(),
            TaskPlan(request, upload: bodyData.map { .data($0) }, completion: .data(completionHandler)))
    }

    /// Makes a task that sends a file, and reads the response into memory.
    open func uploadTask(
        with request: URLRequest, fromFile fileURL: URL,
        completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(request, upload: .file(fileURL), completion: .data(completionHandler)))
    }

    /// Makes a task that resumes an upload that was cancelled or has failed.
    open func uploadTask(withResumeData resumeData: Data) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(resumingUpload: resumeData))
    }

    /// Makes a task that resumes an upload, and reads the response into memory.
    open func uploadTask(
        withResumeData resumeData: Data,
        completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionUploadTask {
        add(URLSessionUploadTask(), TaskPlan(resumingUpload: resumeData, completion: .data(completionHandler)))
    }

    /// Makes a task that saves a response's body to a file for the delegate.
    open func downloadTask(with request: URLRequest) -> URLSessionDownloadTask {
        add(URLSessionDownloadTask(), TaskPlan(request))
    }

    /// Makes a task that saves a URL's content to a file for the delegate.
    open func downloadTask(with url: URL) -> URLSessionDownloadTask { downloadTask(with: URLRequest(url: url)) }

    /// Makes a task that resumes a download that was cancelled or has failed.
    open func downloadTask(withResumeData resumeData: Data) -> URLSessionDownloadTask {
        add(URLSessionDownloadTask(), TaskPlan(resuming: resumeData))
    }

    /// Makes a task that saves a response's body to a file, which is removed when the handler returns.
    open func downloadTask(
        with request: URLRequest, completionHandler: @escaping @Sendable (URL?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDownloadTask {
        add(URLSessionDownloadTask(), TaskPlan(request, completion: .file(completionHandler)))
    }

    /// Makes a task that saves a URL's content to a file, which is removed when the handler returns.
    open func downloadTask(
        with url: URL, completionHandler: @escaping @Sendable (URL?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDownloadTask {
        downloadTask(with: URLRequest(url: url), completionHandler: completionHandler)
    }

    /// Makes a task that resumes a download. Its file is removed when the handler returns.
    open func downloadTask(
        withResumeData resumeData: Data,
        completionHandler: @escaping @Sendable (URL?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDownloadTask {
        add(URLSessionDownloadTask(), TaskPlan(resuming: resumeData, completion: .file(completionHandler)))
    }

    /// Makes a WebSocket task whose handshake is `request`.
    open func webSocketTask(with request: URLRequest) -> URLSessionWebSocketTask {
        add(URLSessionWebSocketTask(), TaskPlan(request))
    }

    /// Makes a WebSocket task.
    open func webSocketTask(with url: URL) -> URLSessionWebSocketTask { webSocketTask(with: URLRequest(url: url)) }

    /// Makes a WebSocket task that offers subprotocols.
    open func webSocketTask(with url: URL, protocols: [String]) -> URLSessionWebSocketTask {
        var request = URLRequest(url: url)
        if !protocols.isEmpty {
            request.setValue(protocols.joined(separator: ", "), forHTTPHeaderField: "Sec-WebSocket-Protocol")
        }
        return webSocketTask(with: request)
    }

    /// There are no stream tasks on Linux.
    @available(*, unavailable, message: "Use FerrySocketStream, in the FerrySockets product")
    public func streamTask(withHostName hostname: String, port: Int) -> URLSessionStreamTask { URLSessionStreamTask() }

    // MARK: The session's life

    /// Gives the tasks that have been resumed and have not ended.
    open func getAllTasks(completionHandler: @escaping @Sendable ([URLSessionTask]) -> Void) {
        Task { @concurrent in
            let tasks: [URLSessionTask] = await allTasks
            delegateQueue.addOperation { completionHandler(tasks) }
        }
    }

    /// Gives the same tasks by kind.
    open func getTasksWithCompletionHandler(
        _ completionHandler:
            @escaping @Sendable ([URLSessionDataTask], [URLSessionUploadTask], [URLSessionDownloadTask]) -> Void
    ) {
        getAllTasks { tasks in
            let (data, uploads, downloads) = Self.byKind(tasks)
            completionHandler(data, uploads, downloads)
        }
    }

    /// Rejects new tasks, and releases the delegate once the existing tasks have finished.
    open func finishTasksAndInvalidate() { invalidate(cancelling: false) }

    /// Rejects new tasks, cancels the existing ones, and then releases the delegate.
    open func invalidateAndCancel() { invalidate(cancelling: true) }

    /// Empties the cookie storage, the credential storage and the cache.
    open func reset(completionHandler: @escaping @Sendable () -> Void) {
        DispatchQueue.global().async { [self] in
            settings.urlCache?.removeAllCachedResponses()
            for cookie in settings.httpCookieStorage?.cookies ?? [] { settings.httpCookieStorage?.deleteCookie(cookie) }
            for (space, credentials) in settings.urlCredentialStorage?.allCredentials ?? [:] {
                for credential in credentials.values { settings.urlCredentialStorage?.remove(credential, for: space) }
            }
            flush(completionHandler: completionHandler)
        }
    }

    /// Makes later requests use new connections. The storages are always up to date.
    open func flush(completionHandler: @escaping @Sendable () -> Void) {
        try? engine.get().retireConnections()
        delegateQueue.addOperation(completionHandler)
    }
}
