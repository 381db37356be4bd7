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

    /// Saves a response's body to a file, which is created or replaced only once the body is complete and verified.
    ///
    /// Ferry verifies the length, and a SHA-256 or SHA-512 `Repr-Digest` in the headers or trailers unless it
    /// decompressed the body. A symbolic link is followed, and a replaced file keeps its permissions. A device or pipe
    /// is written directly and in order, so it receives bytes before they are verified.
    ///
    /// On HTTP/1.1 without TLS, a body with at least 4 MiB remaining goes to the file by `splice`, which saves a copy
    /// and uses two more file descriptors. It is read normally if it is hashed, decoded or rate-limited, if 16 other
    /// bodies are being spliced, or if the system refuses.
    ///
    /// A body keeps its `Content-Encoding` if its media type, or the name of the destination, the original URL, the
    /// final URL or `Content-Disposition`, says that the file has that format:
    ///
    /// - gzip: `.gz`, `.gzip`, `.tgz`, `.taz`, `.svgz`, `.emz`, `.wmz`, `.cpgz`, `application/gzip` and its older
    ///   spellings, and `*+gzip`.
    /// - zstd: `.zst`, `.zstd`, `.tzst`, `application/zstd` and `*+zstd`.
    /// - br: `.br` and `application/x-brotli`.
    /// - deflate: `.zz`, `.zlib` and `application/zlib`.
    ///
    /// If the server compressed such a file a second time, that layer is removed. Brotli and deflate have no magic
    /// number that would reveal this, so they are decoded if the request accepted the coding and the response has
    /// `Vary: Accept-Encoding`. A gzip file that really contains another gzip file looks doubly compressed: pass its
    /// `sha256`, or turn decoding off.
    ///
    /// - Returns: The response. If the file was assembled from ranges, its status is 200.
    /// - Throws: `unacceptableStatus` for a status other than 2xx, and for a 202, 204 or 205 to a GET, which carries no
    ///   file; `malformedMessage` for a partial response that was not requested; `diskFull`; `cannotWriteFile`; and the
    ///   errors of the checks in `options`. After any error the destination is unchanged.
    @discardableResult
    public func download(
        for request: FerryRequest, to destination: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(try register(request, phase: .running), .file(destination), options)
    }

    /// Makes a task that does what ``download(for:to:options:)`` does. Its progress includes bytes from earlier runs.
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

    /// Downloads a URL into `folder`, as ``download(for:into:options:)`` does.
    @discardableResult
    public func download(
        from url: URL, into folder: URL, options: FerryDownloadOptions = FerryDownloadOptions()
    ) async throws -> FerryResponse<URL> {
        try await download(for: FerryRequest(url: url), into: folder, options: options)
    }

    /// Saves a response's body in `folder`, under its ``FerryResponse/suggestedFilename``.
    ///
    /// The name cannot escape the folder. No file is replaced unless ``FerryDownloadOptions/existingFile`` says so. The
    /// response's body is the file's URL.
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

    /// Resumes a download. If the server's file has changed, or the partial file is gone, it starts over.
    ///
    /// The old bytes are discarded only when a whole file starts to arrive, or when they prove to be wrong.
    ///
    /// Ferry appends a 206 response only if its validator, length, path and content coding match. After any other 2xx,
    /// or a 304, 400, 412, 416 or 501, it starts over, unless a 416 shows that the file is already complete. Any other
    /// status fails the download and keeps its bytes. If the resumed file fails its digest, the whole file is
    /// downloaded again.
    ///
    /// Ferry also downloads up to 1 KiB of the existing bytes again and compares them. This catches most files that
    /// were replaced without a change of `ETag`, as nginx allows for two versions written in the same second.
    ///
    /// - Parameters:
    ///   - resumeData: The resume data of the earlier download.
    ///   - request: The file's current URL and headers. The default is ``FerryResumeData/url``, with no headers.
    ///   - options: The download is always resumable. The earlier SHA-256 and media type apply unless you set others.
    /// - Returns: The response, as the original call would have returned it.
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
    /// Whether the existing file already had this content, and was left untouched. The status is then 304 if the server
    /// said so, and 200 if Ferry compared the bytes.
    public var isFileUnchanged: Bool { attachments[UnchangedFile.self] != nil }
}
