#if FERRY_ENGINE
    import FerryTransfers
    import FerryURLSession

    extension URLSessionConfiguration {
        /// A configuration whose downloads and file uploads run in Ferry's daemon, and continue after the program
        /// exits.
        ///
        /// Create a session with the same identifier at the next launch, and its delegate receives the results.
        public static func background(withIdentifier identifier: String) -> URLSessionConfiguration {
            background(withIdentifier: identifier, queue: FerryTransferQueue.Configuration())
        }

        /// The same, with the settings of its transfer queue, such as a command that wakes the program. Linux only.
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
