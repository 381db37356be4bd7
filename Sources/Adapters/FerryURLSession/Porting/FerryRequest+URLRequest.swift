import Ferry
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension FerryRequest {
    /// Makes the same request. A cache policy or timeout that is still `URLRequest`'s default gives way to the session's.
    ///
    /// - Throws: `invalidURL` if it has no URL, and `unsupportedSetting` for what Ferry cannot honour.
    public init(_ request: URLRequest) throws {
        guard let url = request.url else { throw FerryError(.invalidURL, "The request has no URL") }
        try refuse("networkServiceType", if: request.networkServiceType != .default)
        try refuse("mainDocumentURL", if: request.mainDocumentURL != nil)

        self.init(url: url.absoluteURL, method: FerryMethod(rawValue: request.httpMethod ?? "GET"))
        for (name, value) in (request.allHTTPHeaderFields ?? [:]).sorted(by: <) { try headers.append(name, value) }
        if let data = request.httpBody, !data.isEmpty {
            body = .data(data, mediaType: .urlEncodedForm)
        } else if let stream = request.httpBodyStream {
            body = StreamSource(stream).body
        }
        let plain: URLRequest = URLRequest(url: url)
        if request.cachePolicy != plain.cachePolicy { cachePolicy = FerryCachePolicy(request.cachePolicy) }
        if request.timeoutInterval != plain.timeoutInterval { timeouts.setPatience(request.timeoutInterval) }
        if !request.httpShouldHandleCookies { usesCookieJar = false }
        if !request.allowsCellularAccess { networkPolicy = FerryNetworkPolicy(allowsCellular: false) }
    }
}

func refuse(_ setting: String, if isSet: Bool) throws {
    if isSet { throw FerryError(.unsupportedSetting, "Ferry cannot honour the setting \(setting)") }
}

extension String {
    /// The type that `URLSession` gives a body which states none.
    static let urlEncodedForm: String = "application/x-www-form-urlencoded"
}

extension FerryTimeouts {
    /// Foundation has one timeout for every wait.
    mutating func setPatience(_ interval: TimeInterval) {
        idle = Self.limit(interval)
        connect = idle
    }

    /// What is not a positive number of seconds, or is over a century, sets no limit.
    static func limit(_ interval: TimeInterval) -> Duration {
        interval > 0 && interval < 4e9 ? .seconds(interval) : never
    }
}

extension FerryCachePolicy {
    init(_ policy: URLRequest.CachePolicy) {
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

/// An `httpBodyStream` as a one-shot body. Unchecked: such a body is read by one task, a chunk at a time.
private final class StreamSource: @unchecked Sendable {
    private let stream: InputStream

    init(_ stream: InputStream) { self.stream = stream }

    deinit { if stream.streamStatus != .notOpen { stream.close() } }

    var body: FerryBody {
        let chunks: AsyncThrowingStream<Data, any Error> = AsyncThrowingStream {
            try await BlockingPool.disk.runAbandonably { try self.read() }
        }
        return .stream(chunks, mediaType: .urlEncodedForm)
    }

    private func read() throws -> Data? {
        if stream.streamStatus == .notOpen { stream.open() }
        var buffer: [UInt8] = Array(repeating: 0, count: 64 << 10)
        let count: Int = stream.read(&buffer, maxLength: buffer.count)
        guard count >= 0 else { throw FerryError(.requestBodyFailed, "The request's httpBodyStream could not be read") }
        return count == 0 ? nil : Data(buffer[..<count])
    }
}
