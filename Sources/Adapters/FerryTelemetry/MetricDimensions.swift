import Synchronization

/// Chooses the dimensions of a request's metrics, and bounds their cardinality.
///
/// A metric always has the same dimensions, with an empty value for one that does not apply, since some releases of
/// swift-prometheus trap if they change.
public final class MetricDimensions: Sendable {
    /// The dimensions that are known before a request is sent.
    public struct Series: Hashable, Sendable {
        fileprivate var method: String = ""
        fileprivate var host: String
        fileprivate var port: String
        fileprivate var urlTemplate: String = ""

        /// The names and values.
        public var dimensions: [(String, String)] {
            [
                ("http.request.method", method), ("server.address", host), ("server.port", port),
                ("url.template", urlTemplate),
            ]
        }

        /// The names and values, including those that describe the request's outcome.
        public func dimensions(with outcome: Outcome) -> [(String, String)] {
            dimensions + [
                ("http.response.status_code", outcome.statusCode.map { String($0) } ?? ""),
                ("network.protocol.version", outcome.protocolVersion ?? ""),
                ("error.type", outcome.errorType ?? ""),
            ]
        }
    }

    private let maximumServers: Int
    private let maximumURLTemplates: Int
    private let servers = Mutex<Set<Series>>([])
    private let templates = Mutex<Set<Series>>([])

    /// Sets the limits. Servers and templates beyond them are recorded as `_OTHER`.
    public init(maximumServers: Int, maximumURLTemplates: Int) {
        self.maximumServers = maximumServers
        self.maximumURLTemplates = maximumURLTemplates
    }

    /// The series in which a request is recorded.
    public func series(of observed: ObservedRequest) -> Series {
        var series = Series(host: observed.host, port: String(observed.port))
        if !servers.withLock({ Self.admit(series, to: &$0, limit: maximumServers) }) {
            series = Series(host: Conventions.other, port: "")
        }
        if let template = observed.urlTemplate {
            series.urlTemplate = template
            if !templates.withLock({ Self.admit(series, to: &$0, limit: maximumURLTemplates) }) {
                series.urlTemplate = Conventions.other
            }
        }
        series.method = observed.method
        return series
    }

    private static func admit(_ series: Series, to admitted: inout Set<Series>, limit: Int) -> Bool {
        if admitted.count < limit { admitted.insert(series) }
        return admitted.contains(series)
    }
}
