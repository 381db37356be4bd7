import FerryCore

/// How a request uses the cache. All except ``returnStaleDataOnError`` match `URLRequest`'s policies of the same names.
///
/// The three that start with `return` can serve a response of any age, even if the server required revalidation, but
/// never an expired error response. Check ``FerryResponse/cacheVerdict`` to see whether a response is stale.
public struct FerryCachePolicy: Hashable, Sendable, CustomStringConvertible {
    enum Kind: String {
        case useProtocolCachePolicy
        case reloadIgnoringLocalCacheData
        case reloadIgnoringLocalAndRemoteCacheData
        case reloadRevalidatingCacheData
        case returnCacheDataElseLoad
        case returnCacheDataDontLoad
        case returnStaleDataOnError
        /// The validation behind a response that was served by `stale-while-revalidate`.
        case refresh
    }

    let kind: Kind

    /// Follows the caching headers of the request and the response (RFC 9111).
    ///
    /// A request's `Cache-Control` can use `no-cache`, `no-store`, `max-age`, `min-fresh`, `max-stale`,
    /// `stale-if-error` and `only-if-cached`.
    public static var useProtocolCachePolicy: Self { Self(kind: .useProtocolCachePolicy) }

    /// Loads from the network, and stores the result.
    public static var reloadIgnoringLocalCacheData: Self { Self(kind: .reloadIgnoringLocalCacheData) }

    /// Loads from the network, asks intermediate caches to do the same, and stores the result.
    public static var reloadIgnoringLocalAndRemoteCacheData: Self { Self(kind: .reloadIgnoringLocalAndRemoteCacheData) }

    /// Revalidates a stored response with the server before using it, even if it is fresh.
    public static var reloadRevalidatingCacheData: Self { Self(kind: .reloadRevalidatingCacheData) }

    /// Uses a stored response of any age, and loads only if there is none.
    public static var returnCacheDataElseLoad: Self { Self(kind: .returnCacheDataElseLoad) }

    /// Uses a stored response of any age, and fails with `notCached` if there is none.
    public static var returnCacheDataDontLoad: Self { Self(kind: .returnCacheDataDontLoad) }

    /// Like ``useProtocolCachePolicy``, but serves the last good copy in an outage.
    ///
    /// An outage is a failed DNS lookup, connection or proxy, a connect or idle timeout, a forbidden metered or
    /// cellular path, or status 500, 502, 503 or 504. A bad certificate, the total timeout and a failure after the
    /// response headers still throw.
    public static var returnStaleDataOnError: Self { Self(kind: .returnStaleDataOnError) }

    /// The policy's name.
    public var description: String { kind.rawValue }
}

extension FerryRequest {
    /// Replaces the session's cache policy for this request.
    public var cachePolicy: FerryCachePolicy? {
        get { attachments[FerryCachePolicy.self] }
        set { attachments[FerryCachePolicy.self] = newValue }
    }
}

extension FerryError.Code {
    /// The policy forbids loading, and the cache has no response for the request.
    public static let notCached = Self(rawValue: "notCached")
}
