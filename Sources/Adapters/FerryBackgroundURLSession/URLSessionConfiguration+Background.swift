#if FERRY_ENGINE
    import FerryTransfers
    import FerryURLSession

    extension URLSessionConfiguration {
        /// A configuration whose downloads and file uploads run in Ferry's daemon, and continue after the program
        /// exits.
        ///
        /// Create a session with the same identifier at the next launch, and its delegate receives the results.
        ///
        /// On Linux, a background session has these rules and limits:
        ///
        /// - `isDiscretionary`, `earliestBeginDate` and `priority` apply. `willBeginDelayedRequest` is not called.
        /// - A response has the status, and a download's file name and length, but no server headers. An upload's
        ///   response body is truncated at 64 KiB.
        /// - A download with an unsuccessful status fails with `badServerResponse`.
        /// - Cookies are read when the task is resumed, and new ones are not stored. Redirects are followed without
        ///   asking the delegate.
        /// - There is no resume data. `suspend()` keeps the bytes, and an upload resumes if the server supports it.
        /// - As on Apple's platforms, data and WebSocket tasks run in-process, and other tasks need a delegate.
        /// - A result is stored until a delegate has received it. If the program exits inside `didCompleteWithError`,
        ///   that upload or failure is reported again.
        public static func background(withIdentifier identifier: String) -> URLSessionConfiguration {
            background(withIdentifier: identifier, queue: FerryTransferQueue.Configuration())
        }

        /// A background configuration with custom transfer queue settings, such as a command that wakes the program.
        /// Linux only.
        public static func background(withIdentifier identifier: String, queue: FerryTransferQueue.Configuration)
            -> URLSessionConfiguration
        {
            let configuration: URLSessionConfiguration = .default
            configuration.identifier = identifier
            configuration.urlCache = nil
            configuration.makeBackground = { BackgroundQueue(identifier: identifier, configuration: queue) }
            return configuration
        }
    }
#endif
