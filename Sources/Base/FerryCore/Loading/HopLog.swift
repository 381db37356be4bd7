import FerryPlatform
import Synchronization

/// The raw record of one hop. It only keeps references; metrics are computed on demand.
///
/// It holds neither the request nor the error, because both refer to the load and would form a retain cycle.
package struct HopRecord: Sendable {
    package let url: URL
    package let method: FerryMethod
    package let requestHeaders: FerryHeaders
    package let requestBody: FerryBody?
    package let started: Uptime
    /// When the response headers or the failure arrived, and when the hop ended. An exchange records its own times.
    package var answered: Uptime?
    package var ended: Uptime?
    package var status: FerryStatus?
    package var responseHeaders = FerryHeaders()
    package var version: FerryHTTPVersion?
    package var exchange: (any ExchangeRecord)?
    /// Plain values from higher modules. The response's own attachments could form a retain cycle with the load.
    package var attachments = Attachments()
    package var failure: (code: FerryError.Code?, message: String)?
    /// The delay before this hop, if it starts a retry.
    package var retryDelay: Duration?

    package init(request: FerryRequest, started: Uptime) {
        url = request.url
        method = request.method
        requestHeaders = request.headers
        requestBody = request.body
        self.started = started
    }

    package mutating func note(_ response: FerryResponse<FerryBody>) {
        status = response.status
        responseHeaders = response.headers
        version = response.version
        exchange = response.exchange
        guard exchange == nil else { return }
        answered = .now
        if case .data = response.body.storage { ended = answered }
    }

    /// Notes the end of a hop, by `error` if it failed.
    package mutating func end(error: (any Error)?) {
        ended = ended ?? .now
        guard let error else { return }
        let own: FerryError? = error as? FerryError
        // The description of an unknown error may contain a secret.
        let other: String = error is CancellationError ? "Cancelled" : "Failed with \(type(of: error))"
        failure = (own?.code, own?.message ?? other)
        exchange = exchange ?? own?.exchange
    }
}

/// A load's hops.
package struct HopLog: Sendable {
    /// Bounds the memory of a load that retries indefinitely.
    package static let limit: Int = 100

    /// The latest hops.
    package private(set) var hops: [HopRecord] = []
    package private(set) var droppedCount: Int = 0
    package private(set) var started: Uptime?
    fileprivate var pendingRetryDelay: Duration?

    package init() {}

    /// Returns the hop's number.
    mutating func append(_ hop: consuming HopRecord) -> Int {
        hop.retryDelay = pendingRetryDelay.take()
        started = started ?? hop.started
        if hops.count == Self.limit {
            hops.removeFirst()
            droppedCount += 1
        }
        hops.append(hop)
        return droppedCount + hops.count - 1
    }

    fileprivate mutating func end(hop number: Int, error: (any Error)?) {
        if hops.indices.contains(number - droppedCount) { hops[number - droppedCount].end(error: error) }
    }
}

extension LoadControl {
    package var hopLog: HopLog { state.withLock { $0.hopLog } }

    /// Returns the hop's number.
    package func note(_ hop: HopRecord) -> Int { state.withLock { $0.hopLog.append(hop) } }

    package func noteEnd(ofHop number: Int, error: (any Error)?) {
        state.withLock { $0.hopLog.end(hop: number, error: error) }
    }

    package func noteRetry(of request: FerryRequest, after delay: Duration) {
        noteRedirect(to: request)
        state.withLock { $0.hopLog.pendingRetryDelay = delay }
    }
}

extension Error {
    /// Adds the load's current URL and hops to a `FerryError`. Other errors are returned unchanged.
    package func addingContext(of load: LoadControl) -> any Error {
        guard var error = self as? FerryError else { return self }
        error = error.during(load.currentRequest, mayHaveReachedServer: load.hasReachedServer)
        error.attachments[HopLog.self] = load.hopLog
        return error
    }
}
