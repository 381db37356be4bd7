import FerryClient
import FerryCore
import FerryPlatform

/// Drives one upload through its steps, retries and restarts.
final class Upload {
    enum Step {
        case start
        case askOffset
        case append
        case done(FerryResponse<FerryBody>)
    }

    /// Ends the upload of a file that never stops changing, or to a server that drops every upload.
    private static let maximumRestarts: Int = 3

    let job: UploadJob
    let session: FerrySession
    let load: LoadControl
    let requests: UploadRequests
    let state: UploadState
    /// Nil until it is opened, and for anything but a regular file.
    var file: UploadFile?
    /// Whether the present step can be repeated although the server has no upload yet.
    var isPreparing: Bool = false
    /// Whether the last byte is sent in a separate request. For nearly all of the upload it is then known to be unsent,
    /// so an expired upload can restart without the risk that it had completed.
    var holdsBackLastByte: Bool
    /// The offset at which an unclear response was last followed up without a delay.
    var lastUnclearOffset: Int64 = -1
    private let policy: FerryRetryPolicy
    private let started: Uptime = .now
    private var retries: ResumeRetries?
    private var retryDelay: Duration?
    private var restartCount: Int = 0

    init(_ job: UploadJob, session: FerrySession, load: LoadControl) throws {
        let configuration: FerrySession.Configuration = session.configuration
        self.job = job
        self.session = session
        self.load = load
        state = UploadState(resumeData: job.resumeData, save: job.save)
        load.withAttachments { [state] in $0[UploadState.self] = state }
        requests = try UploadRequests(for: job, configuration: configuration)
        holdsBackLastByte = !job.isIdempotent && job.options.chunkSize == nil
        let standard: FerryRetryPolicy = configuration.retryPolicy.limit > 0 ? configuration.retryPolicy : .transient()
        policy = (job.resumePolicy ?? job.request.retryPolicy ?? standard).resumingUploads
    }

    func run() async throws -> FerryResponse<FerryBody> {
        do {
            var response: FerryResponse<FerryBody> = try await runSteps()
            await state.close()
            if let upload = state.resumeData, let url = upload.stored.location.url(for: job.request.url) {
                response.attachments[UploadURL.self] = UploadURL(url: url)
                load.noteUploaded(upload.bytesExpected, of: upload.bytesExpected)
            }
            return response
        } catch {
            state.beginRequest()
            await state.close()
            throw error
        }
    }

    private func runSteps() async throws -> FerryResponse<FerryBody> {
        var step: Step = job.resumeData == nil ? .start : .askOffset
        while true {
            do {
                switch step {
                case .start: step = try await start()
                case .askOffset: step = try await askOffset()
                case .append: step = try await append()
                case .done(let response): return response
                }
            } catch let error as FerryError {
                state.beginRequest()
                step = try await recover(from: error)
            }
        }
    }

    private func recover(from failure: FerryError) async throws -> Step {
        if failure.code == .fileChanged || failure.code == .uploadTooLarge {
            await terminateIfPossible()
            if failure.code == .fileChanged { return try await startAgain(orThrow: failure) }
            try await forget()
            throw failure
        }
        guard isPreparing || state.resumeData != nil else { throw failure }
        var error: FerryError = failure
        error.attachments[ResumableFailure.self] = ResumableFailure()

        // The retry is a status query, which is safe whatever the upload's own method is.
        var question = FerryRequest(url: job.request.url, method: .head)
        question.load = load
        if retries == nil {
            retries = ResumeRetries(policy: policy, request: question, bytes: state.resumeData?.bytesSent ?? 0)
        }
        guard
            let retry = retries?.retry(
                after: RetrySchedule.Attempt(endingIn: error, of: load, since: started),
                bytes: state.resumeData?.bytesSent ?? 0, chance: .random(in: 0...1)),
            try await policy.approves(retry)
        else {
            guard let upload = state.resumeData, await hasLostItsServer(upload, given: error) else { throw error }
            return try await step(afterLosing: upload)
        }
        try await load.interruptibly { [clock = session.configuration.clock] in try await clock.sleep(for: retry.delay)
        }
        retryDelay = retry.delay
        return state.resumeData == nil ? .start : .askOffset
    }

    /// Abandons the server's upload and starts a new one. The old one must be unable to complete.
    func startAgain(orThrow error: FerryError) async throws -> Step {
        isPreparing = false
        try await state.forget(isRepeatable: true)
        try countRestart(orThrow: error)
        return .start
    }

    func countRestart(orThrow error: FerryError) throws {
        restartCount += 1
        guard restartCount <= Self.maximumRestarts else { throw error }
        retries = nil
        lastUnclearOffset = -1
    }

    func forget() async throws {
        isPreparing = false
        try await state.forget(isRepeatable: job.isIdempotent)
    }

    /// Sends one of the protocol's own requests.
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        request.retryDelay = retryDelay.take()
        // Keeps the client certificate from being sent to an upload URL on another origin.
        if load.requestedOrigin == nil { load.requestedOrigin = requests.origin }
        try await load.checkpoint()
        return try await session.fetch(request, for: load)
    }

    /// Asks the server to delete the upload.
    func terminate() async throws {
        guard let upload = state.resumeData, !upload.stored.mayBeComplete else { return }
        let response: FerryResponse<FerryBody> = try await send(try requests.termination(of: upload))
        defer { response.body.abandon() }
        if !UploadStatus.isGone(response.status) { try await response.validated() }
    }

    /// A server that does not delete the upload lets it expire.
    private func terminateIfPossible() async { try? await terminate() }
}
