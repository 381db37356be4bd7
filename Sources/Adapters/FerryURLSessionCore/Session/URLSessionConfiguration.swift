import Ferry
import Foundation

/// A `URLSession`'s settings, with the names and defaults of Apple's. A session takes a copy when it is made.
///
/// Like Apple's, it is not thread-safe: do not change one from two threads at once.
open class URLSessionConfiguration: NSObject, NSCopying, @unchecked Sendable {
    /// Uses the shared cookie storage, credential storage and cache.
    open class var `default`: URLSessionConfiguration { URLSessionConfiguration() }

    /// A configuration with its own in-memory cookie storage, credential storage and cache.
    open class var ephemeral: URLSessionConfiguration {
        let configuration = URLSessionConfiguration()
        configuration.httpCookieStorage = HTTPCookieStorage()
        configuration.urlCredentialStorage = URLCredentialStorage()
        configuration.urlCache = URLCache(memoryCapacity: 4 << 20, diskCapacity: 0)
        return configuration
    }

    /// Background sessions need SQLite, and so are in a product of their own.
    @available(*, unavailable, message: "Add the FerryBackgroundURLSession product, and import it")
    public class func background(withIdentifier identifier: String) -> URLSessionConfiguration { .default }

    /// Changes the Ferry session underneath, after the other settings have been applied. Linux only.
    ///
    /// ```swift
    /// let configuration = URLSessionConfiguration.default
    /// configuration.ferrySettings = { $0.addressPolicy = .publicOnly }
    /// ```
    open var ferrySettings: (@Sendable (inout FerrySession.Configuration) -> Void)?

    /// A background session's name.
    public package(set) var identifier: String?

    /// The cache policy for requests that do not set their own.
    open var requestCachePolicy: URLRequest.CachePolicy = .useProtocolCachePolicy

    /// The longest wait for a connection or for the server's next byte, for requests that do not set their own timeout.
    open var timeoutIntervalForRequest: TimeInterval = 60

    /// The time limit for a whole task, in seconds.
    open var timeoutIntervalForResource: TimeInterval = 7 * 86_400

    /// Whether a cellular network may be used.
    open var allowsCellularAccess: Bool = true

    /// Whether a metered network may be used. Linux does not tell expensive networks from constrained ones.
    open var allowsExpensiveNetworkAccess: Bool = true

    /// Whether a constrained network may be used. Setting either this or ``allowsExpensiveNetworkAccess`` to false forbids metered ones.
    open var allowsConstrainedNetworkAccess: Bool = true

    /// Whether a task waits for a permitted network to become available, instead of failing.
    open var waitsForConnectivity: Bool = false

    /// Whether a background transfer runs only on an unmetered network and mains power.
    open var isDiscretionary: Bool = false

    /// Proxy settings, with CFNetwork's keys. If nil, the proxies come from the environment.
    ///
    /// The supported keys are `ExceptionsList`, and `HTTP`, `HTTPS` or `SOCKS` followed by `Enable`, `Proxy` or `Port`.
    /// Any other key fails every task, with an error that names it.
    open var connectionProxyDictionary: [AnyHashable: Any]?

    /// The oldest version of TLS to accept. Ferry does not support versions before 1.2.
    open var tlsMinimumSupportedProtocolVersion: tls_protocol_version_t = .TLSv12

    /// The newest version of TLS to offer. A version below 1.2 makes every task fail.
    open var tlsMaximumSupportedProtocolVersion: tls_protocol_version_t = .TLSv13

    /// Whether HTTP/1.1 requests may be pipelined.
    open var httpShouldUsePipelining: Bool = false

    /// Whether requests carry the storage's cookies.
    open var httpShouldSetCookies: Bool = true

    /// Which of the cookies that servers set are stored.
    open var httpCookieAcceptPolicy: HTTPCookie.AcceptPolicy = .onlyFromMainDocumentDomain

    /// Header fields for every request that does not set them itself.
    open var httpAdditionalHeaders: [AnyHashable: Any]?

    /// The maximum number of connections to one host.
    open var httpMaximumConnectionsPerHost: Int = 6

    /// Where cookies are read for each request, and stored.
    open var httpCookieStorage: HTTPCookieStorage? = .shared

    /// Where credentials are looked for at each challenge, and stored.
    open var urlCredentialStorage: URLCredentialStorage? = .shared

    /// Where responses are cached.
    open var urlCache: URLCache? = .shared

    /// Subclasses of ``URLProtocol`` that are asked, in order, before the session loads a request itself.
    ///
    /// A subclass of Foundation's own `URLProtocol` fails every task, with an error that names it.
    open var protocolClasses: [AnyClass]? = []

    /// A hint for Apple's systems, which has no effect on Linux.
    open var networkServiceType: URLRequest.NetworkServiceType = .default

    /// A hint for Apple's systems, which has no effect on Linux.
    open var shouldUseExtendedBackgroundIdleMode: Bool = false

    /// Has no effect. To have the daemon start your program, give its queue a `completionCommand`.
    open var sessionSendsLaunchEvents: Bool = true

    /// Has no effect: Linux has no app groups.
    open var sharedContainerIdentifier: String?

    /// Creates the object that runs a background session's transfers.
    package var makeBackground: (@Sendable () -> any BackgroundTransfers)?

    /// Makes the default configuration.
    public override init() {}

    open override func copy() -> Any { copy(with: nil) }

    /// A configuration with the same settings and the same storages.
    open func copy(with zone: NSZone? = nil) -> Any { duplicate() }

    func duplicate() -> URLSessionConfiguration {
        let copy = URLSessionConfiguration()
        func take<each Value>(_ paths: repeat ReferenceWritableKeyPath<URLSessionConfiguration, each Value>) {
            for path in repeat each paths { copy[keyPath: path] = self[keyPath: path] }
        }
        take(\.requestCachePolicy, \.timeoutIntervalForRequest, \.timeoutIntervalForResource, \.networkServiceType)
        take(
            \.allowsCellularAccess, \.allowsExpensiveNetworkAccess, \.allowsConstrainedNetworkAccess,
            \.waitsForConnectivity)
        take(\.connectionProxyDictionary, \.tlsMinimumSupportedProtocolVersion, \.tlsMaximumSupportedProtocolVersion)
        take(\.httpShouldUsePipelining, \.httpShouldSetCookies, \.httpCookieAcceptPolicy, \.httpAdditionalHeaders)
        take(
            \.httpMaximumConnectionsPerHost, \.httpCookieStorage, \.urlCredentialStorage, \.urlCache, \.protocolClasses)
        take(
            \.identifier, \.isDiscretionary, \.shouldUseExtendedBackgroundIdleMode, \.sessionSendsLaunchEvents,
            \.sharedContainerIdentifier)
        copy.ferrySettings = ferrySettings
        copy.makeBackground = makeBackground
        return copy
    }

    /// The additional fields, in a fixed order.
    var additionalFields: [(name: String, value: String)] {
        (httpAdditionalHeaders ?? [:]).map { ("\($0.key.base)", "\($0.value)") }.sorted(by: <)
    }
}
