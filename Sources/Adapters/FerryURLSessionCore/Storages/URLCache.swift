import Ferry
import Foundation
import Synchronization

/// An LRU cache of one response per URL, in memory and on disk.
///
/// It replaces Foundation's cache, which on Linux confuses URLs that differ only in their query or scheme. A response
/// with no `Cache-Control`, `Expires` or validator is written to disk only under `returnCacheDataElseLoad`.
open class URLCache: NSObject, @unchecked Sendable {
    /// Where a response may be kept.
    public typealias StoragePolicy = FoundationNetworking.URLCache.StoragePolicy

    private struct Entry {
        let response: CachedURLResponse
        let cost: Int
        let date = Date()
    }

    private struct State {
        var memoryCapacity: Int
        var diskCapacity: Int
        var disk: DataFolder?
        var entries = LRUDictionary<RequestTarget, Entry>()
        var memoryUsage: Int = 0

        mutating func remove(_ key: RequestTarget) { memoryUsage -= entries.remove(key)?.cost ?? 0 }

        mutating func makeRoom(for cost: Int) {
            while memoryUsage > memoryCapacity - cost, let (_, oldest) = entries.removeOldest() {
                memoryUsage -= oldest.cost
            }
        }
    }

    private static let sharedCache = Mutex<URLCache?>(nil)

    /// The cache of `URLSession.shared` and of the default configuration: by default 4 MiB in memory and 20 MiB on
    /// disk.
    open class var shared: URLCache {
        get {
            sharedCache.withLock { cache in
                let shared: URLCache = cache ?? URLCache(memoryCapacity: 4 << 20, diskCapacity: 20 << 20)
                cache = shared
                return shared
            }
        }
        set { sharedCache.withLock { $0 = newValue } }
    }

    private static var defaultFolder: URL {
        let caches: URL =
            FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask).first
            ?? FileManager.default.temporaryDirectory
        return caches.appending(component: ProcessInfo.processInfo.processName, directoryHint: .isDirectory)
    }

    private let folder: String
    private let state: Mutex<State>

    /// Makes a cache whose files only this user can read. A relative path is resolved against the program's folder in
    /// `~/.cache`.
    public init(memoryCapacity: Int, diskCapacity: Int, diskPath path: String?) {
        folder = path?.hasPrefix("/") == true ? path ?? "" : Self.defaultFolder.appending(path: path ?? "").path
        state = Mutex(
            State(
                memoryCapacity: max(0, memoryCapacity), diskCapacity: diskCapacity,
                disk: Self.disk(at: folder, capacity: diskCapacity)))
    }

    /// Makes a cache in `directory`, or else in the program's folder in `~/.cache`.
    public convenience init(memoryCapacity: Int, diskCapacity: Int, directory: URL? = nil) {
        self.init(memoryCapacity: memoryCapacity, diskCapacity: diskCapacity, diskPath: directory?.absoluteURL.path)
    }

    /// Makes a cache that holds nothing until it is given a capacity.
    public override convenience init() { self.init(memoryCapacity: 0, diskCapacity: 0) }

    /// The memory capacity in bytes.
    open var memoryCapacity: Int {
        get { state.withLock { $0.memoryCapacity } }
        set {
            state.withLock { state in
                state.memoryCapacity = max(0, newValue)
                state.makeRoom(for: 0)
            }
        }
    }

    /// The disk capacity in bytes. Lowering it empties the disk cache.
    open var diskCapacity: Int {
        get { state.withLock { $0.diskCapacity } }
        set {
            let outgrown: DataFolder? = state.withLock { state in
                defer {
                    state.diskCapacity = newValue
                    state.disk = Self.disk(at: folder, capacity: newValue)
                }
                return newValue < state.diskCapacity ? state.disk : nil
            }
            outgrown?.removeAll()
        }
    }

    /// How many bytes are in memory.
    open var currentMemoryUsage: Int { state.withLock { $0.memoryUsage } }

    /// How many bytes are on disk.
    open var currentDiskUsage: Int { Int(disk?.size ?? 0) }

    /// The response for the request's URL, whatever its age. Unlike a session's lookup, this ignores the request's
    /// headers.
    open func cachedResponse(for request: URLRequest) -> CachedURLResponse? {
        guard let url = request.url, let key = Self.key(for: request) else { return nil }
        return state.withLock { $0.entries.use(key)?.response }
            ?? disk?.data(for: key).flatMap { CachedURLResponse(archive: $0, for: url) }
    }

    /// Stores a response for the request's URL, if its storage policy allows that and it fits.
    open func storeCachedResponse(_ cachedResponse: CachedURLResponse, for request: URLRequest) {
        guard cachedResponse.storagePolicy != .notAllowed, let key = Self.key(for: request) else { return }
        let headerBytes: Int = (cachedResponse.response as? HTTPURLResponse).map { FerryHeaders($0).byteCount } ?? 0
        let entry = Entry(
            response: cachedResponse, cost: 1024 + key.pathAndQuery.utf8.count + headerBytes + cachedResponse.data.count
        )
        state.withLock { state in
            state.remove(key)
            guard entry.cost <= state.memoryCapacity else { return }
            state.makeRoom(for: entry.cost)
            state.entries.add(entry, for: key)
            state.memoryUsage += entry.cost
        }
        guard let disk else { return }
        if cachedResponse.storagePolicy == .allowed, let archive = cachedResponse.archive {
            disk.store(archive, for: key)
        } else {
            disk.remove(key)
        }
    }

    /// Removes the response for the request's URL.
    open func removeCachedResponse(for request: URLRequest) {
        guard let key = Self.key(for: request) else { return }
        state.withLock { $0.remove(key) }
        disk?.remove(key)
    }

    /// Removes every response.
    open func removeAllCachedResponses() { removeCachedResponses(since: .distantPast) }

    /// Removes the responses stored at or after `date`, and all responses that are only on disk.
    open func removeCachedResponses(since date: Date) {
        state.withLock { state in
            var old = exchange(&state.entries, with: LRUDictionary())
            while let (key, entry) = old.removeOldest() {
                if entry.date < date { state.entries.add(entry, for: key) } else { state.memoryUsage -= entry.cost }
            }
        }
        disk?.removeAll()
    }

    /// Stores a response for the task's current request.
    open func storeCachedResponse(_ cachedResponse: CachedURLResponse, for dataTask: URLSessionDataTask) {
        if let request = dataTask.currentRequest { storeCachedResponse(cachedResponse, for: request) }
    }

    /// Gives the response for the task's current request.
    open func getCachedResponse(
        for dataTask: URLSessionDataTask, completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
    ) {
        DispatchQueue.global().async { completionHandler(dataTask.currentRequest.flatMap(self.cachedResponse(for:))) }
    }

    /// The response for the task's current request.
    public func cachedResponse(for dataTask: URLSessionDataTask) async -> CachedURLResponse? {
        await withCheckedContinuation { done in getCachedResponse(for: dataTask) { done.resume(returning: $0) } }
    }

    /// Removes the response for the task's current request.
    open func removeCachedResponse(for dataTask: URLSessionDataTask) {
        if let request = dataTask.currentRequest { removeCachedResponse(for: request) }
    }

    private var disk: DataFolder? { state.withLock { $0.disk } }

    private static func disk(at path: String, capacity: Int) -> DataFolder? {
        capacity > 0 ? DataFolder(path: path, capacity: Int64(capacity)) : nil
    }

    private static func key(for request: URLRequest) -> RequestTarget? {
        request.url.flatMap { try? RequestTarget(url: $0) }
    }
}
