import FerryCore

/// An upload's status, according to the response to a HEAD.
enum UploadStatus: Equatable {
    case complete
    case incomplete(offset: Int64)
    /// It has expired, or its URL now stands for some other upload.
    case gone
    case unknown

    init(of upload: FerryUploadResumeData, in response: FerryResponse<some Any>) {
        let length: Int64 = upload.bytesExpected
        guard response.status.isSuccess, let offset = response.headers.byteCount(in: "upload-offset") else {
            self = Self.isGone(response.status) ? .gone : .unknown
            return
        }
        let isComplete: Bool =
            upload.stored.dialect == .tus ? offset == length : response.headers.isUploadComplete == true
        let fits: Bool =
            response.headers.byteCount(in: "upload-length") ?? length == length
            && (isComplete ? offset == length : offset <= length)
        self = !fits ? .gone : isComplete ? .complete : .incomplete(offset: offset)
    }

    static func isGone(_ status: FerryStatus) -> Bool { status == 404 || status == 410 }

    /// Whether the status is about the server or a gateway, and not about the upload.
    static func isUnavailable(_ status: FerryStatus) -> Bool { [408, 429, 502, 503, 504].contains(status.code) }

    /// Whether the same request may get a different response later, or with another credential.
    static func mayPass(_ status: FerryStatus) -> Bool {
        isUnavailable(status) || [401, 403, 407, 409, 423, 500].contains(status.code)
    }
}
