import FerryCore

/// Which redirects are followed.
///
/// ```swift
/// configuration.redirectPolicy = .follow { redirect in
///     redirect.request.url.host() == "example.com" ? redirect.request : nil
/// }
/// ```
///
/// Whatever the policy, a redirect leads only to http or https, and the `Authorization`, `Proxy-Authorization`,
/// `Cookie` and `Host` that the caller set are left behind when it leads to another origin. Only a hook that sets
/// them on the next request sends them there.
public struct FerryRedirectPolicy: Sendable {
    /// Returns the request to send next, or nil to refuse, so that the redirect itself is the response.
    public typealias Hook = @Sendable (FerryRedirect) async throws -> FerryRequest?

    /// Nil if none is followed.
    package let limit: Int?
    package let hook: Hook?

    /// Follows none: a redirect is a response like any other.
    public static var never: Self { Self(limit: nil, hook: nil) }

    /// Follows up to `limit` redirects, asking `hook` about each. One more fails with `tooManyRedirects`.
    public static func follow(limit: Int = 30, hook: Hook? = nil) -> Self { Self(limit: limit, hook: hook) }
}

/// A redirect that is about to be followed.
public struct FerryRedirect: Sendable {
    /// The server's answer, with the request that it answered.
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
