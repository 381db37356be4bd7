import FerryCore
import FerryPlatform
import Synchronization

/// A session's private HTTP cache (RFC 9111).
///
/// ```swift
/// var configuration = FerrySession.Configuration.default
/// configuration.cache = .disk(at: folder)
/// configuration.cachePolicy = .returnStaleDataOnError
/// let session = FerrySession(configuration: configuration)
/// try await session.cache?.removeAll()
/// ```
///
/// By default, a response is served only to requests with the same credentials and custom headers as the original. See
/// ``Behavior``.
///
/// Sessions share no entries if they differ in cache behaviour, Unix socket, address policy, address family, host
/// overrides, client certificate, roots, pins or server verification, or if only one has a trust handler. A certificate
/// file is identified by its path, so call ``removeAll()`` when another user's certificate replaces it.
public final class FerryCache: Sendable {
    /// Receives the status and headers of each response to a GET. Returns the headers to store, or nil to store
    /// nothing.
    ///
    /// The HTTP caching rules then apply to those headers, so a hook can give a lifetime to a response that has none.
    /// An error that it throws fails the load.
    public typealias Hook = @Sendable (FerryResponse<Void>) async throws -> FerryHeaders?

    let store: any CacheStore
    let invalidations = Invalidations()
    let refreshes = Refreshes()
    /// The bytes of the bodies that are still coming, which the store does not count yet.
    let draftBytes = Atomic<Int64>(0)

    init(store: any CacheStore) { self.store = store }

    /// The bytes that the stored responses take up.
    public var storedBytes: Int64 {
        get async throws {
            await store.waitForUpkeep(toFinish: true)
            return try await perform(for: nil) { [store] in try store.size() }
        }
    }

    /// Removes every response for `url`, for all users.
    public func removeResponses(for url: URL) async throws {
        try await remove([try RequestTarget(url: url)], for: nil)
    }

    /// Removes every response, including those still being received.
    public func removeAll() async throws {
        invalidations.noteAll()
        try await perform(for: nil) { [store] in try store.removeAll() }
    }

    /// The removal is made even if the wait for it is cut short.
    func remove(_ keys: [RequestTarget], for load: LoadControl?) async throws {
        for key in keys { invalidations.note(key) }
        guard store.isBlocking else { return keys.forEach(store.remove) }
        let done = Promise<Void>()
        try BlockingPool.disk.submit { [store] in
            for key in keys { store.remove(key) }
            done.settle(.success(()))
        }
        try load?.watch(done)
        defer { load?.unwatch(done) }
        try await done.value()
    }

    /// Runs a call to the store where it may block.
    func perform<Value: Sendable>(
        for load: LoadControl?, _ work: @escaping @Sendable () throws -> Value
    ) async throws -> Value {
        store.isBlocking ? try await BlockingPool.disk.runAbandonably(for: load, work) : try work()
    }
}

extension FerrySession {
    /// The session's cache, unless its configuration has none or is invalid.
    public var cache: FerryCache? { try? pipeline.get().cache }
}
