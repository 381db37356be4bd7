import FerryCore

/// Marks a request that the cache neither answers nor stores the response to.
package struct CacheBypass: Sendable {
    package init() {}
}

extension FerryRequest {
    /// The request, such that no cache answers it or keeps its answer.
    package var bypassingCaches: FerryRequest {
        var request: FerryRequest = self
        request.headers.addMissing(from: ["Cache-Control": "no-cache, no-store"])
        request.cachePolicy = .reloadIgnoringLocalCacheData
        return request
    }
}
