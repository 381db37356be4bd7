import FerryCore

/// The history of a load, hop by hop.
///
/// ```swift
/// for hop in response.metrics.hops { print(hop.cause, hop.request, hop.timings.total ?? .zero) }
/// ```
///
/// It is a snapshot, so read the body first if you want the end of the last hop. If the session has `middleware`, a hop
/// that is interrupted by a timeout or cancellation may be missing.
public struct FerryMetrics: Sendable {
    /// One request and its response, from a server, the cache or another transport.
    ///
    /// A resend inside the engine, such as on a fresh connection, is part of the same hop. A cache revalidation is one
    /// hop, with the stored status.
    public struct Hop: Sendable {
        /// Why it was made.
        public let cause: Cause
        /// The request with its cookies and credentials, before hop middleware and the cache's validators.
        public let request: FerryRequest
        /// The status, or nil if it failed before a response came.
        public let status: FerryStatus?
        /// The response's header fields.
        public let responseHeaders: FerryHeaders
        /// The version of HTTP that carried it, where the transport knows.
        public let version: FerryHTTPVersion?
        /// Whether and why the response came from the cache.
        public let cacheVerdict: FerryCacheVerdict
        /// Why it failed, before its response or in the body; nil if it did not.
        public let failure: String?
        /// The code of the failure, if that was a ``FerryError``.
        public let failureCode: FerryError.Code?
        /// The connection that carried it, if Ferry's engine obtained one.
        public let connection: Connection?
        /// How long each step took.
        public let timings: Timings
    }

    /// Why a hop was made.
    public struct Cause: Hashable, Sendable, CustomStringConvertible {
        /// A stable name, the same as that of the cause's property.
        public let description: String

        /// The first request of the load.
        public static var initial: Self { Self(description: "initial") }
        /// The previous hop was redirected.
        public static var redirect: Self { Self(description: "redirect") }
        /// The previous hop got an authentication challenge.
        public static var challenge: Self { Self(description: "challenge") }
        /// The retry policy sent the request again.
        public static var retry: Self { Self(description: "retry") }
        /// Something else sent it, such as a middleware.
        public static var other: Self { Self(description: "other") }
    }

    /// The connection that a hop used.
    public struct Connection: Sendable {
        /// The peer: an address and port, or a Unix socket's path.
        public let remoteAddress: String

        /// This machine's end: an address and port. It is nil or empty for a Unix socket.
        public let localAddress: String?
        /// Whether the peer is a proxy.
        public let isProxy: Bool

        /// Whether it had carried an earlier request.
        public let isReused: Bool
        /// The version of TLS, such as "TLSv1.3"; nil without TLS.
        public let tlsVersion: String?
        /// Whether the handshake resumed an earlier TLS session.
        public let isTLSResumed: Bool
    }

    /// The steps of a hop, in order. A step is nil if it was not needed, has not finished or was not observed.
    ///
    /// The times come from the monotonic clock. `lookup`, `connect` and `tls` are nil on a reused connection. The cache
    /// and custom transports report only `wait`, `receive` and `total`, and a hop that never connected reports only
    /// `total`.
    public struct Timings: Sendable {
        /// When the hop began, relative to the start of the load's first hop.
        public internal(set) var start: Duration
        /// The retry delay before the hop.
        public internal(set) var retryDelay: Duration?
        /// Waiting for the rate limit and a connection slot. The time to connect is not included.
        public internal(set) var queue: Duration?
        /// Looking up the host.
        public internal(set) var lookup: Duration?
        /// Connecting.
        public internal(set) var connect: Duration?
        /// The TLS handshake.
        public internal(set) var tls: Duration?
        /// Sending the request.
        public internal(set) var send: Duration?
        /// From then until the response headers arrived. For the cache or another transport, all the time before the
        /// headers.
        public internal(set) var wait: Duration?
        /// Receiving the body, which goes no faster than it is read.
        public internal(set) var receive: Duration?
        /// From the hop's start to its end or failure. For a successful hop, the sum of the steps from ``queue`` on.
        public internal(set) var total: Duration?
    }

    /// The hops in order. Only the last 100 are kept. They retain their requests' bodies.
    public let hops: [Hop]

    /// The time from the start of the first hop to the end of the last, or nil until the last has ended.
    public var duration: Duration? { hops.last.flatMap { last in last.timings.total.map { last.timings.start + $0 } } }
}

extension FerryResponse {
    /// The hops of the load that this response came from.
    public var metrics: FerryMetrics { FerryMetrics(request.load?.hopLog ?? HopLog()) }
}

extension FerryError {
    /// The hops of the load up to this failure. There are none if it came before the first.
    public var metrics: FerryMetrics { FerryMetrics(attachments[HopLog.self] ?? HopLog()) }
}

extension FerryTask {
    /// The hops that have a response or have failed so far. This is also available after a cancellation.
    public var metrics: FerryMetrics { FerryMetrics(entry.load.hopLog) }
}
