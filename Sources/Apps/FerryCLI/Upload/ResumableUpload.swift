import Ferry
import FoundationEssentials
import Synchronization

/// The upload of a file over HTTP, with the resume data that lets the next attempt or the next run continue it.
final class ResumableUpload: Sendable {
    private let file: URL
    private let options: FerryUploadOptions
    private let policy: FerryRetryPolicy
    /// Nil if nothing is kept for the next run.
    private let journal: UploadJournal?
    private let resumeData: Mutex<FerryUploadResumeData?>
    private let hasWarned = Atomic(false)

    init(
        of file: URL, for request: FerryRequest, options: FerryUploadOptions, policy: FerryRetryPolicy,
        arguments: Arguments
    ) async throws {
        let folder = URL(filePath: StateHome.path + "/ferry/uploads")
        let job = UploadJob(request, file: file, options: options)
        self.file = file
        self.options = options
        self.policy = policy
        journal = arguments[.resume] ? try await UploadJournal.open(for: job, in: folder) : nil
        resumeData = Mutex(journal?.resumeData)
    }

    /// Makes a task for one attempt.
    func task<Value: Sendable>(
        for request: FerryRequest, in session: FerrySession,
        _ body: @escaping @Sendable (FerryResponse<FerryBody>) async throws -> Value
    ) -> FerryTask<Value> {
        var job = UploadJob(request, file: file, options: options)
        // The library would send a GET as a POST, but here it was asked for with -X.
        if options.resumption != .tus { job.request.method = request.method }
        job.resumeData = resumeData.withLock { $0 }
        job.resumePolicy = policy
        job.save = { try await self.save($0.resumeData) }
        return session.makeTask(for: job.request) { [job] entry in
            try await session.perform(entry) { try await job.run(in: session, for: $0, body) }
        }
    }

    /// Call it after reporting the outcome. If the run is killed before that, the next run only queries the server.
    func finish() async { await journal?.remove() }

    private func save(_ latest: FerryUploadResumeData?) async throws {
        resumeData.withLock { $0 = latest }
        do {
            try await journal?.save(latest)
        } catch let error as FerryError where error.code != .destinationBusy {
            // A read-only home folder is no reason not to upload.
            guard !hasWarned.exchange(true, ordering: .relaxed) else { return }
            Console.shared.warn("\(error.message). Another run could not resume this upload")
        }
    }
}
