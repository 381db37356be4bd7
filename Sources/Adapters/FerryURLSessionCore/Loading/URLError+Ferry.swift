import Ferry
import Foundation

extension URLError {
    private static let codes: [FerryError.Code: Code] = [
        .invalidURL: .badURL,
        .unsupportedScheme: .unsupportedURL,
        .sessionInvalidated: .cancelled,
        .addressForbidden: .cannotConnectToHost,
        .webSocketHandshakeFailed: .badServerResponse,
        .webSocketClosed: .networkConnectionLost,
        .hostNotFound: .cannotFindHost,
        .cannotConnect: .cannotConnectToHost,
        .proxyFailed: .cannotConnectToHost,
        .cellularPathForbidden: .notConnectedToInternet,
        .meteredPathForbidden: .notConnectedToInternet,
        .connectionLost: .networkConnectionLost,
        .requestRefused: .networkConnectionLost,
        .truncatedBody: .networkConnectionLost,
        .connectTimedOut: .timedOut,
        .idleTimedOut: .timedOut,
        .totalTimedOut: .timedOut,
        .tlsFailed: .secureConnectionFailed,
        .certificateUntrusted: .serverCertificateUntrusted,
        .certificateWrongHost: .serverCertificateUntrusted,
        .pinMismatch: .serverCertificateUntrusted,
        .certificateExpired: .serverCertificateHasBadDate,
        .certificateNotYetValid: .serverCertificateNotYetValid,
        .authenticationCancelled: .cancelled,
        .proxyAuthenticationRequired: .userAuthenticationRequired,
        .malformedMessage: .cannotParseResponse,
        .headersTooLarge: .badServerResponse,
        .invalidRedirect: .badServerResponse,
        .unsafeRedirect: .badServerResponse,
        .unacceptableStatus: .badServerResponse,
        .uploadStalled: .badServerResponse,
        .uploadOutcomeUnknown: .networkConnectionLost,
        .tooManyRedirects: .httpTooManyRedirects,
        .bodyTooLarge: .dataLengthExceedsMaximum,
        .uploadTooLarge: .dataLengthExceedsMaximum,
        .decompressionFailed: .cannotDecodeRawData,
        .decodingFailed: .cannotDecodeContentData,
        .notCached: .resourceUnavailable,
        .bodyAlreadyRead: .requestBodyStreamExhausted,
        .bodyLengthMismatch: .requestBodyStreamExhausted,
        .requestBodyFailed: .requestBodyStreamExhausted,
        .fileChanged: .requestBodyStreamExhausted,
        .cannotReadFile: .cannotOpenFile,
        .cannotWriteFile: .cannotWriteToFile,
        .diskFull: .cannotWriteToFile,
    ]

    /// The equivalent error that `URLSession` would throw. An error from the app's own closure is returned unchanged.
    @usableFromInline
    package static func from(_ error: any Error, url: URL? = nil, resumeData: Data? = nil, isUpload: Bool = false)
        -> any Error
    {
        let own: FerryError? = error as? FerryError
        guard own != nil || error is CancellationError else { return error }
        let code: Code = own.map(code(for:)) ?? .cancelled
        var details: [String: Any] = [NSLocalizedDescriptionKey: own?.message ?? "cancelled"]
        let failingURL: URL? = own?.url ?? url?.withoutSecrets
        details[NSUnderlyingErrorKey] = own
        details[NSURLErrorFailingURLErrorKey] = failingURL
        // Foundation deprecates this key's constant, but existing code reads it.
        details["NSErrorFailingURLStringKey"] = failingURL?.absoluteString
        details[isUpload ? NSURLSessionUploadTaskResumeData : NSURLSessionDownloadTaskResumeData] = resumeData
        return URLError(code, userInfo: details)
    }

    /// The data for `downloadTask(withResumeData:)`, if this error ended a resumable download.
    public var downloadTaskResumeData: Data? { userInfo[NSURLSessionDownloadTaskResumeData] as? Data }

    /// The data for `uploadTask(withResumeData:)`, if this error ended a resumable upload.
    public var uploadTaskResumeData: Data? { userInfo[NSURLSessionUploadTaskResumeData] as? Data }

    private static func code(for error: FerryError) -> Code {
        switch (error.code, error.errno) {
        case (.cannotConnect, ENETUNREACH?), (.cannotConnect, ENETDOWN?): .notConnectedToInternet
        case (.cannotReadFile, ENOENT?): .fileDoesNotExist
        case (.cannotReadFile, EISDIR?): .fileIsDirectory
        case (.cannotReadFile, EACCES?): .noPermissionsToReadFile
        default: codes[error.code] ?? .unknown
        }
    }
}

// swift-format-ignore: AlwaysUseLowerCamelCase
/// The key of a download's resume data in an error's `userInfo`.
public let NSURLSessionDownloadTaskResumeData: String = "NSURLSessionDownloadTaskResumeData"

// swift-format-ignore: AlwaysUseLowerCamelCase
/// The key of an upload's resume data in an error's `userInfo`.
public let NSURLSessionUploadTaskResumeData: String = "NSURLSessionUploadTaskResumeData"
