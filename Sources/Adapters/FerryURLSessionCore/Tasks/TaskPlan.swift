import Ferry
import Foundation

/// What a task was made to do.
package struct TaskPlan: Sendable {
    package typealias Handler<Content> = @Sendable (Content?, URLResponse?, (any Error)?) -> Void

    /// A body to upload instead of the request's own.
    package enum Upload: Sendable {
        case data(Data)
        case file(URL)
        /// A stream that the delegate provides.
        case stream
    }

    /// A handler that receives the content instead of the delegate.
    package enum Completion: Sendable {
        case data(Handler<Data>)
        case file(Handler<URL>)
        /// Called as soon as the response headers have arrived.
        case stream(Handler<FerryBody>)
    }

    /// Nil for resume data that cannot be read.
    package var request: URLRequest?
    package var upload: Upload?
    package var completion: Completion?
    var resumeData: ResumeData?
    var uploadResumeData: UploadResumeData?
    /// Whether the completion resumes an async call. If so, it bypasses the delegate queue, and a downloaded file is
    /// kept.
    var isAwaited: Bool = false

    package init(_ request: URLRequest, upload: Upload? = nil, completion: Completion? = nil) {
        self.request = request
        self.upload = upload
        self.completion = completion
    }

    init(resuming data: Data, completion: Completion? = nil) {
        resumeData = ResumeData(data)
        request = resumeData?.request
        self.completion = completion
    }

    init(resumingUpload data: Data, completion: Completion? = nil) {
        uploadResumeData = UploadResumeData(data)
        request = uploadResumeData?.originalRequest
        upload = uploadResumeData.map { .file($0.upload.file) }
        self.completion = completion
    }
}

/// What a task has loaded, unless it gave that to its delegate.
package enum TaskContent: Sendable {
    case none
    case data(Data)
    case file(URL)
}

/// Does a task's work. Cancelling the task cancels the Swift task that this runs in.
package protocol TaskDriver: AnyObject, Sendable {
    func run() async throws -> TaskContent

    /// Called when the task is suspended or resumed. A driver that has a `LoadControl` can ignore it.
    func suspensionDidChange()

    /// Whether an outcome that no delegate or handler received stays stored for a later session.
    var keepsOutcome: Bool { get }
    /// Called once the outcome has been delivered to the delegate or the handler, or discarded. It may be called twice.
    func didReportCompletion() async
}

extension TaskDriver {
    package var keepsOutcome: Bool { false }
    package func suspensionDidChange() {}

    package func didReportCompletion() async {}
}
