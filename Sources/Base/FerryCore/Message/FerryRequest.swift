import FerryPlatform

/// A request: its URL, method, headers, body and options.
///
/// ```swift
/// var request = FerryRequest(url: url, method: .post, body: try .json(note))
/// request.headers["Authorization"] = "Bearer \(token)"
/// request.timeouts.total = .seconds(10)
/// ```
public struct FerryRequest: Sendable {
    /// Returns the fields to send after a request's body.
    public typealias TrailerProvider = @Sendable () async throws -> FerryHeaders

    /// Receives a 1xx response.
    public typealias InformationalHandler = @Sendable (FerryResponse<Void>) async -> Void

    private struct Fields {
        var url: URL
        var method: FerryMethod
        var headers: FerryHeaders
        var body: FerryBody?
        var timeouts = FerryTimeouts()
        var attachments = Attachments()
        var target: RequestTarget?
        /// Cached from `target`, which is too large to copy in every layer.
        var isHTTP: Bool = false
        var hasUserInURL: Bool = false
        var load: LoadControl?
        var connectionContext: ConnectionContext?
        var proxyHop: ProxyHop?
        var gate: (any HopGate)?
        var cookieHandler: (any FerryMiddleware)?
        var authenticator: Authenticator?
        var trailers: TrailerProvider?
        var informationalHandler: InformationalHandler?
        var connectivityObserver: (@Sendable () -> Void)?
        var retryDelay: Duration?
        var webSocketMessageLimit: Int?
        var bypassesCache: Bool = false
        var isUpload: Bool = false
        var isSavedToDisk: Bool = false
    }

    /// Copy-on-write storage, so that passing a request through the layers copies one pointer. Unchecked because only a
    /// uniquely referenced box is mutated.
    private final class Box: @unchecked Sendable {
        /// Changed only through its one owner, so the compiler's checks on that owner suffice.
        @exclusivity(unchecked) var fields: Fields

        init(_ fields: Fields) { self.fields = fields }
    }

    private var box: Box

    private var fields: Fields {
        @inline(__always) _read { yield box.fields }
        @inline(__always) _modify {
            if !isKnownUniquelyReferenced(&box) { box = Box(box.fields) }
            yield &box.fields
        }
    }

    /// Makes a request.
    public init(url: URL, method: FerryMethod = .get, headers: FerryHeaders = FerryHeaders(), body: FerryBody? = nil) {
        box = Box(Fields(url: url, method: method, headers: headers, body: body))
    }

    /// The URL. Its fragment is never sent.
    ///
    /// The path and query are sent as they were written in `URL(string:)`, a `Location` header or the command line,
    /// even where `URL` displays them escaped. A URL that Foundation derives from another, as `appending(path:)` does,
    /// keeps only the escaped form. So does a request sent over URLSession.
    public var url: URL {
        get { fields.url }
        set {
            fields.url = newValue
            target = nil
        }
    }

    /// The method.
    public var method: FerryMethod {
        get { fields.method }
        set { fields.method = newValue }
    }

    /// The header fields. `Content-Length` and `Transfer-Encoding` are worked out from the body.
    public var headers: FerryHeaders {
        get { fields.headers }
        _modify { yield &fields.headers }
    }

    /// The content to send.
    public var body: FerryBody? {
        get { fields.body }
        set { fields.body = newValue }
    }

    /// Limits that replace the session's for this request.
    public var timeouts: FerryTimeouts {
        get { fields.timeouts }
        set { fields.timeouts = newValue }
    }

    /// Supplies the fields that follow the body, such as a checksum. It is called each time the body has been read.
    ///
    /// A request with trailers has no `Content-Length`, so it is chunked on HTTP/1.1. It is never answered from the
    /// cache. The request fails with:
    ///
    /// - `invalidHeader` if it sets `Content-Length`, or if a trailer is invalid or is `Content-Length`,
    ///   `Transfer-Encoding`, `Host` or `Trailer`.
    /// - `requestBodyFailed` if the closure throws.
    /// - `unsupportedSetting` on Apple platforms, and for schemes other than `http` and `https`.
    ///
    /// Some servers read only the trailers that a `Trailer` header announces, and a proxy may drop them.
    public var trailers: TrailerProvider? {
        get { fields.trailers }
        set { fields.trailers = newValue }
    }

    /// Receives each 1xx response except 101, such as `103 Early Hints`, in order and for every hop.
    ///
    /// The final response waits until the handler has returned. Up to 64 responses queue for it, and further ones are
    /// dropped. Their headers are not merged into the final response, and their cookies are not stored. On Apple
    /// platforms the request throws `unsupportedSetting`.
    public var informationalHandler: InformationalHandler? {
        get { fields.informationalHandler }
        set { fields.informationalHandler = newValue }
    }

    package var attachments: Attachments {
        get { fields.attachments }
        _modify { yield &fields.attachments }
    }

    /// The URL in canonical form, once the session has worked it out. Setting `url` clears it.
    package var target: RequestTarget? {
        get { fields.target }
        set {
            fields.isHTTP = newValue?.origin.isHTTP == true
            fields.hasUserInURL = newValue?.hasUserInfo == true
            fields.target = newValue
        }
    }

    /// Whether ``target`` is an `http` or `https` URL.
    package var isHTTP: Bool { fields.isHTTP }

    /// Whether the URL of ``target`` has a user or password.
    var hasUserInURL: Bool { fields.hasUserInURL }

    /// The load that this request is a hop of.
    package var load: LoadControl? {
        get { fields.load }
        set { fields.load = newValue }
    }

    /// The session's connection settings. Unlike ``connectionSettings``, this does not mark them as read.
    package var connectionContext: ConnectionContext? {
        get { fields.connectionContext }
        set { fields.connectionContext = newValue }
    }

    /// The proxy that has been chosen for this hop.
    package var proxyHop: ProxyHop? {
        get { fields.proxyHop }
        set { fields.proxyHop = newValue }
    }

    /// What each hop waits for before it is sent.
    package var gate: (any HopGate)? {
        get { fields.gate }
        set { fields.gate = newValue }
    }

    /// Called when it starts to wait for a network.
    package var connectivityObserver: (@Sendable () -> Void)? {
        get { fields.connectivityObserver }
        set { fields.connectivityObserver = newValue }
    }

    /// What sends and keeps the cookies of each hop, in place of the session's jar.
    package var cookieHandler: (any FerryMiddleware)? {
        get { fields.cookieHandler }
        set { fields.cookieHandler = newValue }
    }

    /// What finds its credentials, in place of the session's.
    package var authenticator: Authenticator? {
        get { fields.authenticator }
        set { fields.authenticator = newValue }
    }

    /// The delay that the caller waited before resending it, so that the metrics show a retry.
    package var retryDelay: Duration? {
        get { fields.retryDelay }
        set { fields.retryDelay = newValue }
    }

    /// The limit on a message of the WebSocket that it opens, for a transport that reads the frames itself.
    package var webSocketMessageLimit: Int? {
        get { fields.webSocketMessageLimit }
        set { fields.webSocketMessageLimit = newValue }
    }

    /// Whether the session's cache neither answers it nor stores its response.
    package var bypassesCache: Bool {
        get { fields.bypassesCache }
        set { fields.bypassesCache = newValue }
    }

    /// Whether the request exists to deliver its body. If so, a 302 means that the body was not accepted, whereas after
    /// a form it usually leads to the result.
    package var isUpload: Bool {
        get { fields.isUpload }
        set { fields.isUpload = newValue }
    }

    /// Whether the body goes to a file as fast as the disk takes it, so that no reader can stall it.
    package var isSavedToDisk: Bool {
        get { fields.isSavedToDisk }
        set { fields.isSavedToDisk = newValue }
    }

    /// Adds the fields of `defaults` whose names it lacks.
    package mutating func addMissingHeaders(from defaults: FerryHeaders) { fields.headers.addMissing(from: defaults) }

    /// Whether the request could be sent again as it is.
    package var isReplayable: Bool { fields.body?.isReplayable ?? true }
}

extension FerryRequest: CustomStringConvertible, CustomReflectable {
    /// The method and the URL without its secrets.
    public var description: String { "\(method.rawValue.printable) \(url.withoutSecrets?.absoluteString ?? "")" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
