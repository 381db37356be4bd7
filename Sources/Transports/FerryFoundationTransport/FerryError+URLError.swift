import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension FerryError {
    /// Foundation's error is neither the cause nor the message, as it holds the URL with its secrets.
    init(from error: any Error, during request: FerryRequest, hasResponse: Bool, hasSent: Bool) {
        let number: Int = (error as? URLError)?.errorCode ?? (error as NSError).code
        // Optional on Linux, and not on Apple's platforms.
        let known: URLError.Code? = URLError.Code(rawValue: number)
        let (code, words): (Code, String) =
            switch known {
            // iOS also gives these when the network goes away under a request.
            case .cannotConnectToHost where hasSent, .notConnectedToInternet where hasSent,
                .dataNotAllowed where hasSent:
                (hasResponse ? .truncatedBody : .connectionLost, "lost the network")
            case .cannotFindHost, .dnsLookupFailed: (.hostNotFound, "could not find the host")
            case .cannotConnectToHost, .notConnectedToInternet, .dataNotAllowed, .internationalRoamingOff:
                (.cannotConnect, "could not connect")
            case .timedOut: (.idleTimedOut, "timed out")
            case .secureConnectionFailed, .clientCertificateRequired, .clientCertificateRejected:
                (.tlsFailed, "could not set up TLS")
            case .serverCertificateUntrusted, .serverCertificateHasUnknownRoot:
                (.certificateUntrusted, "does not trust the certificate")
            case .serverCertificateHasBadDate, .serverCertificateNotYetValid:
                (.certificateExpired, "found the certificate expired or not yet valid")
            case .appTransportSecurityRequiresSecureConnection:
                (.invalidURL, "refused the URL, as App Transport Security requires https")
            case .badURL: (.invalidURL, "refused the URL")
            case .dataLengthExceedsMaximum: (.invalidRequest, "refused the request's body")
            case .cannotDecodeRawData, .cannotDecodeContentData: (.decompressionFailed, "could not decode the body")
            case .cannotParseResponse, .unsupportedURL: (.malformedMessage, "could not read the response")
            default: (hasResponse ? .truncatedBody : .connectionLost, "failed before the response was complete")
            }
        let wasNotSent: Bool = [.hostNotFound, .cannotConnect, .certificateUntrusted, .invalidURL].contains(code)
        let cause = URLError(known ?? .unknown)
        self = FerryError(code, "URLSession \(words) (error \(number))", cause: cause)
            .during(request, mayHaveReachedServer: hasSent || !wasNotSent || known == .notConnectedToInternet)
    }
}
