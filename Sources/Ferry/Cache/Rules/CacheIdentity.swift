import FerryCore

/// Stands in the cache for an `Authorization` field that changes while its user does not, as Digest's and a renewed
/// token's do.
struct CacheIdentity: Sendable {
    /// The field as it was set. One that has been replaced since is somebody else's.
    let field: String
    let standIn: String
}

extension FerryRequest {
    /// Has the cache take the present `Authorization` field for `standIn`.
    mutating func identifyToCache(as standIn: String) {
        attachments[CacheIdentity.self] = headers["authorization"].map { CacheIdentity(field: $0, standIn: standIn) }
    }

    /// The fields by which the cache tells this request from others for its URL.
    var selectingHeaders: FerryHeaders {
        guard let identity = attachments[CacheIdentity.self], headers["authorization"] == identity.field else {
            return headers
        }
        var selecting: FerryHeaders = headers
        selecting["Authorization"] = identity.standIn
        return selecting
    }
}
