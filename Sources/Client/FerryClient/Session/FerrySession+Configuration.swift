import FerryCore
import FerryPlatform

extension FerrySession {
    /// A session's settings.
    public struct Configuration: Sendable {
        // MARK: Requests

        /// Default headers for every request that does not set them itself.
        ///
        /// Ferry also adds `Accept`, `Accept-Encoding` and `User-Agent` where they are missing.
        public var headers = FerryHeaders()

        /// The `User-Agent` of requests that set none; nil sends none.
        public var userAgent: String? = "Ferry/\(FerrySession.version)"

        /// The default timeouts: 30 s to connect, 60 s idle, and no total limit.
        public var timeouts = FerryTimeouts(connect: .seconds(30), idle: .seconds(60))

        /// The default redirect policy, which follows up to 30 redirects.
        public var redirectPolicy: FerryRedirectPolicy = .follow()

        /// The default retry policy. Retries are off, since the caller may have its own.
        public var retryPolicy: FerryRetryPolicy = .never

        /// How many requests may start in a period. Sessions made from one configuration share the count.
        public var requestRateLimit: FerryRequestRateLimit?

        /// The clock for retry, reconnection and rate limit delays, which a test can replace to skip them. Timeouts
        /// always use real time.
        public var clock: any Clock<Duration> = ContinuousClock()

        /// Middleware that sees each request once, before redirects and retries. The first is the outermost.
        public var middleware: [any FerryMiddleware] = []

        /// Middleware that sees every hop just before the transport does, including hops to other origins.
        ///
        /// The URL that it passes on is sent unchanged, so that a signature can cover it. A URL that it sets keeps its
        /// dot segments, which lets you reach an object whose key contains them. Over URLSession, Foundation may still
        /// remove them.
        public var hopMiddleware: [any FerryMiddleware] = []

        // MARK: Authentication

        /// Answers the challenges of servers and proxies. Without one, the store and `.netrc` are tried.
        public var challengeHandler: FerryChallenge.Handler?

        /// Where permanent credentials are kept, such as a ``FerryCredentialFile``.
        public var credentialStore: (any FerryCredentialStore)?

        /// The `.netrc` file to read passwords from. None is read unless it is set.
        public var netrc: FerryNetrc?

        /// When a password from a request, its URL or `.netrc` is sent. By default, it is sent preemptively as Basic.
        public var passwordPolicy: FerryPasswordPolicy = .preemptive
        /// Bearer tokens that are sent with every request to their origins.
        public var bearerTokens: [FerryBearerToken] = []

        // MARK: Cookies

        /// The cookie jar, or nil to store and send no cookies. Sessions made from one configuration share its jar.
        public var cookieJar: FerryCookieJar? = FerryCookieJar()

        /// Which of the cookies that servers set are kept.
        public var cookiePolicy: FerryCookiePolicy = .always

        /// What sends and keeps cookies in a session without a jar.
        package var cookieHandler: (any FerryMiddleware)?

        // MARK: Responses

        /// Whether gzip, deflate, Brotli and zstd are requested and decoded. The last two need their package traits.
        ///
        /// `x-gzip`, deflate without its zlib wrapper and stacked codings are decoded too. The codings `identity` and
        /// `none` are ignored. The `length` of a decoded body is nil.
        ///
        /// A reply to HEAD, status 204, 206 or 304, an empty body and an unknown coding are not decoded. Several gzip
        /// members or zstd frames are concatenated, and zeros or white space after the stream are ignored. These throw
        /// `decompressionFailed`:
        ///
        /// - A truncated or corrupt stream, or the wrong format.
        /// - Other bytes after the stream, since they could be lost content.
        /// - More than 5 stacked codings.
        /// - A window over 8 MiB for zstd (RFC 9659), or over 16 MiB for Brotli (RFC 7932).
        ///
        /// Each coding keeps its window in memory while you read. For gzip and deflate, that is 32 KiB.
        public var decompressesResponses: Bool = true

        /// The largest body that `data` and `upload` buffer, after decompression: 256 MiB. Streams and downloads have
        /// no limit.
        public var maximumBufferedBodyBytes: Int = 256 << 20

        /// The limit on a response's header fields: 256 KiB.
        public var maximumHeaderBytes: Int {
            get { connection.maximumHeaderBytes }
            set { connection.maximumHeaderBytes = newValue }
        }

        // MARK: The cache

        /// Where responses are cached. The default is the session's own memory, and nil disables the cache.
        public var cache: FerryCache.Storage? = .memory()

        /// The default cache policy for requests.
        public var cachePolicy: FerryCachePolicy = .useProtocolCachePolicy

        /// Whether the cache separates users and never guesses a lifetime (the default), or behaves like a browser's.
        public var cacheBehavior: FerryCache.Behavior = .strict
        /// Vetoes or edits what the cache stores.
        public var cacheHook: FerryCache.Hook?

        /// Where responses are cached in a session without a ``cache``.
        package var externalCache: (any ExternalCache)?

        /// The time by which stored responses age.
        package var cacheClock: @Sendable () -> Date = { Date() }

        // MARK: Connections

        /// The maximum number of connections to one origin: 256. Further requests wait, or share an HTTP/2 connection.
        ///
        /// A waiting request fails with `idleTimedOut` if the queue does not move within its idle timeout. Unless you
        /// change this setting, downloads and FTP use at most 6 connections to a host.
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
        /// How long a connection accepts new requests: 5 minutes. Its replacement resolves the host again, so that a
        /// busy session follows DNS changes. Requests in progress are not interrupted.
        public var maximumConnectionAge: Duration {
            get { connection.maximumConnectionAge }
            set { connection.maximumConnectionAge = newValue }
        }

        /// The HTTP versions to use: HTTP/1.1, HTTP/2 and, with the `HTTP3` trait, HTTP/3.
        ///
        /// HTTP/2 is negotiated by ALPN. Without HTTP/1.1 in the set, it is also used for `http` URLs (prior
        /// knowledge). HTTP/3 is used once a server has advertised it in `Alt-Svc`, or from the start if it is the only
        /// version. A WebSocket or other upgrade always uses HTTP/1.1.
        ///
        /// nghttp2, which Ferry and many servers use, closes an HTTP/2 connection if one header exceeds 64 KiB. For an
        /// `https` URL, Ferry falls back to HTTP/1.1 if this set allows it:
        ///
        /// - A request with such a header, or such a path and query, is sent over HTTP/1.1. With only HTTP/2, it gets a
        ///   connection separate from ordinary requests, and fails with `headersTooLarge` if the server cannot decode
        ///   it.
        /// - If a response has such a header, an idempotent request with a replayable body is resent over HTTP/1.1.
        ///   Other requests fail with `headersTooLarge`, as do all with only HTTP/2, or if the field is a trailer.
        /// - Other requests on the closed connection are resent if they have no response yet and resending is safe. The
        ///   rest fail with `connectionLost` or `truncatedBody`, and the message names the cause.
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

        /// TLS settings: server verification, pinning and the client certificate.
        public var tls: FerryTLSConfiguration {
            get { connection.tls }
            set { connection.tls = newValue }
        }

        /// Which requests use which proxy. The default comes from the environment.
        public var proxies: FerryProxyConfiguration {
            get { connection.proxies }
            set { connection.proxies = newValue }
        }

        /// How an `https` proxy is verified. Nothing in ``tls`` applies to it.
        public var proxyTLS: FerryTLSConfiguration {
            get { connection.proxyTLS }
            set { connection.proxyTLS = newValue }
        }

        /// The default policy for which network paths may be used, and whether to wait for one.
        public var networkPolicy: FerryNetworkPolicy {
            get { connection.networkPolicy }
            set { connection.networkPolicy = newValue }
        }

        /// The source of network paths. If nil, a default `FerrySystemPathMonitor` is used.
        public var pathMonitor: (any FerryPathMonitor)? {
            get { connection.pathMonitor }
            set { connection.pathMonitor = newValue }
        }

        /// A DNS resolver to use instead of the system's.
        public var resolver: (any FerryResolver)? {
            get { connection.resolver }
            set { connection.resolver = newValue }
        }

        /// Overrides that send a host's connections elsewhere, like curl's `--resolve` and `--connect-to`.
        public var hostOverrides: [FerryHostOverride] {
            get { connection.hostOverrides }
            set { connection.hostOverrides = newValue }
        }

        /// The only version of IP to connect with. Nil, the default, allows both.
        public var addressFamily: FerryAddressFamily? {
            get { connection.addressFamily }
            set { connection.addressFamily = newValue }
        }

        /// Which addresses may be connected to; any by default. Set `.publicOnly` against SSRF if users supply the
        /// URLs.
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

        /// A transport for http and https, instead of the platform's. It finds the settings above in each request's
        /// `connectionSettings`.
        public var transport: (any FerryTransport)?

        /// The transports for schemes other than http and https. Only `data` is registered by default.
        ///
        /// To load `file:` URLs, set `schemes["file"] = FerryFileTransport()`.
        public var schemes: [String: any FerryTransport] = ["data": DataTransport()]

        /// Makes the default configuration.
        public init() {}

        /// The connection settings, for a request that you pass directly to a transport.
        ///
        /// Read this once and reuse the value, because requests share connections only if they have the same value.
        public var connectionSettings: FerryConnectionSettings {
            connection.scoped(authenticator: Authenticator(configuration: self))
        }

        package func require(_ condition: Bool, _ rule: String) throws(FerryError) {
            guard condition else { throw FerryError(.invalidConfiguration, rule) }
        }
    }
}
