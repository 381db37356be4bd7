import FerryCore

/// Decides which redirects (301, 302, 303, 307 and 308) are followed.
///
/// ```swift
/// configuration.redirectPolicy = .follow { redirect in
///     redirect.request.url.host() == "example.com" ? redirect.request : nil
/// }
/// ```
///
/// A redirect can lead only to http or https. A WebSocket handshake also follows one to ws or wss, which it treats as
/// http or https. Any other scheme fails with `invalidRedirect`.
///
/// A redirect that needs any of the
/// ``Permissions`` fails with `unsafeRedirect` unless the policy grants it. As in a browser, extra or missing slashes before the host are tolerated, as in `http:///host/path`.
/// A backslash is never treated as a slash.
///
/// Only these headers are sent to another origin: the `Accept` headers, `User-Agent`, `Range`, the `If-` conditions,
/// `Cache-Control`, `Pragma`, `Prefer`, `Priority`, `Depth`, `TE`, `Origin`, `Last-Event-ID`, `traceparent`, the
/// `Want-` digests, `Connection`, `Upgrade`, a WebSocket's key and version, and those that describe a body that is
/// sent.
public struct FerryRedirectPolicy: Sendable {
    /// Returns the next request, or nil to return the redirect itself as the response.
    ///
    /// The hook runs before the scheme is checked, so it can catch a redirect to an app's own scheme. If it changes the
    /// URL to another origin, headers and credentials are dropped as for a redirect. To send a dropped header, copy it
    /// from `redirect.response.request`.
    public typealias Hook = @Sendable (FerryRedirect) async throws -> FerryRequest?

    /// Kinds of redirect that can leak or lose data, and are followed only if you allow them.
    public struct Permissions: OptionSet, Hashable, Sendable {
        /// The bits of the set.
        public let rawValue: Int

        /// Makes a set from its bits.
        public init(rawValue: Int) { self.rawValue = rawValue }

        /// A redirect from https to http.
        public static let httpsToHTTP = Self(rawValue: 1)
        /// A redirect that sends the request's body or trailers to another origin, as a 307 or 308 does.
        public static let bodyToOtherOrigin = Self(rawValue: 2)
        /// A 301 that turns a POST into a GET without its body, or a 301 or 302 in reply to an upload or a file body.
        ///
        /// A 302 after any other POST needs no permission, since many forms use it to lead to their result.
        public static let droppedBody = Self(rawValue: 4)
    }

    /// Nil if none is followed.
    package let limit: Int?
    package let permissions: Permissions
    package let hook: Hook?
    /// Whether 305 and 306 are followed too, as URLSession does.
    package var followsObsoleteStatuses: Bool = false

    /// Follows no redirects, and returns them as ordinary responses.
    public static var never: Self { Self(limit: nil, permissions: [], hook: nil) }

    /// Follows up to `limit` redirects, calling `hook` for each. Exceeding the limit throws `tooManyRedirects`.
    public static func follow(limit: Int = 30, allowing permissions: Permissions = [], hook: Hook? = nil) -> Self {
        Self(limit: limit, permissions: permissions, hook: hook)
    }
}

/// A redirect that is about to be followed.
public struct FerryRedirect: Sendable {
    /// The redirect response, whose `request` is the one that was redirected.
    public let response: FerryResponse<Void>
    /// The request that Ferry would send next.
    public let request: FerryRequest
}

extension FerryRequest {
    /// Replaces the session's redirect policy for this request.
    public var redirectPolicy: FerryRedirectPolicy? {
        get { attachments[FerryRedirectPolicy.self] }
        set { attachments[FerryRedirectPolicy.self] = newValue }
    }

}
