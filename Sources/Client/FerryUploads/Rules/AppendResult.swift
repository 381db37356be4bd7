import FerryCore

/// What the answer to a request with some of the file's bytes means.
enum AppendResult: Equatable {
    case complete
    case accepted(offset: Int64)
    /// A redirect has led to a page, which may be the result or a request to sign in.
    case redirected
    /// Only the server's offset can tell.
    case unclear
    /// The server has lost the upload, and this request has not completed it.
    case gone
    /// The server or a gateway could not answer, whatever has become of the bytes.
    case unavailable
    /// This request was turned away, and the upload stays as it was.
    case refused
    /// The server does not want the upload as a whole.
    case rejected
    /// Either that, or the request alone has failed. Finding the upload complete must not pass for success.
    case rejectedIfComplete

    /// - Parameter isCreation: Whether it answers the caller's own request, and not a PATCH.
    init(
        of response: FerryResponse<some Any>, to range: Range<Int64>, of upload: FerryUploadResumeData,
        isCreation: Bool
    ) {
        let isLast: Bool = range.upperBound == upload.bytesExpected
        let isTus: Bool = upload.stored.dialect == .tus
        switch response.status.code {
        case 200..<300 where !isCreation && response.request.method != .patch: self = isLast ? .redirected : .unclear
        case 200..<300:
            let offset: Int64? = response.headers.byteCount(in: "upload-offset")
            // The draft's last answer is the application's own, and need not mention the upload.
            let isWhole: Bool =
                offset ?? (isTus ? nil : range.upperBound) == range.upperBound
                && (isTus || response.headers.isUploadComplete != false)
            if isLast, isWhole {
                self = .complete
            } else if let offset, offset > range.lowerBound, offset <= range.upperBound {
                self = .accepted(offset: offset)
            } else {
                self = .unclear
            }
        case 429 where isLast: self = .rejectedIfComplete
        case _ where UploadStatus.isUnavailable(response.status): self = .unavailable
        case 500...: self = isLast ? .rejectedIfComplete : .unavailable
        case 409 where isCreation, 423 where isCreation: self = .rejectedIfComplete
        case _ where isCreation: self = .rejected
        case 404, 410: self = .gone
        case 409: self = isLast && !isTus ? .rejectedIfComplete : .unclear
        case 423: self = .unclear
        case 401, 407: self = .refused
        case 403, 413: self = isLast ? .rejectedIfComplete : .refused
        default: self = isLast ? .rejected : .refused
        }
    }
}
