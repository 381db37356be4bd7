import FerryCore
import FerryPlatform

extension FerryCache {
    /// Where a session's cache keeps responses, and how many bytes of them.
    ///
    /// The least recently used make room. A body of more than a quarter of the capacity is not stored.
    public struct Storage: Hashable, Sendable {
        private let directory: URL?
        private let capacity: Int64

        /// In memory, for one session alone: 16 MiB unless told otherwise.
        public static func memory(capacity: Int64 = 16 << 20) -> Self { Self(directory: nil, capacity: capacity) }

        /// In files that only this user can read, which any number of sessions and processes may share: 512 MiB unless
        /// told otherwise.
        ///
        /// The cache makes `directory` if need be, and touches nothing in it but one folder of its own. If it may not,
        /// requests fail with `invalidConfiguration`. A full disk or a damaged file fails no request.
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
