import FerryCore

/// Stands for an `Authorization` field that changes while its user does not, as Digest's and a renewed token's do.
private struct StableIdentity: Sendable {
    /// The field as it was set. One that has been replaced since is somebody else's.
    let field: String?
    let forCache: String?
    let forCookies: String?
}

extension FerryRequest {
    /// Has the cache and the cookie jar take the present `Authorization` field for these values.
    mutating func identify(toCache: String?, toCookies: String?) {
        attachments[StableIdentity.self] = StableIdentity(
            field: headers["authorization"], forCache: toCache, forCookies: toCookies)
    }

    /// The fields by which the cache tells this request from others for its URL.
    var selectingHeaders: FerryHeaders {
        guard let standIn = stableIdentity?.forCache else { return headers }
        var selecting: FerryHeaders = headers
        selecting["Authorization"] = standIn
        return selecting
    }

    /// The `Authorization` by which the cookie jar knows this request, whether or not it has been sent yet.
    var stableAuthorization: String? {
        stableIdentity?.forCookies ?? headers["authorization"]
            ?? (hasOwnCredential ? ownCredential?.authorization : nil)
    }

    private var stableIdentity: StableIdentity? {
        attachments[StableIdentity.self].flatMap { $0.field == headers["authorization"] ? $0 : nil }
    }
}
