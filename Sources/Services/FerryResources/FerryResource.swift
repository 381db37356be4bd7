import FerryCore
import FerryPlatform

/// Something that a ``FerryResourceLoader`` downloads, decodes and holds. Equal resources share one value.
///
/// ```swift
/// struct Profile: FerryResource {
///     let url: URL
///     func decode(_ response: FerryResponse<Data>) throws -> User { try response.decode(User.self) }
///     func byteCount(of user: User) -> Int { user.biography.utf8.count }
/// }
/// ```
public protocol FerryResource: Hashable, Sendable {
    /// What decoding gives.
    associatedtype Value: Sendable

    /// Where the bytes come from. Resources with one URL share a download.
    var url: URL { get }

    /// The request for a URL: a plain GET unless you say otherwise.
    static func request(for url: URL) -> FerryRequest

    /// Makes the value from a 2xx response. It may block, and `Task.isCancelled` tells when nobody wants it any more.
    func decode(_ response: FerryResponse<Data>) throws -> Value

    /// About how much memory a value takes up, which counts against the cache's bound.
    func byteCount(of value: Value) -> Int
}

extension FerryResource {
    /// A plain GET.
    public static func request(for url: URL) -> FerryRequest { FerryRequest(url: url) }
}

/// How soon a resource is needed.
public struct FerryResourcePriority: Hashable, Sendable {
    private let rank: Int

    /// It is on the screen.
    public static var visible: Self { Self(rank: 1) }

    /// It may be soon. It waits for every visible one, and gives up its turn to them.
    public static var prefetch: Self { Self(rank: 0) }
}
