import Ferry
import Foundation
import FoundationNetworking

extension FerryHeaders {
    /// A response's fields, without those that tell of a coding which Foundation has removed.
    init(decodedBy response: HTTPURLResponse) {
        self.init()
        for (name, value) in response.allHeaderFields.map({ ("\($0.key.base)", "\($0.value)") }).sorted(by: <) {
            for value in name.lowercased() == "set-cookie" ? Self.cookies(joinedIn: value) : [value] {
                add(name, value)
            }
        }
        guard tokens(in: "content-encoding").contains(where: { $0 != "identity" }) else { return }
        (self["content-encoding"], self["content-length"]) = (nil, nil)
    }

    /// Foundation joins repeated fields with commas. One that is not followed by `name=` is a cookie's own, as in a date.
    private static func cookies(joinedIn value: String) -> [String] {
        var cookies: [String] = []
        for part in value.components(separatedBy: ", ") {
            if cookies.isEmpty || part.utf8.drop(while: \.isTokenByte).first == UInt8(ascii: "=") {
                cookies.append(part)
            } else {
                cookies[cookies.count - 1] += ", " + part
            }
        }
        return cookies
    }
}

extension FerryError {
    /// Foundation's error is neither the cause nor the message, as it holds the URL with its secrets.
    init(from error: any Error, during request: FerryRequest, hasResponse: Bool) {
        let number: Int = (error as? URLError)?.errorCode ?? (error as NSError).code
        let (code, words): (Code, String) =
            switch URLError.Code(rawValue: number) {
            case .cannotFindHost, .dnsLookupFailed: (.hostNotFound, "could not find the host")
            case .cannotConnectToHost, .notConnectedToInternet: (.cannotConnect, "could not connect")
            case .timedOut: (.idleTimedOut, "timed out")
            case .secureConnectionFailed: (.tlsFailed, "could not set up TLS")
            case .serverCertificateUntrusted, .serverCertificateHasUnknownRoot:
                (.certificateUntrusted, "does not trust the certificate")
            case .serverCertificateHasBadDate: (.certificateExpired, "found the certificate out of date")
            case .badURL: (.invalidURL, "refused the URL")
            case .dataLengthExceedsMaximum: (.invalidRequest, "refused the request's body")
            case .cannotDecodeRawData, .cannotDecodeContentData: (.decompressionFailed, "could not decode the body")
            case .cannotParseResponse, .unsupportedURL: (.malformedMessage, "could not read the response")
            default: (hasResponse ? .truncatedBody : .connectionLost, "failed before the response was whole")
            }
        let wasNotSent: Bool = [.hostNotFound, .cannotConnect, .certificateUntrusted, .invalidURL].contains(code)
        let cause: URLError = URLError(URLError.Code(rawValue: number) ?? .unknown)
        self = FerryError(code, "URLSession \(words) (error \(number))", cause: cause)
            .during(request, mayHaveReachedServer: !wasNotSent)
    }
}
