import FerryClient
import FerryCore
import FerryPlatform

/// Builds the requests of both protocols from the caller's request. It does no I/O.
struct UploadRequests: Sendable {
    /// These headers describe the bytes of one message, and would be wrong on any other.
    private static let messageFields: [String] = [
        "Content-Digest", "Content-Length", "Content-MD5", "Content-Range", "Digest", "Expect", "Trailer",
        "Transfer-Encoding", "X-Amz-Content-SHA256",
    ]
    /// These are about the request that creates the upload, and not about the upload's own URL.
    private static let creationFields: [String] =
        RedirectRules.bodyFields + [
            "Content-Disposition", "Idempotency-Key", "If-Match", "If-Modified-Since", "If-None-Match", "If-Range",
            "If-Unmodified-Since", "Range", "Signature", "Signature-Input", "Upload-Concat", "Upload-Metadata",
        ]
    /// Deleting an old upload must not delay the one that follows.
    private static let terminationTimeout: Duration = .seconds(5)

    let origin: Origin
    private let original: FerryRequest
    private let file: URL
    private let options: FerryUploadOptions
    private let redirectPolicy: FerryRedirectPolicy

    init(for job: UploadJob, configuration: FerrySession.Configuration) throws {
        origin = try (job.request.target ?? RequestTarget(url: job.request.url)).origin
        original = job.request
        file = job.file
        options = job.options
        redirectPolicy = job.request.redirectPolicy ?? configuration.redirectPolicy
    }

    /// False if the rest could not be sent in another request, or if the caller sets upload protocol headers itself.
    var allowsDraft: Bool {
        origin.isHTTP && original.trailers == nil
            && !["Tus-Resumable", "Upload-Complete", "Upload-Draft-Interop-Version", "Upload-Offset"]
                .contains(where: original.headers.contains)
    }

    /// The value of `Upload-Metadata`.
    static func encode(_ metadata: [String: String]) -> String {
        metadata.sorted { $0.key < $1.key }
            .map { $1.isEmpty ? $0 : "\($0) \(Data($1.utf8).base64EncodedString())" }.joined(separator: ",")
    }

    // MARK: To the caller's URL

    /// The caller's request, marked so that a server that supports the draft creates a resumable upload for it.
    func whole(_ body: FerryBody) -> FerryRequest {
        var request: FerryRequest = original
        request.body = body
        request.body?.mediaType = original.body?.mediaType
        request.headers[UploadDialect.draft.versionField.name] = UploadDialect.draft.versionField.value
        request.headers["Upload-Complete"] = "?1"
        return request
    }

    func probe(in dialect: UploadDialect) -> FerryRequest {
        var request: FerryRequest = bare(.options)
        // The OPTIONS request to a tus server carries no version.
        if dialect == .draft { request.headers[dialect.versionField.name] = dialect.versionField.value }
        // Only the redirects of the upload request that follows matter.
        request.redirectPolicy = .never
        return request
    }

    func creation(in dialect: UploadDialect, length: Int64) -> FerryRequest {
        var request: FerryRequest = original
        for name in Self.messageFields { request.headers[name] = nil }
        request.body = .data(Data(), mediaType: dialect == .draft ? original.body?.mediaType : nil)
        request.retryPolicy = .never
        request.headers[dialect.versionField.name] = dialect.versionField.value
        request.headers["Upload-Length"] = String(length)
        guard dialect == .tus else {
            request.headers["Upload-Complete"] = "?0"
            return request
        }
        let name: String = file.lastPathComponent
        let type: String = original.headers["content-type"] ?? MediaTypes.guess(forFileName: name)
        request.headers["Content-Type"] = nil
        if !request.headers.contains("upload-metadata") {
            let metadata = options.metadata.merging(["filename": name, "filetype": type]) { own, _ in own }
            request.headers["Upload-Metadata"] = Self.encode(metadata)
        }
        return request
    }

    // MARK: From the server's answer

    /// Nil unless `response` is a 104 that Ferry can use.
    func resumeData(offeredBy response: FerryResponse<Void>, version: FileVersion) -> FerryUploadResumeData? {
        let (name, value): (String, String) = UploadDialect.draft.versionField
        // If a middleware has changed the body, the server's offsets are not those of the file.
        guard response.status == 104, response.headers[name] == value, response.request.body?.length == version.size
        else { return nil }
        return try? resumeData(from: response, dialect: .draft, version: version)
    }

    func resumeData(
        from response: FerryResponse<Void>, dialect: UploadDialect, version: FileVersion
    ) throws -> FerryUploadResumeData {
        guard let location = UploadLocation(namedIn: response, for: original.url) else {
            throw FerryError(
                .malformedMessage,
                "The server answered \(response.status) without a valid Location; check that the URL creates uploads")
        }
        _ = try target(of: location, isNamedSecurely: response.url.scheme?.lowercased() == "https")
        let isPlain: Bool =
            original.headers.isEmpty && original.credential == nil && options.metadata.isEmpty
            && UploadLocation.isPlainHTTP(original.url.absoluteString) && original.method.rawValue.utf8.count <= 64
        return FerryUploadResumeData(
            FerryUploadResumeData.Stored(
                dialect: dialect, location: location, path: try file.filePath(or: .cannotReadFile), file: version,
                url: isPlain ? original.url.absoluteString : nil, method: isPlain ? original.method.rawValue : nil))
    }

    // MARK: To the upload's URL

    func isOnAnotherServer(_ upload: FerryUploadResumeData) -> Bool {
        guard let (_, target) = try? target(of: upload.stored.location, isNamedSecurely: false) else { return false }
        return !origin.isSameServer(as: target.origin)
    }

    func question(about upload: FerryUploadResumeData) throws -> FerryRequest { try request(.head, to: upload) }

    func append(_ range: Range<Int64>, to upload: FerryUploadResumeData, body: FerryBody) throws -> FerryRequest {
        var fields: FerryHeaders = [
            "Content-Type": upload.stored.dialect.appendMediaType, "Upload-Offset": String(range.lowerBound),
        ]
        if upload.stored.dialect == .draft {
            fields["Upload-Complete"] = range.upperBound == upload.bytesExpected ? "?1" : "?0"
        }
        var request: FerryRequest = try request(.patch, to: upload, fields: fields)
        request.body = body
        request.isUpload = true
        return request
    }

    func termination(of upload: FerryUploadResumeData) throws -> FerryRequest {
        var request: FerryRequest = try request(.delete, to: upload)
        request.timeouts.connect = Self.terminationTimeout
        request.timeouts.idle = Self.terminationTimeout
        return request
    }

    private func request(
        _ method: FerryMethod, to upload: FerryUploadResumeData, fields: FerryHeaders = [:]
    ) throws -> FerryRequest {
        let (url, target): (URL, RequestTarget) = try target(of: upload.stored.location, isNamedSecurely: false)
        var fields: FerryHeaders = fields
        fields[upload.stored.dialect.versionField.name] = upload.stored.dialect.versionField.value
        var request: FerryRequest = bare(method)
        request.url = url
        request.credential = original.ownCredential
        for field in fields { request.headers[field.name] = field.value }
        if let hook = redirectPolicy.hook, let limit = redirectPolicy.limit {
            // A redirect hook was written for the caller's request, and might restore that request's body. So it is
            // called only for a 303 to a PATCH, which leads to the upload's result.
            request.redirectPolicy = .follow(limit: limit, allowing: redirectPolicy.permissions) { redirect in
                guard method == .patch, redirect.request.body == nil,
                    redirect.response.status == 303 || redirect.response.request.method != .patch
                else { return nil }
                var next: FerryRequest? = try await hook(redirect)
                next?.body = nil
                return next
            }
        }
        guard !origin.isSameServer(as: target.origin) else { return request }
        request.headers["Host"] = nil
        guard !options.trustsOtherOrigins else { return request }
        request.attachments[ThirdPartyRequest.self] = ThirdPartyRequest(keeping: fields)
        return request
    }

    private func target(of location: UploadLocation, isNamedSecurely: Bool) throws -> (URL, RequestTarget) {
        guard let url = location.url(for: original.url), let target = try? RequestTarget(url: url) else {
            throw FerryError(.invalidURL, "The upload's URL is not valid")
        }
        if origin.isSecure || isNamedSecurely, !target.origin.isSecure,
            !redirectPolicy.permissions.contains(.httpsToHTTP)
        {
            throw FerryError(
                .unsafeRedirect,
                "The server put the upload at \(target.origin), which is not encrypted. Use that URL, or allow .httpsToHTTP in redirectPolicy"
            )
        }
        return (url, target)
    }

    /// The caller's request with its settings and credentials, but without its body or content headers.
    private func bare(_ method: FerryMethod) -> FerryRequest {
        var request: FerryRequest = original
        request.method = method
        request.body = nil
        request.trailers = nil
        request.isUpload = false
        request.bypassesCache = true
        request.retryPolicy = .never
        for name in Self.messageFields + Self.creationFields { request.headers[name] = nil }
        return request
    }
}
