// The module is built even when its trait is off, so an #error here would fail every default build.
#if !Metrics
    import Ferry

    /// A placeholder that makes the compiler name the trait to enable.
    @available(*, unavailable, message: "Turn on the 'Metrics' trait where Package.swift depends on Ferry")
    public struct FerryMetricsMiddleware: FerryMiddleware {
        /// Has the adapter's parameters, since the compiler reports the trait only for a call that is otherwise right.
        public init(
            factory: Any? = nil, maximumServers: Int = 0, maximumURLTemplates: Int = 0,
            knownMethods: Set<FerryMethod>? = nil, urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil
        ) {}

        /// Never runs.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            fatalError()
        }
    }
#endif
