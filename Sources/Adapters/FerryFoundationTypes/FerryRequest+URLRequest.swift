import FerryClient
import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension FerryRequest {
    /// Converts a `URLRequest`. If its cache policy or timeout has the default value, the session's setting applies.
    ///
    /// An `httpBodyStream` becomes a one-shot body.
    ///
    /// - Throws: `invalidURL` if it has no URL, and `unsupportedSetting` if it has a `mainDocumentURL`.
    public init(_ request: URLRequest) throws {
        guard let url = request.url else { throw FerryError(.invalidURL, "The request has no URL") }
        try refuse("mainDocumentURL", if: request.mainDocumentURL != nil)
        self.init(url: url.absoluteURL, method: FerryMethod(rawValue: request.httpMethod ?? "GET"))
        for (name, value) in (request.allHTTPHeaderFields ?? [:]).sorted(by: <) where name != protocolPropertiesField {
            try headers.append(name, value)
        }
        if let data = request.httpBody, !data.isEmpty {
            body = .data(data, mediaType: defaultMediaType)
        } else if let stream = request.httpBodyStream {
            body = .stream(InputStreamChunks(stream), mediaType: defaultMediaType)
        }
        let plain = URLRequest(url: url)
        if request.cachePolicy != plain.cachePolicy { cachePolicy = FerryCachePolicy(request.cachePolicy) }
        if request.timeoutInterval != plain.timeoutInterval { timeouts.limitEachWait(to: request.timeoutInterval) }
        if !request.httpShouldHandleCookies { usesCookieJar = false }
        if !request.allowsCellularAccess { networkPolicy = FerryNetworkPolicy(allowsCellular: false) }
    }

    /// The media type that `URLSession` uses for a body with no `Content-Type`.
    package var defaultMediaType: String? { method == .post ? "application/x-www-form-urlencoded" : nil }
}

/// The field in which a `URLRequest` carries its protocol properties on Linux.
package let protocolPropertiesField: String = "Ferry-Protocol-Properties"

package func refuse(_ setting: String, if isSet: Bool) throws {
    if isSet { throw FerryError(.unsupportedSetting, "Ferry cannot honour the setting \(setting)") }
}

extension FerryTimeouts {
    /// Applies `interval` as Foundation does: one timeout for every wait, including the wait for a free connection.
    package mutating func limitEachWait(to interval: TimeInterval) {
        idle = Self.limit(interval)
        connect = idle
        connectionWait = idle
    }

    /// Converts a timeout. A value that is not positive, or is over a century, means no limit.
    package static func limit(_ interval: TimeInterval) -> Duration {
        interval > 0 && interval < 4e9 ? .seconds(interval) : never
    }
}

extension FerryCachePolicy {
    package init(_ policy: URLRequest.CachePolicy) {
        switch policy {
        case .useProtocolCachePolicy: self = .useProtocolCachePolicy
        case .reloadIgnoringLocalCacheData: self = .reloadIgnoringLocalCacheData
        case .reloadIgnoringLocalAndRemoteCacheData: self = .reloadIgnoringLocalAndRemoteCacheData
        case .reloadRevalidatingCacheData: self = .reloadRevalidatingCacheData
        case .returnCacheDataElseLoad: self = .returnCacheDataElseLoad
        case .returnCacheDataDontLoad: self = .returnCacheDataDontLoad
        @unknown default: self = .useProtocolCachePolicy
        }
    }
}
