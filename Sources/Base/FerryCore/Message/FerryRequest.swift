import FerryPlatform

/// What to load, and how.
///
/// ```swift
/// var request = FerryRequest(url: url, method: .post, body: try .json(note))
/// request.headers["Authorization"] = "Bearer \(token)"
/// request.timeouts.total = .seconds(10)
/// ```
public struct FerryRequest: Sendable {
    private struct Fields {
        var url: URL
        var method: FerryMethod
        var headers: FerryHeaders
        var body: FerryBody?
        var timeouts: FerryTimeouts = FerryTimeouts()
        var attachments: Attachments = Attachments()
        var target: RequestTarget?
        /// Of the target, which is too large to copy for every layer that asks.
        var isHTTP: Bool = false
        var hasUserInURL: Bool = false
        var load: LoadControl?
        var connectionContext: ConnectionContext?
        var proxyHop: ProxyHop?
        var gate: (any HopGate)?
    }

    /// A request passes through every layer, so it is one pointer. Unchecked: only a unique box is ever changed.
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

    /// The session's connection settings. Unlike ``connectionSettings``, reading this promises nothing.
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
