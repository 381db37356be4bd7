import Ferry
import Foundation

/// The request in resume data. Like Apple's, it includes the headers, because the resume APIs take no request.
struct StoredRequest: Codable, Sendable {
    private let url: URL
    private let headers: [String: String]
    private let usesCookies: Bool
    private let allowsCellular: Bool
    private let allowsMetered: Bool
    private let timeout: TimeInterval

    init?(_ request: URLRequest) {
        guard let url = request.url else { return nil }
        self.url = url.absoluteURL
        headers = request.allHTTPHeaderFields ?? [:]
        usesCookies = request.httpShouldHandleCookies
        allowsCellular = request.allowsCellularAccess
        allowsMetered = request.allowsExpensiveNetworkAccess && request.allowsConstrainedNetworkAccess
        // JSON has no infinity.
        timeout = request.timeoutInterval.isFinite ? request.timeoutInterval : 0
    }

    var request: URLRequest {
        var request = URLRequest(url: url)
        request.allHTTPHeaderFields = headers
        request.httpShouldHandleCookies = usesCookies
        request.allowsCellularAccess = allowsCellular
        request.allowsExpensiveNetworkAccess = allowsMetered
        request.timeoutInterval = timeout
        return request
    }
}
