import FerryClient
import FerryCore
import FerryPlatform

extension Upload {
    func askOffset() async throws -> Step {
        guard let upload = state.resumeData else { return .start }
        let file: UploadFile = try await resumedFile(of: upload)
        var response: FerryResponse<FerryBody> = try await send(try requests.question(about: upload))
        defer { response.body.abandon() }
        switch UploadStatus(of: upload, in: response) {
        case .complete:
            // A tus server states the file's length here, which is not that of this response's body.
            response.headers["Content-Length"] = nil
            return .done(response.replacingBody(with: .empty))
        case .incomplete(let offset):
            if let limits = UploadLimits(statedIn: response.headers, dialect: upload.stored.dialect) {
                state.limits = limits
            }
            try await state.noteIncomplete(at: offset)
            return .append
        case .gone: return try await step(afterLosing: upload)
        case .unknown where response.status == 403 && upload.stored.dialect == .tus && !upload.stored.mayBeComplete:
            // In tus this may mean that the upload is gone. If the credential is at fault, creating fails too.
            try countRestart(orThrow: Self.lost)
            return try await create(in: .tus, for: file)
        case .unknown where isStale(upload, given: response.status):
            // Start again. Otherwise resume data that the server no longer honours would fail every later run.
            return try await startAgain(orThrow: Self.lost)
        case .unknown:
            try await response.validated()
            throw FerryError(.malformedMessage, "The server's answer about the upload has no valid Upload-Offset")
        }
    }

    /// Starts again, unless that might complete the upload twice.
    func step(afterLosing upload: FerryUploadResumeData) async throws -> Step {
        guard upload.stored.mayBeComplete, !job.isIdempotent else { return try await startAgain(orThrow: Self.lost) }
        // Keep the saved resume data until its owner has reported this error.
        await state.close()
        try await forget()
        var error = FerryError(
            .uploadOutcomeUnknown,
            "The upload may have completed: its last byte was sent, and the server no longer knows it")
        error.url = job.request.url
        error.mayHaveReachedServer = true
        throw error
    }

    /// Whether an earlier run's upload is on a server that cannot be reached although the request's own server can.
    /// Its resume data would otherwise fail every later run.
    func hasLostItsServer(_ upload: FerryUploadResumeData, given error: FerryError) async -> Bool {
        guard [.hostNotFound, .cannotConnect, .connectTimedOut].contains(error.code),
            upload.stored.location == job.resumeData?.stored.location, requests.isOnAnotherServer(upload),
            let response = try? await send(requests.probe(in: upload.stored.dialect))
        else { return false }
        response.body.abandon()
        return !UploadStatus.isUnavailable(response.status)
    }

    func append() async throws -> Step {
        guard let upload = state.resumeData, let file else { return .start }
        try state.limits.check(file.length)
        try await file.checkUnchanged()
        let range: Range<Int64> = state.limits.nextRange(
            from: upload.bytesSent, of: file.length, chunkSize: job.options.chunkSize,
            holdingBackLastByte: holdsBackLastByte)
        let id: UploadState.RequestID = state.beginRequest()
        let request: FerryRequest = try requests.append(
            range, to: upload, body: UploadBody.make(range, of: file, state: state, in: id, for: load))
        if range.isEmpty { try await state.willSendLastByte(in: id) }
        load.noteUploaded(range.lowerBound, of: file.length)
        return try await step(after: try await send(request), to: range, of: upload, isCreation: false)
    }

    /// - Parameter isCreation: Whether it answers the caller's own request, and not a PATCH.
    func step(
        after response: FerryResponse<FerryBody>, to range: Range<Int64>, of upload: FerryUploadResumeData,
        isCreation: Bool
    ) async throws -> Step {
        let result = AppendResult(of: response, to: range, of: upload, isCreation: isCreation)
        if result == .complete { return .done(response) }
        state.beginRequest()
        if result == .rejected { return try await end(with: response, of: upload) }
        defer { response.body.abandon() }

        switch result {
        case .accepted(let offset):
            try await state.noteIncomplete(at: offset)
            return .append
        case .gone where range.upperBound == upload.bytesExpected && !job.isIdempotent:
            // It may be the application's answer to the finished upload.
            let whole: FerryResponse<Data> = try await session.buffer(response)
            if try await status(of: upload) == .complete {
                return try await end(with: whole.replacingBody(with: .data(whole.body)), of: upload)
            }
            return upload.stored.dialect == .tus ? try await startAgain(orThrow: Self.lost) : .askOffset
        case .redirected:
            let whole: FerryResponse<Data> = try await session.buffer(response)
            guard try await hasEnded(upload) else {
                throw FerryError(
                    .uploadStalled, "The server redirected the upload's last request without completing it")
            }
            return .done(whole.replacingBody(with: .data(whole.body)))
        case .gone: return try await startAgain(orThrow: Self.lost)
        case .unclear where range.lowerBound > lastUnclearOffset:
            lastUnclearOffset = range.lowerBound
            return .askOffset
        case .refused where response.status == 400 && holdsBackLastByte:
            // Some servers accept only certain chunk sizes, except for the last chunk.
            holdsBackLastByte = false
            return .askOffset
        case .refused: try await state.noteIncomplete(at: range.lowerBound)
        case .rejectedIfComplete:
            let whole: FerryResponse<Data> = try await session.buffer(response)
            guard try await hasEnded(upload) else { throw whole.statusFailure }
            return try await end(with: whole.replacingBody(with: .data(whole.body)), of: upload)
        default: break
        }
        try await response.validated()
        throw FerryError(.uploadStalled, "The server answered \(response.status) without taking any bytes")
    }

    /// Whether to abandon an upload after a HEAD response that does not report its state.
    private func isStale(_ upload: FerryUploadResumeData, given status: FerryStatus) -> Bool {
        guard !UploadStatus.mayPass(status), !upload.stored.mayBeComplete || job.isIdempotent else { return false }
        // A 2xx without an offset, for an upload created in this run, is a server bug that a new upload would hit too.
        return !status.isSuccess || upload.stored.location == job.resumeData?.stored.location
    }

    private static var lost: FerryError { FerryError(.uploadStalled, "The server keeps dropping the upload") }

    /// Opens the file if necessary, and throws `fileChanged` unless it is the version that the server has part of.
    private func resumedFile(of upload: FerryUploadResumeData) async throws -> UploadFile {
        if let file { return file }
        let opened: UploadFile = try await UploadFile.require(job.file, for: load)
        guard opened.version == upload.stored.file else { throw opened.changeFailure }
        file = opened
        return opened
    }

    /// Whether the server accepts no more bytes for this upload. False if its status is unavailable.
    private func hasEnded(_ upload: FerryUploadResumeData) async throws -> Bool {
        [.complete, .gone].contains(try await status(of: upload))
    }

    private func status(of upload: FerryUploadResumeData) async throws -> UploadStatus {
        let response: FerryResponse<FerryBody>
        do { response = try await send(try requests.question(about: upload)) } catch is FerryError { return .unknown }
        response.body.abandon()
        let status = UploadStatus(of: upload, in: response)
        if case .incomplete(let offset) = status { try await state.noteIncomplete(at: offset) }
        return status
    }

    /// Ends with the server's refusal of the upload as a whole.
    private func end(with response: FerryResponse<FerryBody>, of upload: FerryUploadResumeData) async throws -> Step {
        var response: FerryResponse<FerryBody> = response
        // The caller may put it in an error, and the path of the upload's own URL may be a secret.
        if response.request.method == .patch { response.request.url = job.request.url }
        do {
            try await forget()
            if upload.stored.dialect == .tus { try await response.validated() }
            return .done(response)
        } catch var error as FerryError {
            response.body.abandon()
            error.url = job.request.url
            throw error
        }
    }
}

extension FerryResponse<Data> {
    fileprivate var statusFailure: FerryError { error(.unacceptableStatus, "The server answered \(status)") }
}
