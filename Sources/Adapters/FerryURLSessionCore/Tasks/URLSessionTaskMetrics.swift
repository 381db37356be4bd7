import Ferry
import Foundation
import Synchronization

/// The timings and transactions of a task. It is immutable once delivered.
open class URLSessionTaskMetrics: NSObject, @unchecked Sendable {
    /// Where a response came from.
    public typealias ResourceFetchType = FoundationNetworking.URLSessionTaskMetrics.ResourceFetchType

    /// How a host's name was looked up.
    public typealias DomainResolutionProtocol = FoundationNetworking.URLSessionTaskMetrics.DomainResolutionProtocol

    /// One for each request that was sent or answered from the cache, in order.
    public private(set) var transactionMetrics: [URLSessionTaskTransactionMetrics] = []

    /// From the task's start to its end.
    public private(set) var taskInterval = DateInterval()

    /// How many redirects were followed.
    public private(set) var redirectCount: Int = 0

    /// Makes empty metrics.
    public override init() {}

    init(_ metrics: FerryMetrics, of task: URLSessionTask, started: Date, redirectCount: Int) {
        taskInterval = DateInterval(start: started, end: max(started, Date()))
        self.redirectCount = redirectCount
        transactionMetrics = metrics.hops.map { URLSessionTaskTransactionMetrics($0, taskStarted: started) }
        // A load by a `URLProtocol` records no transaction, so add one.
        if transactionMetrics.isEmpty, let request = task.currentRequest {
            transactionMetrics = [
                URLSessionTaskTransactionMetrics(request: request, response: task.response, started: started)
            ]
        }
        transactionMetrics.last?.countOfRequestBodyBytesSent = task.countOfBytesSent
        transactionMetrics.last?.countOfResponseBodyBytesAfterDecoding = task.countOfBytesReceived
        transactionMetrics.last?.countOfResponseBodyBytesReceived =
            task.fields.withLock { $0.control }?.progress.bytesReceived ?? 0
    }
}

/// One request of a task and its response. It is immutable once delivered.
open class URLSessionTaskTransactionMetrics: NSObject, @unchecked Sendable {
    /// The request, with its cookies and credentials.
    public let request: URLRequest

    /// The response's status and headers, if they arrived.
    public let response: URLResponse?

    /// When the transaction began.
    public internal(set) var fetchStartDate: Date?

    /// When the DNS lookup began, on a new connection.
    public internal(set) var domainLookupStartDate: Date?

    /// When the DNS lookup ended.
    public internal(set) var domainLookupEndDate: Date?

    /// When connecting began.
    public internal(set) var connectStartDate: Date?

    /// When the TLS handshake began.
    public internal(set) var secureConnectionStartDate: Date?

    /// When the TLS handshake ended.
    public internal(set) var secureConnectionEndDate: Date?

    /// When the connection was ready.
    public internal(set) var connectEndDate: Date?

    /// When sending began.
    public internal(set) var requestStartDate: Date?

    /// When the request had been sent.
    public internal(set) var requestEndDate: Date?

    /// When the response headers arrived.
    public internal(set) var responseStartDate: Date?

    /// When the response body finished arriving.
    public internal(set) var responseEndDate: Date?

    /// The bytes of the request's body that were sent. Only the last transaction has body byte counts.
    public internal(set) var countOfRequestBodyBytesSent: Int64 = 0

    /// The bytes of the response's body as they were on the wire.
    public internal(set) var countOfResponseBodyBytesReceived: Int64 = 0

    /// The bytes of the response's body after decompression.
    public internal(set) var countOfResponseBodyBytesAfterDecoding: Int64 = 0

    /// The size of the request's fields, as HTTP/1.1 writes them.
    public internal(set) var countOfRequestHeaderBytesSent: Int64 = 0

    /// The size of the response's fields, as HTTP/1.1 writes them.
    public internal(set) var countOfResponseHeaderBytesReceived: Int64 = 0

    /// The protocol, such as "http/1.1", "h2" or "h3".
    public internal(set) var networkProtocolName: String?

    /// The peer's address.
    public internal(set) var remoteAddress: String?

    /// The peer's port.
    public internal(set) var remotePort: Int?

    /// The version of TLS.
    public internal(set) var negotiatedTLSProtocolVersion: tls_protocol_version_t?

    /// Whether the connection had carried an earlier request.
    public internal(set) var isReusedConnection: Bool = false

    /// Whether the peer is a proxy.
    public internal(set) var isProxyConnection: Bool = false

    /// Where the response came from.
    public internal(set) var resourceFetchType: URLSessionTaskMetrics.ResourceFetchType = .unknown

    /// The same as ``countOfRequestBodyBytesSent``.
    public var countOfRequestBodyBytesBeforeEncoding: Int64 { countOfRequestBodyBytesSent }

    /// Not recorded.
    public var localAddress: String? { nil }

    /// Not recorded.
    public var localPort: Int? { nil }

    /// Not recorded.
    public var negotiatedTLSCipherSuite: tls_ciphersuite_t? { nil }

    /// Not recorded.
    public var domainResolutionProtocol: URLSessionTaskMetrics.DomainResolutionProtocol { .unknown }

    /// Not recorded.
    public var isCellular: Bool { false }

    /// Not recorded.
    public var isExpensive: Bool { false }

    /// Not recorded.
    public var isConstrained: Bool { false }

    /// False: Ferry does not use Multipath TCP.
    public var isMultipath: Bool { false }

    init(request: URLRequest, response: URLResponse?, started: Date) {
        self.request = request
        self.response = response
        fetchStartDate = started
    }

    convenience init(_ hop: FerryMetrics.Hop, taskStarted: Date) {
        let timings: FerryMetrics.Timings = hop.timings
        var time: Date = taskStarted + timings.start / .seconds(1)
        var request = URLRequest(url: hop.request.url)
        request.adoptHead(of: hop.request)
        self.init(
            request: request,
            response: hop.status.map {
                .make(url: hop.request.url, status: $0, headers: hop.responseHeaders, version: hop.version)
            }, started: time)
        func step(_ duration: Duration?) -> (start: Date?, end: Date?) {
            guard let duration else { return (nil, nil) }
            let start: Date = time
            time += duration / .seconds(1)
            return (start, time)
        }
        _ = step(timings.queue)
        (domainLookupStartDate, domainLookupEndDate) = step(timings.lookup)
        (connectStartDate, connectEndDate) = step(timings.connect)
        (secureConnectionStartDate, secureConnectionEndDate) = step(timings.tls)
        connectEndDate = secureConnectionEndDate ?? connectEndDate
        (requestStartDate, requestEndDate) = step(timings.send)
        responseStartDate = step(timings.wait).end
        responseEndDate = step(timings.receive).end
        countOfRequestHeaderBytesSent = Self.size(of: hop.request.headers)
        countOfResponseHeaderBytesReceived = Self.size(of: hop.responseHeaders)
        networkProtocolName = hop.version.map {
            $0 == .http2 ? "h2" : $0 == .http3 ? "h3" : $0.description.lowercased()
        }
        resourceFetchType = hop.cacheVerdict == .miss ? .networkLoad : .localCache
        guard let connection = hop.connection else { return }
        isReusedConnection = connection.isReused
        isProxyConnection = connection.isProxy
        negotiatedTLSProtocolVersion = connection.tlsVersion.map { $0 == "TLSv1.3" ? .TLSv13 : .TLSv12 }
        guard let colon = connection.remoteAddress.lastIndex(of: ":") else { return }
        remoteAddress = connection.remoteAddress[..<colon].filter { $0 != "[" && $0 != "]" }
        remotePort = Int(connection.remoteAddress[colon...].dropFirst())
    }

    private static func size(of headers: FerryHeaders) -> Int64 {
        Int64(headers.reduce(0) { $0 + $1.name.utf8.count + $1.value.utf8.count + ": \r\n".utf8.count })
    }
}
