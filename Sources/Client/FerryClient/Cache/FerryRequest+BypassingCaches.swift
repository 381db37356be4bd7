import FerryCore

extension FerryRequest {
    /// A copy of the request that no cache may answer or store.
    package var bypassingCaches: FerryRequest {
        var request: FerryRequest = self
        request.headers.addMissing(from: ["Cache-Control": "no-cache, no-store"])
        request.cachePolicy = .reloadIgnoringLocalCacheData
        return request
    }
}
