import Ferry
import Foundation
import Synchronization

/// One request of a ``URLSession``, with its redirects. It starts suspended.
///
/// Its `Sendable` conformance is unchecked only because the class is open. A lock protects all mutable state.
open class URLSessionTask: NSObject, NSCopying, ProgressReporting, @unchecked Sendable {
    /// The state of a task.
    public enum State: Int, Sendable {
        /// Under way.
        case running
        /// Not started, or paused.
        case suspended
        /// Cancelled, but not ended yet.
        case canceling
        /// Finished, successfully or with an error.
        case completed
    }

    package struct Fields {
        package var session: URLSession?
        package var plan: TaskPlan?
        package var currentRequest: URLRequest?
        package var response: URLResponse?
        package var countOfBytesExpectedToReceive: Int64 = 0
        var identifier: Int = 0
        var state: State = .suspended
        var suspendCount: Int = 1
        var work: Task<Void, Never>?
        var driver: (any TaskDriver)?
        /// Pauses the task's bodies, and interrupts its waits at the resource timeout.
        var control: LoadControl?
        /// The error that prevents the task from running, if any.
        var refusal: (any Error)?
        /// The download task that it has become.
        var successor: URLSessionTask?
        var delegate: (any URLSessionTaskDelegate)?
        var error: (any Error)?
        var metrics: URLSessionTaskMetrics?
        var resumeData: Data?
        var resumeDataHandlers: [@Sendable (Data?) -> Void] = []
        var progress: Progress?
        var countOfBytesSent: Int64 = 0
        var countOfBytesExpectedToSend: Int64 = 0
        var countOfBytesReceived: Int64 = 0
        var countOfBytesClientExpectsToSend: Int64 = NSURLSessionTransferSizeUnknown
        var countOfBytesClientExpectsToReceive: Int64 = NSURLSessionTransferSizeUnknown
        var taskDescription: String?
        var priority: Float = URLSessionTask.defaultPriority
        var earliestBeginDate: Date?
        var prefersIncrementalDelivery: Bool = true
    }

    /// The priority that a task starts with.
    public static let defaultPriority: Float = 0.5

    /// A low priority.
    public static let lowPriority: Float = 0.25

    /// A high priority.
    public static let highPriority: Float = 0.75

    package let fields = Mutex(Fields())
    let callbacks = CallbackQueue()

    /// Makes a task that belongs to no session and does nothing, for a test double to override.
    public override init() {}

    /// A number that no other task of its session has.
    open var taskIdentifier: Int { fields.withLock { $0.identifier } }

    /// The request as it was made.
    open var originalRequest: URLRequest? { fields.withLock { $0.plan?.request } }

    /// The request that is being loaded now, with the session's additional fields.
    open var currentRequest: URLRequest? { fields.withLock { $0.currentRequest } }

    /// The response, once its headers have arrived.
    open var response: URLResponse? { fields.withLock { $0.response } }

    /// The task's state.
    open var state: State { fields.withLock { $0.state } }

    /// Why it failed.
    open var error: (any Error)? { fields.withLock { $0.error } }

    /// How many bytes of the request's body have been sent.
    open var countOfBytesSent: Int64 { fields.withLock { $0.countOfBytesSent } }

    /// The length of the request's body, or -1 if that is unknown.
    open var countOfBytesExpectedToSend: Int64 { fields.withLock { $0.countOfBytesExpectedToSend } }

    /// How many bytes of the response's body have been received, after decompression.
    open var countOfBytesReceived: Int64 { fields.withLock { $0.countOfBytesReceived } }

    /// The length of the response's body, or -1 if that is unknown.
    open var countOfBytesExpectedToReceive: Int64 { fields.withLock { $0.countOfBytesExpectedToReceive } }

    /// A delegate for this task only. Methods that it does not implement are forwarded to the session's delegate.
    open var delegate: (any URLSessionTaskDelegate)? {
        get { fields.withLock { $0.delegate } }
        // The old one is freed outside the lock, since its deinit may call the task.
        set { _ = fields.withLock { exchange(&$0.delegate, with: newValue) } }
    }

    /// Your own description. A background session stores the value that is set when the task is resumed.
    open var taskDescription: String? {
        get { fields.withLock { $0.taskDescription } }
        set { fields.withLock { $0.taskDescription = newValue } }
    }

    /// From 0 to 1. It orders a background session's transfers, and has no other effect.
    open var priority: Float {
        get { fields.withLock { $0.priority } }
        set { fields.withLock { $0.priority = newValue } }
    }

    /// When a background session may start it.
    open var earliestBeginDate: Date? {
        get { fields.withLock { $0.earliestBeginDate } }
        set { fields.withLock { $0.earliestBeginDate = newValue } }
    }

    /// A hint for Apple's systems, which has no effect on Linux.
    open var countOfBytesClientExpectsToSend: Int64 {
        get { fields.withLock { $0.countOfBytesClientExpectsToSend } }
        set { fields.withLock { $0.countOfBytesClientExpectsToSend = newValue } }
    }

    /// A hint for Apple's systems, which has no effect on Linux.
    open var countOfBytesClientExpectsToReceive: Int64 {
        get { fields.withLock { $0.countOfBytesClientExpectsToReceive } }
        set { fields.withLock { $0.countOfBytesClientExpectsToReceive = newValue } }
    }

    /// A hint for Apple's systems, which has no effect on Linux.
    open var prefersIncrementalDelivery: Bool {
        get { fields.withLock { $0.prefersIncrementalDelivery } }
        set { fields.withLock { $0.prefersIncrementalDelivery = newValue } }
    }

    /// The task's progress: the bytes sent and received, out of those expected. Cancelling, pausing or resuming it does
    /// the same to the task.
    open var progress: Progress {
        defer { updateProgress() }
        return fields.withLock { fields in
            if let progress = fields.progress { return progress }
            let progress: Progress = .discreteProgress(totalUnitCount: -1)
            progress.isPausable = true
            progress.cancellationHandler = { [weak self] in self?.cancel() }
            progress.pausingHandler = { [weak self] in self?.suspend() }
            progress.resumingHandler = { [weak self] in self?.resume() }
            fields.progress = progress
            return progress
        }
    }

    /// Starts the task, or undoes one ``suspend()``.
    open func resume() { changeSuspendCount(by: -1) }

    /// Pauses the task, and keeps its connection open. Balance each call with one to ``resume()``.
    open func suspend() { changeSuspendCount(by: 1) }

    /// Ends the task with `URLError.cancelled`, unless it has ended already.
    open func cancel() { beginCancelling() }

    open override func copy() -> Any { self }

    /// The task itself.
    open func copy(with zone: NSZone? = nil) -> Any { self }
}

/// A task that gives a response's body to its delegate or its handler.
open class URLSessionDataTask: URLSessionTask, @unchecked Sendable {}

/// A data task that sends a body.
open class URLSessionUploadTask: URLSessionDataTask, @unchecked Sendable {
    /// Cancels the task, and passes the resume data for `uploadTask(withResumeData:)` to the handler.
    ///
    /// The data is nil unless the task sends a file, and the server has offered to resume it.
    open func cancel(byProducingResumeData completionHandler: @escaping @Sendable (Data?) -> Void) {
        beginCancelling(producingResumeData: completionHandler)
    }

    /// Cancels the task, and returns resume data for `uploadTask(withResumeData:)`, or nil if it cannot be resumed.
    public func cancelByProducingResumeData() async -> Data? {
        await withCheckedContinuation { done in cancel { done.resume(returning: $0) } }
    }
}

/// A task that saves a response's body to a file.
///
/// A GET can be resumed if its response was not compressed and has a strong `ETag`, or a `Last-Modified` at least a
/// second older than its `Date`. If the file has changed, the download starts over. An error status on resuming fails
/// the task with `badServerResponse` and new resume data.
open class URLSessionDownloadTask: URLSessionTask, @unchecked Sendable {
    /// Cancels the task, and passes the resume data for `downloadTask(withResumeData:)` to the handler. The data is nil
    /// if the download cannot be resumed.
    open func cancel(byProducingResumeData completionHandler: @escaping @Sendable (Data?) -> Void) {
        beginCancelling(producingResumeData: completionHandler)
    }

    /// Cancels the task, and returns resume data for `download(resumeFrom:)`, or nil if it cannot be resumed.
    public func cancelByProducingResumeData() async -> Data? {
        await withCheckedContinuation { done in cancel { done.resume(returning: $0) } }
    }
}

/// Declared only so that existing delegate methods compile. There are no stream tasks on Linux.
open class URLSessionStreamTask: URLSessionTask, @unchecked Sendable {}
