import FerryClient
import FerryCore
import FerryPlatform

extension FerrySession {
    /// Sends a file as the request's body, without holding it in memory. A GET becomes a POST.
    ///
    /// If the server offers the IETF's resumable uploads, an interrupted upload resumes from the server's offset.
    public func upload(for request: FerryRequest, fromFile file: URL) async throws -> FerryResponse<Data> {
        try await upload(for: request, fromFile: file, options: FerryUploadOptions())
    }

    /// Sends a file by the protocol that `options` choose.
    ///
    /// - Returns: The response to the request that sent the last byte. If that was lost, the response to a HEAD that
    ///   found the upload complete.
    /// - Throws: `unacceptableStatus` if a tus server refuses, or if a status such as 401 stops the upload.
    ///   ``FerryError/uploadResumeData`` lets you resume it later.
    @discardableResult
    public func upload(
        for request: FerryRequest, fromFile file: URL, options: FerryUploadOptions
    ) async throws -> FerryResponse<Data> {
        let job = UploadJob(request, file: file, options: options)
        return try await upload(job, as: try register(job.request, phase: .running))
    }

    /// Makes a task that does what ``upload(for:fromFile:options:)`` does.
    public func uploadTask(
        for request: FerryRequest, fromFile file: URL, options: FerryUploadOptions = FerryUploadOptions()
    ) -> FerryTask<FerryResponse<Data>> {
        let job = UploadJob(request, file: file, options: options)
        return makeTask(for: job.request) { try await self.upload(job, as: $0) }
    }

    /// Finishes an upload. If the file has changed, or the server has dropped the upload, it starts from the beginning.
    ///
    /// - Parameters:
    ///   - resumeData: The resume data of the earlier upload.
    ///   - request: The earlier request, with fresh credentials if need be. By default ``FerryUploadResumeData/url``.
    ///   - options: The upload's options. A tus upload always resumes with tus.
    /// - Returns: The response that the earlier upload would have returned.
    @discardableResult
    public func upload(
        resuming resumeData: FerryUploadResumeData, with request: FerryRequest? = nil,
        options: FerryUploadOptions = FerryUploadOptions()
    ) async throws -> FerryResponse<Data> {
        let job = UploadJob(resuming: resumeData, with: try request ?? resumeData.request(), options: options)
        return try await upload(job, as: try register(job.request, phase: .running))
    }

    /// Makes a task that does what ``upload(resuming:with:options:)`` does.
    ///
    /// - Throws: `invalidResumeData` if there is neither a request nor a ``FerryUploadResumeData/url``.
    public func uploadTask(
        resuming resumeData: FerryUploadResumeData, with request: FerryRequest? = nil,
        options: FerryUploadOptions = FerryUploadOptions()
    ) throws -> FerryTask<FerryResponse<Data>> {
        let job = UploadJob(resuming: resumeData, with: try request ?? resumeData.request(), options: options)
        return makeTask(for: job.request) { try await self.upload(job, as: $0) }
    }

    /// Asks the server to delete an unfinished upload. One that may have completed is left alone.
    ///
    /// - Throws: `unacceptableStatus` if the server refuses, as one that cannot delete uploads does.
    public func discardUpload(_ resumeData: FerryUploadResumeData, with request: FerryRequest? = nil) async throws {
        guard !resumeData.stored.mayBeComplete else { return }
        let job = UploadJob(resuming: resumeData, with: try request ?? resumeData.request(), options: .init())
        try await perform(try register(job.request, phase: .running)) { load in
            try await Upload(job, session: self, load: load).terminate()
        }
    }

    private func upload(_ job: UploadJob, as entry: LoadRegistry.Entry) async throws -> FerryResponse<Data> {
        try await perform(entry) { load in
            guard let folder = job.options.resumeFolder, job.options.resumption != .never else {
                return try await job.run(in: self, for: load) { try await buffer($0) }
            }
            let journal: UploadJournal = try await UploadJournal.open(for: job, in: folder)
            defer { journal.close() }
            var job: UploadJob = job
            job.resumeData = journal.resumeData ?? job.resumeData
            job.save = { try await journal.save($0.resumeData) }
            do {
                let response: FerryResponse<Data> = try await job.run(in: self, for: load) { try await buffer($0) }
                await journal.remove()
                return response
            } catch let error as FerryError where error.code == .uploadOutcomeUnknown {
                await journal.remove()
                throw error
            }
        }
    }
}

extension FerryResponse {
    /// The URL that the server gave a resumable upload. A tus server usually has the file there.
    public var uploadURL: URL? { attachments[UploadURL.self]?.url }
}

struct UploadURL: Sendable {
    let url: URL
}
