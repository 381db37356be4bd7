#if FERRY_ENGINE
    import FerryClient
    import FerryCore
    import FerryHTTP
    import FerrySockets

    /// Sessions on Linux: Ferry's own engine, and its event loop's timers.
    struct CurrentPlatform: SessionPlatform {
        /// An event loop timer, which fires only after pending responses have been read.
        private final class LoopAlarm: Alarm {
            private let timer: LoopTimer

            init(_ handler: @escaping @Sendable () -> Void) { timer = LoopTimer(handler: handler) }

            func schedule(at deadline: Uptime) {
                // `cancel()` may run first.
                EventLoop.shared.runOrEnqueue { [timer] in if timer.handler != nil { timer.schedule(at: deadline) } }
            }

            func cancel() { EventLoop.shared.runOrEnqueue { [timer] in timer.cancel() } }
        }

        static var executor: any TaskExecutor { LoopTaskExecutor.shared }

        func makeTransport(for settings: FerryConnectionSettings) throws(FerryError) -> DefaultTransport {
            let engine = try HTTPTransport(settings: settings)
            return DefaultTransport(
                ProxyLayer.stack(for: settings, over: engine), shutDown: engine.shutDown,
                retireConnections: engine.retireConnections)
        }

        func makeAlarm(_ handler: @escaping @Sendable () -> Void) throws(FerryError) -> any Alarm {
            try EventLoop.shared.start()
            return LoopAlarm(handler)
        }
    }

#endif
