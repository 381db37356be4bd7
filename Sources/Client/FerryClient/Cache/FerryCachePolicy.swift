import FerryCore

/// How a request uses the cache. All but ``returnStaleDataOnError`` are `URLRequest`'s policies, by the same names.
///
/// The three that start with `return` give a stored response whatever its age, even if its server asked for
/// revalidation. ``FerryResponse/cacheVerdict`` tells when it is stale.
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

    /// Does as the request's and the response's header fields say (RFC 9111).
    public static var useProtocolCachePolicy: Self { Self(kind: .useProtocolCachePolicy) }

    /// Loads from the network, and stores the result.
    public static var reloadIgnoringLocalCacheData: Self { Self(kind: .reloadIgnoringLocalCacheData) }

    /// Loads from the network, asks the caches on the way to do the same, and stores the result.
    public static var reloadIgnoringLocalAndRemoteCacheData: Self { Self(kind: .reloadIgnoringLocalAndRemoteCacheData) }

    /// Uses a stored response, even a fresh one, only when the server has confirmed it.
    public static var reloadRevalidatingCacheData: Self { Self(kind: .reloadRevalidatingCacheData) }

    /// Uses a stored response of any age, and loads only if there is none.
    public static var returnCacheDataElseLoad: Self { Self(kind: .returnCacheDataElseLoad) }

    /// Uses a stored response of any age, and fails with `notCached` if there is none.
    public static var returnCacheDataDontLoad: Self { Self(kind: .returnCacheDataDontLoad) }

    /// As ``useProtocolCachePolicy``, but gives the last good copy if the server cannot be reached, or answers 500, 502,
    /// 503 or 504.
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
    public static let notCached: Self = Self(rawValue: "notCached")
}
