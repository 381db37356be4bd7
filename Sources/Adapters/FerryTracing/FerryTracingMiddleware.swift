#if Tracing
    import Ferry
    import FerryTelemetry
    import Tracing

    /// Makes a client span for each HTTP request with swift-distributed-tracing, and sends its context to the server.
    ///
    /// Add it to a session's `hopMiddleware`, so that each redirect and retry has a span and the cache never sees the
    /// trace's fields. A span is a child of the caller's `ServiceContext.current`, follows OpenTelemetry's conventions,
    /// and ends when the response's body has been read, has failed or is dropped.
    ///
    /// A span is named after its method and `urlTemplate`. Its parent is the context in which you made the call or
    /// created the `FerryTask`. Its status is an error if there is an `error.type`, and is otherwise unset. Spans have
    /// no exception events, because errors are redacted.
    public struct FerryTracingMiddleware: FerryMiddleware {
        private struct FieldInjector: Injector {
            func inject(_ value: String, forKey key: String, into fields: inout TraceFields) {
                fields.set(key, to: value)
            }
        }

        private let tracer: (any Tracer)?
        private let conventions: Conventions
        private let propagatesContext: @Sendable (FerryRequest) -> Bool

        /// Makes the middleware.
        ///
        /// - Parameters:
        ///   - tracer: Creates the spans and the trace headers. If nil, each request uses `InstrumentationSystem`.
        ///   - requestHeaders: The names of the request's fields to record. Secrets in them are hidden.
        ///   - responseHeaders: The names of the response's fields to record. Secrets in them are hidden.
        ///   - knownMethods: Replaces the standard methods. Any other is recorded as `_OTHER`, along with its original
        ///     name.
        ///   - urlTemplate: Gives a request's route, such as `/users/{id}`, which becomes part of the span's name.
        ///   - propagatesContext: Whether to send the trace context with a request. It gets a span either way.
        public init(
            tracer: (any Tracer)? = nil, requestHeaders: [String] = [], responseHeaders: [String] = [],
            knownMethods: Set<FerryMethod>? = nil, urlTemplate: (@Sendable (FerryRequest) -> String?)? = nil,
            propagatesContext: @escaping @Sendable (FerryRequest) -> Bool = { _ in true }
        ) {
            self.tracer = tracer
            self.propagatesContext = propagatesContext
            conventions = Conventions(
                knownMethods: knownMethods, requestHeaders: requestHeaders, responseHeaders: responseHeaders,
                urlTemplate: urlTemplate)
        }

        /// Forwards the request inside a span.
        public func send(_ request: FerryRequest, next: any FerryTransport) async throws -> FerryResponse<FerryBody> {
            guard let observed = ObservedRequest(request, conventions: conventions) else {
                return try await next.send(request)
            }
            let span: any Span = (tracer ?? InstrumentationSystem.tracer).startSpan(observed.spanName, ofKind: .client)
            Self.add(observed.attributes, to: span)
            let fields: TraceFields = propagatesContext(request) ? fields(for: span.context) : TraceFields()
            return try await observed.measure {
                try await ServiceContext.$current.withValue(span.context) { try await fields.send(request, next: next) }
            } report: { outcome in
                Self.add(outcome.attributes, to: span)
                if outcome.errorType != nil { span.setStatus(SpanStatus(code: .error, message: outcome.errorMessage)) }
                span.end()
            }
        }

        private func fields(for context: ServiceContext) -> TraceFields {
            // The system's instrument may hold other propagators beside its tracer.
            let instrument: any Instrument = tracer ?? InstrumentationSystem.instrument
            var fields = TraceFields()
            instrument.inject(context, into: &fields, using: FieldInjector())
            return fields
        }

        private static func add(_ attributes: @autoclosure () -> [String: Attribute], to span: any Span) {
            guard span.isRecording else { return }
            let converted: [String: SpanAttribute] = attributes().mapValues {
                switch $0 {
                case .string(let text): .string(text)
                case .integer(let number): .int64(number)
                case .strings(let texts): .stringArray(texts)
                }
            }
            span.attributes.merge(SpanAttributes(converted))
        }
    }
#endif
