#if !FERRY_ENGINE
    import Dispatch
    import FerryClient
    import FerryCore
    import FerryFoundationTransport

    /// Sessions on Apple's platforms: URLSession, and Dispatch's timers.
    struct CurrentPlatform: SessionPlatform {
        /// Unchecked: Dispatch locks its sources.
        private final class DispatchAlarm: Alarm, @unchecked Sendable {
            private let source: any DispatchSourceTimer = DispatchSource.makeTimerSource()

            init(_ handler: @escaping @Sendable () -> Void) {
                source.setEventHandler(handler: handler)
                source.activate()
            }

            deinit { source.cancel() }

            func schedule(at deadline: Uptime) {
                let wait: Int = deadline == .never ? 0 : Int(clamping: deadline.nanoseconds - Uptime.now.nanoseconds)
                source.schedule(deadline: deadline == .never ? .distantFuture : .now() + .nanoseconds(max(0, wait)))
            }

            func cancel() { source.cancel() }
        }

        static var executor: any TaskExecutor { globalConcurrentExecutor }

        func makeTransport(for settings: FerryConnectionSettings) throws(FerryError) -> DefaultTransport {
            let transport = FerryURLSessionTransport(maximumConnectionsPerHost: settings.maximumConnectionsPerHost)
            return DefaultTransport(ForeignTransportLayer(transport, settings: settings))
        }

        func makeAlarm(_ handler: @escaping @Sendable () -> Void) -> any Alarm { DispatchAlarm(handler) }
    }
#endif
