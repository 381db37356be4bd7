extension FerryCache {
    /// How a cache behaves where the server's headers leave a choice.
    public struct Behavior: Hashable, Sendable, CustomStringConvertible {
        /// The behaviour's name.
        public let description: String

        /// Safe for a program that polls, or that acts for many users.
        ///
        /// A response with no stated lifetime is revalidated on every use. A response is served only to requests with
        /// the same headers and, unless it is `public`, the same cookies.
        ///
        /// Headers that cannot identify a user are compared only if `Vary` names them. They are the `Accept` headers,
        /// `TE`, `User-Agent`, `Range`, the `If-` conditions, `Cache-Control`, `Pragma`, `Connection`, `Priority`,
        /// `Proxy-Authorization`, `X-Request-ID`, `X-Correlation-ID`, and the tracing headers of W3C, B3, Jaeger,
        /// Sentry, AWS and Google Cloud.
        ///
        /// Credentials separate users even for a `public` response. Digest is compared by user and password, and a
        /// ``FerryBearerToken`` by its ``FerryBearerToken/account`` or, without one, by the token. If hop middleware
        /// adds a header that would be compared, the response is not stored.
        ///
        /// A new session that is offline has seen no challenge, so it finds only the responses stored for a token, an
        /// `Authorization` header, `.netrc` or the request's own password. For a password from the challenge handler or
        /// the credential store, set the request's `credential`.
        public static var strict: Self { Self(description: "strict") }

        /// Behaves like a browser, which acts for one user.
        ///
        /// A response with no stated lifetime is fresh for a tenth of the time since its `Last-Modified`, up to a day.
        /// Only the headers that `Vary` names are compared, so credentials and cookies do not separate users.
        public static var browser: Self { Self(description: "browser") }
    }
}
