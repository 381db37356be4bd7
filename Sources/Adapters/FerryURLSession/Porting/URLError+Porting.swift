import Ferry
import Foundation

extension URLError {
    private static let codes: [FerryError.Code: Code] = [
        .invalidURL: .badURL,
        .unsupportedScheme: .unsupportedURL,
        .sessionInvalidated: .cancelled,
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
        .authenticationCancelled: .userCancelledAuthentication,
        .proxyAuthenticationRequired: .userAuthenticationRequired,
        .malformedMessage: .cannotParseResponse,
        .headersTooLarge: .badServerResponse,
        .invalidRedirect: .badServerResponse,
        .unsafeRedirect: .badServerResponse,
        .unacceptableStatus: .badServerResponse,
        .tooManyRedirects: .httpTooManyRedirects,
        .bodyTooLarge: .dataLengthExceedsMaximum,
        .decompressionFailed: .cannotDecodeRawData,
        .decodingFailed: .cannotDecodeContentData,
        .notCached: .resourceUnavailable,
        .bodyAlreadyRead: .requestBodyStreamExhausted,
        .bodyLengthMismatch: .requestBodyStreamExhausted,
        .requestBodyFailed: .requestBodyStreamExhausted,
        .cannotReadFile: .cannotOpenFile,
        .cannotWriteFile: .cannotWriteToFile,
        .diskFull: .cannotWriteToFile,
    ]

    /// The error that `URLSession` throws in the same case. One from the app's own closure stays as it is.
    @usableFromInline
    static func porting(_ error: any Error) -> any Error {
        if error is CancellationError { return URLError(.cancelled, userInfo: [NSUnderlyingErrorKey: error]) }
        guard let own = error as? FerryError else { return error }
        var details: [String: Any] = [NSUnderlyingErrorKey: own, NSLocalizedDescriptionKey: own.message]
        details[NSURLErrorFailingURLErrorKey] = own.url
        return URLError(code(for: own), userInfo: details)
    }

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
