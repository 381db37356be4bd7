import FerryCore

/// How to interpret the response to a request that sent part of the file.
enum AppendResult: Equatable {
    case complete
    case accepted(offset: Int64)
    /// A redirect has led to a page, which may be the result or a request to sign in.
    case redirected
    /// The outcome is unknown until the server is asked for its offset.
    case unclear
    /// The server has lost the upload, and this request has not completed it.
    case gone
    /// The server or a gateway is unavailable. The bytes may or may not have been stored.
    case unavailable
    /// This request was refused, and the upload is unchanged.
    case refused
    /// The server rejected the whole upload.
    case rejected
    /// Either the whole upload was rejected, or only this request failed. If the upload turns out to be complete, that
    /// must not be reported as success.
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
            // In the IETF draft, the final response comes from the application, and need not mention the upload.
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
