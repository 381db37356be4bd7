import FerryCore

/// A stable identity for an `Authorization` header that changes for the same user, as with Digest or a refreshed token.
private struct StableIdentity: Sendable {
    /// The header that this identity belongs to. If the header has since been replaced, the identity no longer applies.
    let field: String?
    let forCache: String?
    let forCookies: String?
}

extension FerryRequest {
    /// Makes the cache and the cookie jar use these values instead of the current `Authorization` header.
    mutating func identify(toCache: String?, toCookies: String?) {
        attachments[StableIdentity.self] = StableIdentity(
            field: headers["authorization"], forCache: toCache, forCookies: toCookies)
    }

    /// The headers that select a cache variant for this request.
    var selectingHeaders: FerryHeaders {
        guard let standIn = stableIdentity?.forCache else { return headers }
        var selecting: FerryHeaders = headers
        selecting["Authorization"] = standIn
        return selecting
    }

    /// The `Authorization` value that identifies this request to the cookie jar, even if the header is not set yet.
    var stableAuthorization: String? {
        stableIdentity?.forCookies ?? headers["authorization"]
            ?? (hasOwnCredential ? ownCredential?.authorization : nil)
    }

    private var stableIdentity: StableIdentity? {
        attachments[StableIdentity.self].flatMap { $0.field == headers["authorization"] ? $0 : nil }
    }
}
