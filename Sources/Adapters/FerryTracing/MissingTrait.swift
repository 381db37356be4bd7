// The module is built even when its trait is off, so an #error here would fail every default build.
#if !Tracing
    import Ferry

    /// A placeholder that makes the compiler name the trait to enable.
    @available(*, unavailable, message: "Turn on the 'Tracing' trait where Package.swift depends on Ferry")
    public struct FerryTracingMiddleware: FerryMiddleware {
        /// Has the adapter's parameters, since the compiler reports the trait only for a call that is otherwise right.
        public init(
            tracer: Any? = nil, requestHeaders: [String] = [], responseHeaders: [String] = [],
            knownMethods: Set<FerryMethod>? = nil, urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil,
            propagatesContext: (@Sendable (FerryRequest) -> Bool)? = nil
        ) {}

        /// Never runs.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            fatalError()
        }
    }
#endif
