import Ferry
import Foundation

/// What a task was made to do.
package struct TaskPlan: Sendable {
    package typealias Handler<Content> = @Sendable (Content?, URLResponse?, (any Error)?) -> Void

    /// What takes the place of the request's own body.
    package enum Upload: Sendable {
        case data(Data)
        case file(URL)
        /// From the delegate.
        case stream
    }

    /// Who gets the content in place of the delegate.
    package enum Completion: Sendable {
        case data(Handler<Data>)
        case file(Handler<URL>)
        /// Called as soon as the head has come.
        case stream(Handler<FerryBody>)
    }

    /// Nil for resume data that cannot be read.
    package var request: URLRequest?
    package var upload: Upload?
    package var completion: Completion?
    var resumeData: ResumeData?
    var uploadResumeData: UploadResumeData?
    /// Whether the completion resumes an async call, which needs no turn on the delegate queue and keeps its file.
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

    /// The task has been suspended or resumed. One that has a `LoadControl` needs no telling.
    func suspensionDidChange()

    /// Whether an outcome that nobody is told of stays stored for a later session.
    var keepsOutcome: Bool { get }
    /// The delegate or the handler has been given the outcome. It may be called twice.
    func didReportCompletion() async
}

extension TaskDriver {
    package var keepsOutcome: Bool { false }
    package func suspensionDidChange() {}

    package func didReportCompletion() async {}
}
