import Dispatch
import FerryClient
import FerryCore
import FerryPlatform

extension FerrySession {
    // MARK: To a file

    /// Saves a URL to a file.
    @discardableResult
    public func download(
        from url: URL, to destination: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(for: FerryRequest(url: url), to: destination, options: options)
    }

    /// Saves a response's body to a file, which appears, or replaces an earlier one, only when it is whole and checked.
    ///
    /// - Returns: The response. One that was put together from ranges has the status 200.
    /// - Throws: `unacceptableStatus` for a status other than 2xx, `diskFull`, `cannotWriteFile`, and what `options`
    ///   check for. After any error the destination is as it was.
    @discardableResult
    public func download(
        for request: FerryRequest, to destination: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(try register(request, phase: .running), .file(destination), options)
    }

    /// Makes a task that does what ``download(for:to:options:)`` does.
    public func downloadTask(
        for request: FerryRequest, to destination: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) -> FerryTask<FerryResponse<URL>> {
        makeTask(for: request) { try await self.download($0, .file(destination), options) }
    }

    /// Makes a download task that calls `completion` once, on `queue`, however it ends.
    public func downloadTask(
        for request: FerryRequest, to destination: URL, options: FerryDownloadOptions = FerryDownloadOptions(),
        queue: DispatchQueue, completion: @escaping @Sendable (Result<FerryResponse<URL>, any Error>) -> Void
    ) -> FerryTask<FerryResponse<URL>> {
        makeTask(for: request, completion: queue.delivering(to: completion)) {
            try await self.download($0, .file(destination), options)
        }
    }

    // MARK: Into a folder

    /// Saves what is at a URL in `folder`, as ``download(for:into:options:)`` does.
    @discardableResult
    public func download(
        from url: URL, into folder: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(for: FerryRequest(url: url), into: folder, options: options)
    }

    /// Saves a response's body in `folder`, under its ``FerryResponse/suggestedFilename``.
    ///
    /// The name cannot lead out of the folder, and replaces no file unless ``FerryDownloadOptions/existingFile`` says
    /// so. The response's body is the file's URL.
    @discardableResult
    public func download(
        for request: FerryRequest, into folder: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(try register(request, phase: .running), .folder(folder), options)
    }

    /// Makes a task that does what ``download(for:into:options:)`` does.
    public func downloadTask(
        for request: FerryRequest, into folder: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) -> FerryTask<FerryResponse<URL>> {
        makeTask(for: request) { try await self.download($0, .folder(folder), options) }
    }

    // MARK: Resuming

    /// Finishes a download. If the server's file has changed, or the bytes are gone, it starts from the beginning.
    ///
    /// - Parameters:
    ///   - resumeData: What the earlier download left.
    ///   - request: Where the same file is now, and with which headers. By default ``FerryResumeData/url``, with none.
    ///   - options: It is always resumable, and keeps the earlier SHA-256 and media type unless these give others.
    /// - Returns: What the earlier download would have.
    @discardableResult
    public func download(
        resuming resumeData: FerryResumeData, with request: FerryRequest? = nil,
        options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        let entry: LoadRegistry.Entry = try register(try request ?? resumeData.request(), phase: .running)
        return try await download(entry, .resuming(resumeData), options)
    }

    /// Makes a task that does what ``download(resuming:with:options:)`` does.
    ///
    /// - Throws: `invalidResumeData` if there is neither a request nor a ``FerryResumeData/url``.
    public func downloadTask(
        resuming resumeData: FerryResumeData, with request: FerryRequest? = nil,
        options: FerryDownloadOptions = FerryDownloadOptions()
    ) throws -> FerryTask<FerryResponse<URL>> {
        makeTask(for: try request ?? resumeData.request()) {
            try await self.download($0, .resuming(resumeData), options)
        }
    }

    private func download(
        _ entry: LoadRegistry.Entry, _ goal: DownloadJob.Goal, _ options: FerryDownloadOptions
    ) async throws -> FerryResponse<URL> {
        try await perform(entry) { load in
            do {
                return try await DownloadJob(goal, options: options, session: self, load: load).run()
            } catch {
                throw error.addingContext(of: load)
            }
        }
    }
}

extension FerryResumeData {
    fileprivate func request() throws(FerryError) -> FerryRequest {
        guard let url else {
            let message: String = "Resume data does not keep a URL with a user or a query; pass the request again"
            throw FerryError(.invalidResumeData, message)
        }
        return FerryRequest(url: url)
    }
}

/// Marks the response of a download that left the earlier file as it was.
struct UnchangedFile: Sendable {}

extension FerryResponse where Body == URL {
    /// Whether the file was already there with these bytes, and was not touched. The status is then 304 if the server
    /// said so, and 200 if the bytes were compared.
    public var isFileUnchanged: Bool { attachments[UnchangedFile.self] != nil }
}
