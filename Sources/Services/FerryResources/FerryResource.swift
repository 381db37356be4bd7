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

    /// The request for a URL. The default is a plain GET.
    static func request(for url: URL) -> FerryRequest

    /// Decodes the value from a 2xx response. It may block, and can check `Task.isCancelled` to stop early.
    func decode(_ response: FerryResponse<Data>) throws -> Value

    /// The approximate memory size of a value, which counts against the cache's limit.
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

    /// It may be on the screen soon.
    ///
    /// It starts only after every visible load. If a visible load finds no free slot, the most recently started
    /// prefetch is cancelled and queued again.
    public static var prefetch: Self { Self(rank: 0) }
}
