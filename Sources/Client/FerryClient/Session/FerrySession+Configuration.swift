import FerryCore
import FerryPlatform

extension FerrySession {
    /// A session's settings.
    public struct Configuration: Sendable {
        // MARK: Requests

        /// Header fields for every request that does not set them itself.
        public var headers: FerryHeaders = FerryHeaders()

        /// The `User-Agent` of requests that set none; nil sends none.
        public var userAgent: String? = "Ferry/\(FerrySession.version)"

        /// The limits for requests that set none: 30 s to connect, 60 s of silence, and no total.
        public var timeouts: FerryTimeouts = FerryTimeouts(connect: .seconds(30), idle: .seconds(60))

        /// Which redirects are followed, for requests that do not say.
        public var redirectPolicy: FerryRedirectPolicy = .follow()

        /// Which failures are tried again, for requests that do not say: none, as the caller may have retries of its own.
        public var retryPolicy: FerryRetryPolicy = .never

        /// How many requests may start in a period. Sessions made from one configuration share the count.
        public var requestRateLimit: FerryRequestRateLimit?

        /// What times the waits to retry, to reconnect or for the rate limit, so that a test can skip them.
        /// Timeouts always run on real time.
        public var clock: any Clock<Duration> = ContinuousClock()

        /// Steps that see each request once, before redirects and all else. The first is the outermost.
        public var middleware: [any FerryMiddleware] = []

        /// Steps that see every hop just as it goes to the transport, also one to another origin.
        ///
        /// The URL that they see and the one that they pass on are sent as they are, so that a signature can cover them.
        public var hopMiddleware: [any FerryMiddleware] = []

        // MARK: Authentication

        /// Answers the challenges of servers and proxies. Without one, the store and `.netrc` are tried.
        public var challengeHandler: FerryChallenge.Handler?

        /// Where permanent credentials are kept, such as a ``FerryCredentialFile``.
        public var credentialStore: (any FerryCredentialStore)?

        /// The `.netrc` file to read passwords from. None is read unless it is set.
        public var netrc: FerryNetrc?

        /// When a password from a request, its URL or `.netrc` is sent, for requests that do not say: at once, as Basic.
        public var passwordPolicy: FerryPasswordPolicy = .preemptive
        /// Tokens that go unasked with every request to their origins.
        public var bearerTokens: [FerryBearerToken] = []

        // MARK: Cookies

        /// Where cookies are kept; nil keeps and sends none. Sessions made from one configuration share its jar.
        public var cookieJar: FerryCookieJar? = FerryCookieJar()

        /// Which of the cookies that servers set are kept.
        public var cookiePolicy: FerryCookiePolicy = .always

        /// What sends and keeps cookies in a session without a jar.
        package var cookieHandler: (any FerryMiddleware)?

        // MARK: Responses

        /// Whether gzip, deflate, brotli and zstd are asked for and decoded.
        public var decompressesResponses: Bool = true

        /// The most that `data` holds in memory, after decompression: 256 MiB. Streams and downloads have no limit.
        public var maximumBufferedBodyBytes: Int = 256 << 20

        /// The limit on a response's header fields: 256 KiB.
        public var maximumHeaderBytes: Int {
            get { connection.maximumHeaderBytes }
            set { connection.maximumHeaderBytes = newValue }
        }

        // MARK: The cache

        /// Where responses are cached: in the session's own memory unless told otherwise. Nil caches none.
        public var cache: FerryCache.Storage? = .memory()

        /// How the cache is used, for requests that do not say.
        public var cachePolicy: FerryCachePolicy = .useProtocolCachePolicy

        /// Whether the cache keeps callers apart and never guesses a lifetime, or behaves exactly as a browser's does.
        public var cacheBehavior: FerryCache.Behavior = .strict
        /// Refuses or alters what the cache stores.
        public var cacheHook: FerryCache.Hook?

        /// Where responses are cached in a session without a ``cache``.
        package var externalCache: (any ExternalCache)?

        /// The time by which stored responses age.
        package var cacheClock: @Sendable () -> Date = { Date() }

        // MARK: Connections

        /// How many connections one origin gets: 256. Further requests wait for one; on HTTP/2 they share one.
        ///
        /// A request that waits fails with `idleTimedOut` once no request has left the queue for its idle timeout.
        /// Unless you change this, downloads and FTP use at most 6 connections to a host.
        public var maximumConnectionsPerHost: Int {
            get { connection.maximumConnectionsPerHost }
            set { connection.maximumConnectionsPerHost = newValue }
        }

        /// How many GET and HEAD requests may be unanswered on one HTTP/1.1 connection, from 1 to 64.
        ///
        /// Above 1, a request that would wait for a connection slot is pipelined instead. It may then reach the server twice.
        public var maximumPipelineDepth: Int {
            get { connection.maximumPipelineDepth }
            set { connection.maximumPipelineDepth = newValue }
        }

        /// How long an unused connection is kept.
        public var idleConnectionLifetime: Duration {
            get { connection.idleConnectionLifetime }
            set { connection.idleConnectionLifetime = newValue }
        }
        /// How long a connection takes new requests: 5 minutes. The next one looks the host up again, so that a busy
        /// session follows DNS changes. Requests that are under way finish.
        public var maximumConnectionAge: Duration {
            get { connection.maximumConnectionAge }
            set { connection.maximumConnectionAge = newValue }
        }

        /// The versions to speak: HTTP/1.1, HTTP/2 and, with the `HTTP3` trait, HTTP/3.
        ///
        /// HTTP/2 is negotiated by TLS; without HTTP/1.1 in the set, it is also used for `http` URLs. HTTP/3 is used
        /// once a server has advertised it in `Alt-Svc`, or from the start if it is the only version.
        /// A WebSocket or other upgrade always uses HTTP/1.1.
        public var httpVersions: Set<FerryHTTPVersion> {
            get { connection.httpVersions }
            set { connection.httpVersions = newValue }
        }

        /// Whether to try HTTP/3 before a server has advertised it. TCP is still tried 100 ms later.
        ///
        /// It has no effect unless ``httpVersions`` has HTTP/3.
        public var assumesHTTP3Capable: Bool {
            get { connection.assumesHTTP3Capable }
            set { connection.assumesHTTP3Capable = newValue }
        }

        package var connection = FerryConnectionSettings()

        /// How servers are verified.
        public var tls: FerryTLSConfiguration {
            get { connection.tls }
            set { connection.tls = newValue }
        }

        /// Which requests go through which proxy: at first, what the environment says.
        public var proxies: FerryProxyConfiguration {
            get { connection.proxies }
            set { connection.proxies = newValue }
        }

        /// How an `https` proxy is verified. Nothing in ``tls`` applies to it.
        public var proxyTLS: FerryTLSConfiguration {
            get { connection.proxyTLS }
            set { connection.proxyTLS = newValue }
        }

        /// Which paths may be taken and whether to wait for one, for requests that do not say.
        public var networkPolicy: FerryNetworkPolicy {
            get { connection.networkPolicy }
            set { connection.networkPolicy = newValue }
        }

        /// What tells the network's paths, in place of a `FerrySystemPathMonitor` with its defaults.
        public var pathMonitor: (any FerryPathMonitor)? {
            get { connection.pathMonitor }
            set { connection.pathMonitor = newValue }
        }

        /// What finds hosts' addresses, in place of the system's resolver.
        public var resolver: (any FerryResolver)? {
            get { connection.resolver }
            set { connection.resolver = newValue }
        }

        /// Hosts and ports whose connections go somewhere else, as with curl's `--resolve` and `--connect-to`.
        public var hostOverrides: [FerryHostOverride] {
            get { connection.hostOverrides }
            set { connection.hostOverrides = newValue }
        }

        /// The only version of IP to connect with. Nil, the default, allows both.
        public var addressFamily: FerryAddressFamily? {
            get { connection.addressFamily }
            set { connection.addressFamily = newValue }
        }

        /// Which addresses may be connected to: any. Set `.publicOnly` in a session that loads URLs from your users.
        public var addressPolicy: FerryAddressPolicy {
            get { connection.addressPolicy }
            set { connection.addressPolicy = newValue }
        }

        /// The address of this machine to connect from. Only a host's addresses of the same family are then tried.
        public var localAddress: FerryIPAddress? {
            get { connection.localAddress }
            set { connection.localAddress = newValue }
        }

        /// A Unix socket to connect to, whatever the URL's host.
        public var unixSocketPath: String? {
            get { connection.unixSocketPath }
            set { connection.unixSocketPath = newValue }
        }

        /// What sends each hop, in place of the platform's transport. It finds the settings above in each request's
        /// `connectionSettings`.
        public var transport: (any FerryTransport)?

        /// What loads each scheme other than http and https: `data`, and any that you add.
        ///
        /// To load `file:` URLs, set `schemes["file"] = FerryFileTransport()`.
        public var schemes: [String: any FerryTransport] = ["data": DataTransport()]

        /// Makes the default configuration.
        public init() {}

        /// The connection settings, for a request that is given to a transport directly.
        ///
        /// Read them once and reuse the value: requests share connections only if they were given the same one.
        public var connectionSettings: FerryConnectionSettings {
            connection.scoped(authenticator: Authenticator(configuration: self))
        }

        package func require(_ condition: Bool, _ rule: String) throws(FerryError) {
            guard condition else { throw FerryError(.invalidConfiguration, rule) }
        }
    }
}
