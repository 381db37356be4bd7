import FerryCore

/// Whether and why a response came from the cache.
///
/// ```swift
/// if response.cacheVerdict.isStale { showBanner("This may be out of date") }
/// ```
public struct FerryCacheVerdict: Hashable, Sendable, CustomStringConvertible {
    /// A stable name, such as "hit" or "stale-if-error".
    public let description: String

    /// Whether the content is a stored copy that has expired, or that the server could not confirm.
    public let isStale: Bool

    /// The content did not come from the cache.
    public static var miss: Self { Self(description: "miss", isStale: false) }

    /// A fresh copy, with no request sent.
    public static var hit: Self { Self(description: "hit", isStale: false) }

    /// A copy that the server has just confirmed.
    public static var revalidated: Self { Self(description: "revalidated", isStale: false) }

    /// An expired copy that the request's policy or `max-stale` accepts, with no request sent.
    public static var stale: Self { Self(description: "stale", isStale: true) }

    /// An expired copy that is being refreshed in the background.
    ///
    /// The refresh uses the cookies and credentials of the request that started it. It answers no challenge and stores
    /// no cookie. `finishTasksAndInvalidate()` waits for it, and so does `ferry get`.
    public static var staleWhileRevalidate: Self { Self(description: "stale-while-revalidate", isStale: true) }

    /// A copy served because the network or the server failed.
    public static var staleIfError: Self { Self(description: "stale-if-error", isStale: true) }
}

extension FerryResponse {
    /// Whether and why the last hop came from the cache. A cached response has its age, in seconds, in the `Age`
    /// header.
    public var cacheVerdict: FerryCacheVerdict { attachments[FerryCacheVerdict.self] ?? .miss }
}
