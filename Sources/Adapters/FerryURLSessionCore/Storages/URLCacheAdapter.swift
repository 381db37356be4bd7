import Ferry
import Foundation
import Synchronization

/// Lets Ferry's cache rules work on a ``URLCache``, through the methods that a subclass may override.
struct URLCacheAdapter: ExternalCache {
    let cache: URLCache
    /// The session's cache policy.
    let policy: FerryCachePolicy

    var capacity: Int64 { Int64(max(cache.memoryCapacity, cache.diskCapacity)) }
    var size: Int64 { Int64(cache.currentMemoryUsage + cache.currentDiskUsage) }

    func response(for url: URL) -> ExternalResponse? {
        guard let found = cache.cachedResponse(for: URLRequest(url: url)) else { return nil }
        var headers = FerryHeaders()
        headers["Content-Type"] = found.response.mimeType
        let http: HTTPURLResponse? = found.response as? HTTPURLResponse
        return ExternalResponse(
            status: FerryStatus(code: http?.statusCode ?? 200), headers: http.map(FerryHeaders.init) ?? headers,
            body: found.data, record: found.record)
    }

    func store(_ response: ExternalResponse, for url: URL, answering request: FerryRequest?) {
        // When an entry is revalidated, keep the `userInfo` and storage policy that the delegate chose.
        let earlier: CachedURLResponse? = request == nil ? cache.cachedResponse(for: URLRequest(url: url)) : nil
        var userInfo: [AnyHashable: Any] = earlier?.userInfo ?? [:]
        userInfo[CachedURLResponse.recordKey] = response.record
        let proposal = CachedURLResponse(
            response: .make(url: url, status: response.status, headers: response.headers), data: response.body,
            userInfo: userInfo,
            storagePolicy: earlier?.storagePolicy ?? storagePolicy(for: response, answering: request))
        guard request?.values[CacheProposals.self]?.add(proposal, for: url) != true else { return }
        cache.storeCachedResponse(proposal, for: URLRequest(url: url))
    }

    /// A response with no caching headers, like most API responses, is reused only by policies that accept any age.
    /// Writing each of those to disk would slow every request, and leave users' data there.
    private func storagePolicy(for response: ExternalResponse, answering request: FerryRequest?)
        -> URLCache.StoragePolicy
    {
        let isReusable: Bool = ["cache-control", "etag", "expires", "last-modified"].contains(
            where: response.headers.contains)
        let takesAnyAge: Bool = [.returnCacheDataElseLoad, .returnStaleDataOnError].contains(
            request?.cachePolicy ?? policy)
        return isReusable || takesAnyAge || response.status == 301 || response.status == 308
            ? .allowed : .allowedInMemoryOnly
    }

    func remove(_ url: URL) { cache.removeCachedResponse(for: URLRequest(url: url)) }

    func removeAll() { cache.removeAllCachedResponses() }
}

/// The responses that a task would cache, held until its delegate has received the body and can approve them.
final class CacheProposals: Sendable {
    private let proposals = Mutex<[(CachedURLResponse, URL)]?>([])

    /// Returns false if the task has already ended, as it has during a background refresh.
    func add(_ response: CachedURLResponse, for url: URL) -> Bool {
        proposals.withLock { $0?.append((response, url)) != nil }
    }

    @discardableResult
    func close() -> [(CachedURLResponse, URL)] { proposals.withLock { $0.take() ?? [] } }
}

extension CachedURLResponse {
    fileprivate static let recordKey: String = "FerryCacheRecord"

    var record: Data? { userInfo?[Self.recordKey] as? Data }

    /// Copies `proposal`'s cache record into the delegate's replacement, so that it matches only the same requests.
    func keepingRecord(of proposal: CachedURLResponse) -> CachedURLResponse {
        guard let wanted = proposal.record, record != wanted else { return self }
        let merged: [AnyHashable: Any] = (userInfo ?? [:]).merging([Self.recordKey: wanted]) { $1 }
        return CachedURLResponse(response: response, data: data, userInfo: merged, storagePolicy: storagePolicy)
    }
}
