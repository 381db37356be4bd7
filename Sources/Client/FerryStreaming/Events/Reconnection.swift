import FerryClient
import FerryCore

/// Decides whether an event source connects again, and when. It does no I/O.
package struct Reconnection {
    /// Keeps `retry: 0` from making a busy loop.
    private static let shortestDelay: Duration = .milliseconds(50)
    private static let longestDelay: Duration = .seconds(86_400)
    /// A source that has never connected may have a wrong URL, and would wait for ever.
    private static let maximumFirstAttempts: Int = 4

    /// The reconnection delay that the server last requested.
    package var retry: Duration?

    private let options: FerryEventSource.Options
    private let mayResend: Bool
    private var failedAttempts: Int = 0
    private var isConnected: Bool = false
    private var hasEverConnected: Bool = false

    package init(options: FerryEventSource.Options, request: FerryRequest) {
        self.options = options
        mayResend = request.isReplayable && (request.method.isSafe || options.resendsUnsafeRequests)
    }

    package mutating func didConnect() {
        failedAttempts = 0
        isConnected = true
        hasEverConnected = true
    }

    /// The wait before the next attempt; nil to give up.
    /// - Parameter jitter: From 0 to 1. It spreads out the clients' reconnections after a server restart.
    package mutating func delay(after error: FerryError?, jitter: Double) -> Duration? {
        if !isConnected { failedAttempts += 1 }
        isConnected = false
        let limit: Int = options.maximumFailedAttempts ?? (hasEverConnected ? .max : Self.maximumFirstAttempts)
        guard mayResend, error.map(isOutage) ?? true, failedAttempts < max(1, limit) else { return nil }
        let base: Duration = min(max(retry ?? options.reconnectionDelay, Self.shortestDelay), Self.longestDelay)
        let grown: Duration = min(base * (1 << min(failedAttempts, 24)), max(base, options.maximumReconnectionDelay))
        return failedAttempts == 0 ? base : max(base, grown * (1 - jitter / 4))
    }

    private func isOutage(_ error: FerryError) -> Bool {
        guard error.code == .unacceptableStatus else { return error.isOutage }
        return error.response.map { options.retriedStatusCodes.contains($0.status.code) } ?? false
    }
}
