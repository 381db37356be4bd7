import FerryClient
import FerryCore
import FerryPlatform

/// The parameters of one upload, and where its progress is saved.
package struct UploadJob: Sendable {
    /// The state that must be on disk before the upload continues.
    package struct Checkpoint: Hashable, Sendable {
        package let resumeData: FerryUploadResumeData?
        /// Whether it is safe to rerun the job from here: it cannot complete the upload twice, or doing so is harmless.
        package let isRepeatable: Bool
    }

    package typealias Saver = @Sendable (Checkpoint) async throws -> Void

    /// With the file as its body.
    package var request: FerryRequest
    let file: URL
    let options: FerryUploadOptions
    package var resumeData: FerryUploadResumeData?
    /// Saves each checkpoint. It is not called on success or `uploadOutcomeUnknown`. The owner drops the resume data
    /// after recording or reporting those, so that a crash in between leads to a status query, not a second upload.
    package var save: Saver?
    /// The retry policy for steps that are safe to repeat. It overrides the request's and the session's.
    package var resumePolicy: FerryRetryPolicy?

    package init(_ request: FerryRequest, file: URL, options: FerryUploadOptions) {
        var request: FerryRequest = request
        // The caller's own body knows whether a pipe has been read, and so whether it may be sent again.
        if request.body?.fileURL != file { request.body = .file(file) }
        request.isUpload = true
        if request.method == .get || options.resumption == .tus { request.method = .post }
        self.request = request
        self.file = file
        self.options = options
    }

    init(resuming resumeData: FerryUploadResumeData, with request: FerryRequest, options: FerryUploadOptions) {
        var options: FerryUploadOptions = options
        if resumeData.stored.dialect == .tus { options.resumption = .tus }
        self.init(request, file: resumeData.file, options: options)
        self.resumeData = resumeData
    }

    /// The same for every run of one upload. It leaves out the usual credentials, which may be renewed between runs.
    package var key: String {
        let fields: [String] = request.headers.map { "\($0.name.lowercased()): \($0.value)" }
            .filter { !$0.hasPrefix("authorization:") && !$0.hasPrefix("cookie:") }
        let parts: [String] = [
            file.absoluteURL.path(percentEncoded: true), request.method.rawValue, request.url.sourceFingerprint,
            request.credential?.user ?? "", options.resumption.rawValue, UploadRequests.encode(options.metadata),
        ]
        return fingerprint(of: (parts + fields.sorted()).joined(separator: "\n"))
    }

    /// Whether its first request carries no content, and so is safe to repeat. A checkpoint says when that changes.
    package var beginsSafely: Bool { resumeData != nil || options.resumption == .tus || options.chunkSize != nil }

    /// Whether it does no harm if the server gets the whole file twice.
    var isIdempotent: Bool {
        options.resumption != .tus
            && (request.method.isIdempotent || request.headers["idempotency-key"]?.isEmpty == false)
    }

    /// Sends the file as part of `load`, and returns the final response's head.
    package func fetch(in session: FerrySession, for load: LoadControl) async throws -> FerryResponse<FerryBody> {
        do {
            try options.validate()
            return try await Upload(self, session: session, load: load).run()
        } catch {
            throw adding(resumeDataOf: load, to: error.addingContext(of: load))
        }
    }

    /// Sends the file as part of `load`, and lends the final response to `body`.
    package func run<Value>(
        in session: FerrySession, for load: LoadControl, _ body: (FerryResponse<FerryBody>) async throws -> Value
    ) async throws -> Value {
        let response: FerryResponse<FerryBody> = try await fetch(in: session, for: load)
        defer { response.body.abandon() }
        do {
            return try await body(response)
        } catch {
            throw adding(resumeDataOf: load, to: error)
        }
    }

    private func adding(resumeDataOf load: LoadControl, to error: any Error) -> any Error {
        guard var error = error as? FerryError, let resumeData = load.uploadResumeData else { return error }
        error.attachments[FerryUploadResumeData.self] = resumeData
        error.mayHaveReachedServer = true
        // The path of the upload's own URL may be a secret.
        error.url = request.url
        return error
    }
}

/// Marks the failure of a step that is safe to repeat, and that the upload has retried as far as its policy allows.
struct ResumableFailure: Sendable {}

extension FerryError {
    /// Whether running the same upload again, with any resume data, cannot complete it twice.
    package var isOfResumableUpload: Bool { attachments.contains(ResumableFailure.self) }
}

extension FerryRetryPolicy {
    /// This policy, extended with the failures that are transient in a resumable upload. A conflict or a lock means
    /// that the server is still handling an interrupted request.
    package var resumingUploads: FerryRetryPolicy {
        var policy: FerryRetryPolicy = self
        policy.statusCodes.formUnion([409, 423, 500])
        policy.errorCodes.insert(.uploadStalled)
        return policy
    }
}
