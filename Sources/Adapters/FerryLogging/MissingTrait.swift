// The module is built even when its trait is off, so an #error here would fail every default build.
#if !Logging
    import Ferry

    /// A placeholder that makes the compiler name the trait to enable.
    @available(*, unavailable, message: "Turn on the 'Logging' trait where Package.swift depends on Ferry")
    public struct FerryLoggingMiddleware: FerryMiddleware {
        /// Stands in for swift-log's levels.
        public enum Level {
            case trace, debug, info, notice, warning, error, critical
        }

        /// Has the adapter's parameters, since the compiler reports the trait only for a call that is otherwise right.
        public init(
            logger: Any? = nil, level: Level = .info, failureLevel: Level = .warning, requestHeaders: [String] = [],
            responseHeaders: [String] = [], knownMethods: Set<FerryMethod>? = nil,
            urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil
        ) {}

        /// Never runs.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            fatalError()
        }
    }
#endif
