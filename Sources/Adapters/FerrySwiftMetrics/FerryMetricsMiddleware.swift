#if Metrics
    import Ferry
    import FerryTelemetry
    import Metrics
    import Synchronization

    /// Records OpenTelemetry's HTTP client metrics with swift-metrics: durations, body sizes and active requests.
    ///
    /// Add it to a session's `hopMiddleware`, where it measures each request that goes to a server. A duration includes
    /// reading the response body. Sessions that share one instance share its limits.
    ///
    /// A dimension that does not apply is empty rather than absent, since some releases of swift-prometheus trap if a
    /// metric's dimensions change.
    public final class FerryMetricsMiddleware: FerryMiddleware {
        private let factory: any MetricsFactory
        private let conventions: Conventions
        private let dimensions: MetricDimensions
        /// These are kept, because with some back ends each new meter would count from zero.
        private let activeRequests = Mutex<[MetricDimensions.Series: Meter]>([:])

        /// Makes the middleware.
        ///
        /// - Parameters:
        ///   - factory: The back end. Bootstrap `MetricsSystem` first, if you leave this out.
        ///   - maximumServers: How many hosts and ports get series of their own. Later ones are recorded as `_OTHER`.
        ///   - maximumURLTemplates: How many URL templates get series of their own. Later ones are recorded as
        ///     `_OTHER`. A template counts once for each server.
        ///   - knownMethods: Replaces the standard methods. Any other is recorded as `_OTHER`.
        ///   - urlTemplate: Gives a request's route, such as `/users/{id}`.
        public init(
            factory: any MetricsFactory = MetricsSystem.factory, maximumServers: Int = 100,
            maximumURLTemplates: Int = 500, knownMethods: Set<FerryMethod>? = nil,
            urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil
        ) {
            self.factory = factory
            conventions = Conventions(knownMethods: knownMethods, urlTemplate: urlTemplate)
            dimensions = MetricDimensions(maximumServers: maximumServers, maximumURLTemplates: maximumURLTemplates)
        }

        /// Forwards the request, and records its outcome.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            guard let observed = ObservedRequest(request, conventions: conventions) else {
                return try await next.send(request)
            }
            let series: MetricDimensions.Series = dimensions.series(of: observed)
            let active: Meter = activeRequests(in: series)
            active.increment()
            return try await observed.measure {
                try await next.send(request)
            } report: { outcome in
                self.record(outcome, in: series)
                active.decrement()
            }
        }

        private func activeRequests(in series: MetricDimensions.Series) -> Meter {
            activeRequests.withLock { meters in
                if let meter = meters[series] { return meter }
                let meter = Meter(label: "http.client.active_requests", dimensions: series.dimensions, factory: factory)
                meters[series] = meter
                return meter
            }
        }

        private func record(_ outcome: Outcome, in series: MetricDimensions.Series) {
            let dimensions: [(String, String)] = series.dimensions(with: outcome)
            Metrics.Timer(
                label: "http.client.request.duration", dimensions: dimensions, preferredDisplayUnit: .seconds,
                factory: factory
            ).record(duration: outcome.duration)
            if let size = outcome.requestBodySize {
                Recorder(label: "http.client.request.body.size", dimensions: dimensions, factory: factory).record(size)
            }
            if let size = outcome.responseBodySize {
                Recorder(label: "http.client.response.body.size", dimensions: dimensions, factory: factory).record(size)
            }
        }
    }
#endif
