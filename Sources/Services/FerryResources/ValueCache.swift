import Ferry
import FerryPlatform

/// An LRU cache of decoded values, with a limit in bytes.
///
/// It returns the values that it evicts, replaces or removes, for the caller to release outside its lock: a value's
/// `deinit` may call the loader.
struct ValueCache<Resource: FerryResource>: Sendable {
    /// What an entry costs beside its value and URL, so that empty values cannot pile up.
    private static var overhead: Int { 256 }

    private let maximumBytes: Int
    private var entries = LRUDictionary<Resource, (value: Resource.Value, cost: Int)>()
    private(set) var bytes: Int = 0

    init(maximumBytes: Int) { self.maximumBytes = maximumBytes }

    mutating func value(for resource: Resource) -> Resource.Value? { entries.use(resource)?.value }

    /// A value that is larger than the limit is not stored, and evicts nothing.
    mutating func insert(_ value: Resource.Value, byteCount: Int, for resource: Resource) -> [Resource.Value] {
        var dropped: [Resource.Value] = remove(resource)
        let (cost, overflows): (Int, Bool) = max(0, byteCount)
            .addingReportingOverflow(Self.overhead + resource.url.absoluteString.utf8.count)
        guard !overflows, cost <= maximumBytes else { return dropped }
        dropped += shrink(to: maximumBytes - cost)
        entries.add((value, cost), for: resource)
        bytes += cost
        return dropped
    }

    mutating func remove(_ resource: Resource) -> [Resource.Value] {
        guard let entry = entries.remove(resource) else { return [] }
        bytes -= entry.cost
        return [entry.value]
    }

    mutating func shrink(to limit: Int) -> [Resource.Value] {
        var dropped: [Resource.Value] = []
        while bytes > limit, let (_, entry) = entries.removeOldest() {
            bytes -= entry.cost
            dropped.append(entry.value)
        }
        return dropped
    }
}
