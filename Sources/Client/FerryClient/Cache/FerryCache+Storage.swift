import FerryCore
import FerryPlatform

extension FerryCache {
    /// The location and capacity of a session's cache.
    ///
    /// The least recently used (LRU) responses are evicted first. A body larger than a quarter of the capacity is not
    /// stored.
    public struct Storage: Hashable, Sendable {
        private let directory: URL?
        private let capacity: Int64

        /// In memory, private to one session. The default capacity is 16 MiB.
        public static func memory(capacity: Int64 = 16 << 20) -> Self { Self(directory: nil, capacity: capacity) }

        /// In files that only this user can read, which sessions and processes can share. The default capacity is 512
        /// MiB.
        ///
        /// The cache creates `directory` if needed, and uses only one subfolder of it. If it lacks permission, requests
        /// fail with `invalidConfiguration`. A full disk or a damaged file never fails a request.
        ///
        /// When the cache reaches its capacity, it frees a fifth of that in the background, by LRU over random samples
        /// of 256 URLs. Meanwhile it can exceed its capacity, and it stops storing at twice that.
        /// `finishTasksAndInvalidate()` waits until it fits again.
        ///
        /// No request waits for a lock or for eviction. If a process is suspended while it holds the lock on the
        /// cache's size, the others store nothing until it continues. A folder that belongs to another user throws
        /// `invalidConfiguration`.
        public static func disk(at directory: URL, capacity: Int64 = 512 << 20) -> Self {
            Self(directory: directory, capacity: capacity)
        }

        /// - Parameter partition: Sets apart sessions to which the same URL means different things.
        func makeStore(partition: @autoclosure () -> String) throws(FerryError) -> any CacheStore {
            guard capacity > 0 else { throw FerryError(.invalidConfiguration, "The cache's capacity must be positive") }
            guard let directory else { return MemoryStore(capacity: capacity) }
            let path: String = try directory.filePath(or: .invalidConfiguration)
            return DiskStore(in: CacheFolder(parent: path), capacity: capacity, partition: partition())
        }
    }
}
