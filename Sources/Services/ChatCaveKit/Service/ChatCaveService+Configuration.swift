import Ferry

extension ChatCaveService {
    /// A service's settings.
    public struct Configuration: Sendable {
        /// Asks the user for a name and password. Return nil to decline, and the waiting calls throw `notSignedIn`.
        ///
        /// The handler is called once for all waiting calls, and again after a wrong answer. It is cancelled if all
        /// those calls end. The same wrong answer twice in a row counts as declining. Each answer is checked with a
        /// single request, so a typo costs only one of the server's rate-limited attempts.
        public var signInHandler: (@Sendable (SignInPrompt) async throws -> FerryCredential?)?

        /// The time between polls when server-sent events do not work. The default is 2 s and the minimum 50 ms.
        public var pollingInterval: Duration = .seconds(2)

        /// How the server is reached. Set its `credentialStore` to stay signed in between runs.
        ///
        /// The default has three retries, no cookies, cache or redirects, and a limit of 1,024 connections, since each
        /// followed room uses one. Its `clock` also times polling.
        ///
        /// Redirects are off because they could send a password to another server.
        public var session = FerrySession.Configuration()

        /// Makes the default configuration.
        public init() {
            session.retryPolicy = .transient()
            session.retryPolicy.maximumRetryAfter = .seconds(5)
            // A cookie would outlive a change of account, and a redirect would carry a password in its body elsewhere.
            session.cookieJar = nil
            session.cache = nil
            session.redirectPolicy = .never
            session.maximumConnectionsPerHost = 1024
        }
    }

    /// What the app is told when it is asked to sign in.
    public struct SignInPrompt: Sendable {
        /// The name that was tried last, if any.
        public let name: String?
        /// Why the app's previous answer was refused; nil the first time.
        public let failure: ChatCaveError?

        /// Makes a prompt, as for the test or the preview of a sign-in screen.
        public init(name: String? = nil, failure: ChatCaveError? = nil) {
            self.name = name
            self.failure = failure
        }
    }
}
