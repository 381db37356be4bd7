import FerryClient
import FerryCore
import FerryPlatform

extension Upload {
    /// Below this size, attempting the upload costs no more than asking a tus server for its limit.
    private static let sizeWorthAsking: Int64 = 1 << 20

    func start() async throws -> Step {
        isPreparing = false
        file = nil
        if job.options.resumption == .tus { return try await startWithTus() }
        guard job.options.resumption == .automatic, requests.allowsDraft,
            hearsInformationalResponses || job.options.chunkSize != nil,
            let file = try await UploadFile.open(job.file, for: load), file.length > 0
        else { return try await sendPlainly() }
        self.file = file
        if job.options.chunkSize != nil, let limits = try await askForLimits(in: .draft) {
            try limits.check(file.length)
            return try await create(in: .draft, for: file)
        }
        return try await hearsInformationalResponses ? sendWhole(file) : sendPlainly()
    }

    /// Whether the session delivers 1xx responses. A custom transport may refuse a request that asks for them.
    private var hearsInformationalResponses: Bool {
        #if FERRY_ENGINE
            session.configuration.transport == nil
        #else
            false
        #endif
    }

    private func startWithTus() async throws -> Step {
        guard requests.origin.isHTTP else { throw FerryError(.unsupportedScheme, "tus needs an http or https URL") }
        guard job.request.trailers == nil else { throw FerryError(.invalidRequest, "A tus upload has no trailers") }
        let file: UploadFile = try await UploadFile.require(job.file, for: load)
        self.file = file
        if file.length > Self.sizeWorthAsking { try await askForLimits(in: .tus)?.check(file.length) }
        return try await create(in: .tus, for: file)
    }

    /// Nil if the server states no limits. For the draft, that means that it does not support resumable uploads.
    private func askForLimits(in dialect: UploadDialect) async throws -> UploadLimits? {
        try await prepare()
        let response: FerryResponse<FerryBody> = try await send(requests.probe(in: dialect))
        defer { response.body.abandon() }
        // A busy server must not be mistaken for one that does not support chunks.
        if UploadStatus.isUnavailable(response.status) { try await response.validated() }
        return response.status.isSuccess ? UploadLimits(statedIn: response.headers, dialect: dialect) : nil
    }

    private func prepare() async throws {
        guard !isPreparing else { return }
        // After a 403 from a tus server, the old upload's resume data is kept until a new upload exists.
        if state.resumeData == nil { try await state.forget(isRepeatable: true) }
        isPreparing = true
    }

    /// Creates an upload without any content, so that its URL is saved before it can complete.
    func create(in dialect: UploadDialect, for file: UploadFile) async throws -> Step {
        var request: FerryRequest = requests.creation(in: dialect, length: file.length)
        if file.length == 0 {
            // An empty tus upload is complete as soon as it exists, so this is a POST like any other.
            try await forget()
            request.retryPolicy = job.request.retryPolicy
        } else {
            try await prepare()
        }
        let id: UploadState.RequestID = state.beginRequest()
        let response: FerryResponse<FerryBody> = try await send(request)
        let limits: UploadLimits = UploadLimits(statedIn: response.headers, dialect: dialect) ?? UploadLimits()
        if dialect == .draft, !response.status.isSuccess, !UploadStatus.isUnavailable(response.status) {
            return .done(response)
        }
        do {
            if response.status == 413 { try limits.check(file.length) }
            try await response.validated()
            var upload: FerryUploadResumeData = try requests.resumeData(
                from: response.replacingBody(with: ()), dialect: dialect, version: file.version)
            upload.stored.mayBeComplete = file.length == 0
            try await state.adopt(upload, limits: limits, for: id)
        } catch {
            response.body.abandon()
            throw error
        }
        isPreparing = false
        guard file.length > 0 else { return .done(response) }
        response.body.abandon()
        return .append
    }

    private func sendPlainly() async throws -> Step {
        try await forget()
        return .done(try await session.fetch(job.request, for: load))
    }

    /// Sends the caller's request with the headers that ask for a 104. If no 104 arrives, it is an ordinary request.
    private func sendWhole(_ file: UploadFile) async throws -> Step {
        try await forget()
        let id: UploadState.RequestID = state.beginRequest()
        var request: FerryRequest = requests.whole(
            UploadBody.make(0..<file.length, of: file, state: state, in: id, for: load))
        request.informationalHandler = {
            [state, requests, version = file.version, own = request.informationalHandler] in
            if let upload = requests.resumeData(offeredBy: $0, version: version) {
                let limits: UploadLimits = UploadLimits(statedIn: $0.headers, dialect: .draft) ?? UploadLimits()
                // The error can be ignored: the checkpoint that must precede the last byte would fail too.
                try? await state.adopt(upload, limits: limits, for: id)
            }
            await own?($0)
        }
        if case var policy = request.retryPolicy ?? session.configuration.retryPolicy, policy.limit > 0 {
            // Once the server has created an upload, resume it instead of retrying the request.
            policy.hook = { [state, own = policy.hook] retry in
                guard state.resumeData == nil else { return false }
                return try await own?(retry) ?? true
            }
            request.retryPolicy = policy
        }

        load.noteUploaded(0, of: file.length)
        let response: FerryResponse<FerryBody> = try await session.fetch(request, for: load)
        guard let upload = state.resumeData else { return .done(response) }
        return try await step(after: response, to: 0..<file.length, of: upload, isCreation: true)
    }
}
