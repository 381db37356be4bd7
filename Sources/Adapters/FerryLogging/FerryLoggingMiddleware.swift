#if Logging
    import Ferry
    import FerryTelemetry
    import Logging

    /// Logs one line for each HTTP request with swift-log, when its response's body has ended.
    ///
    /// In a session's `hopMiddleware` it logs each request that goes to a server. In `middleware` it logs each call
    /// once, including calls answered from the cache. The metadata has OpenTelemetry's names, and no secrets.
    ///
    /// The message is one of these:
    ///
    /// - `HTTP request finished`, at `level`, if the status was below 500.
    /// - `HTTP request cancelled`, at `level`, if the request was cancelled before the response.
    /// - `HTTP request failed`, at `failureLevel`, if it threw or the status was 500 or above.
    ///
    /// Besides the request's attributes, the metadata has `http.client.request.duration` in seconds, any
    /// `exception.message`, and the values of the logger's metadata provider at the start of the request.
    public struct FerryLoggingMiddleware: FerryMiddleware {
        private let logger: Logger?
        private let level: Logger.Level
        private let failureLevel: Logger.Level
        private let conventions: Conventions

        /// Makes the middleware.
        ///
        /// - Parameters:
        ///   - logger: Where to log. If nil, each request uses the `Logger.current` of its task.
        ///   - level: The level of a request that did not fail.
        ///   - failureLevel: The level of a request that threw an error or was answered with a 5xx status.
        ///   - requestHeaders: The names of the request's fields to record. Secrets in them are hidden.
        ///   - responseHeaders: The names of the response's fields to record. Secrets in them are hidden.
        ///   - knownMethods: Replaces the standard methods. Any other is recorded as `_OTHER`, along with its original
        ///     name.
        ///   - urlTemplate: Gives a request's route, such as `/users/{id}`.
        public init(
            logger: Logger? = nil, level: Logger.Level = .info, failureLevel: Logger.Level = .warning,
            requestHeaders: [String] = [], responseHeaders: [String] = [], knownMethods: Set<FerryMethod>? = nil,
            urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil
        ) {
            self.logger = logger
            self.level = level
            self.failureLevel = failureLevel
            conventions = Conventions(
                knownMethods: knownMethods, requestHeaders: requestHeaders, responseHeaders: responseHeaders,
                urlTemplate: urlTemplate)
        }

        /// Forwards the request, and logs its outcome.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            let logger: Logger = logger ?? .current
            guard logger.logLevel <= max(level, failureLevel),
                let observed = ObservedRequest(request, conventions: conventions)
            else { return try await next.send(request) }
            // A provider reads task-local values, and the body may end in another task.
            let provided: Logger.Metadata = logger.metadataProvider?.get() ?? [:]
            return try await observed.measure {
                try await next.send(request)
            } report: { outcome in
                let hasFailed: Bool = outcome.errorMessage != nil || (outcome.statusCode ?? 0) >= 500
                let verb: String = hasFailed ? "failed" : outcome.statusCode == nil ? "cancelled" : "finished"
                logger.log(
                    level: hasFailed ? failureLevel : level, "HTTP request \(verb)",
                    metadata: provided.merging(Self.metadata(of: observed, outcome)) { $1 })
            }
        }

        private static func metadata(of observed: ObservedRequest, _ outcome: Outcome) -> Logger.Metadata {
            var metadata: Logger.Metadata = observed.attributes.merging(outcome.attributes) { $1 }.mapValues {
                switch $0 {
                case .string(let text): .string(text)
                case .integer(let number): .stringConvertible(number)
                case .strings(let texts): .array(texts.map { .string($0) })
                }
            }
            metadata["http.client.request.duration"] = .stringConvertible(outcome.duration / .seconds(1))
            metadata["exception.message"] = outcome.errorMessage.map { .string($0) }
            return metadata
        }
    }
#endif
