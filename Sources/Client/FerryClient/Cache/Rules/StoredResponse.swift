import FerryCore
import FerryPlatform

/// All that the cache keeps of a response but its body.
struct StoredResponse: Sendable {
    let status: FerryStatus
    let version: FerryHTTPVersion?
    let headers: FerryHeaders
    let variant: CacheVariant
    let requested: Date
    let received: Date
    let control: CacheControl
    let freshness: Freshness

    init(
        status: FerryStatus, version: FerryHTTPVersion?, headers: FerryHeaders, variant: CacheVariant, requested: Date,
        received: Date
    ) {
        self.status = status
        self.version = version
        self.headers = headers
        self.variant = variant
        self.requested = requested
        self.received = received
        control = CacheControl(headers)
        freshness = Freshness(
            status: status, headers: headers, control: control, requested: requested, received: received)
    }

    /// An error is never served past its lifetime.
    var isGood: Bool { status.code < 400 }
    var mayBeServedStale: Bool { isGood && !control.mustRevalidate && !control.noCache }
    var hasValidator: Bool { headers.contains("etag") || headers.contains("last-modified") }

    /// RFC 9111 4.3.1. The bytes go back as they came, which need not be UTF-8.
    func addValidators(to request: inout FerryHeaders) {
        for (validator, condition) in [("etag", "If-None-Match"), ("last-modified", "If-Modified-Since")] {
            headers.forEachValue(of: validator) { value in
                if !request.contains(condition) {
                    condition.withBytes { request.appendChecked(name: $0, value: value) }
                }
            }
        }
    }

    /// Whether a 304 is about this response (RFC 9111 4.3.4).
    ///
    /// Tags are compared weakly: nginx weakens the tag of what it compresses, but not that of its 304.
    func isConfirmed(by notModified: FerryHeaders) -> Bool {
        func opaque(_ tag: String) -> Substring { tag.dropFirst(tag.hasPrefix("W/") ? 2 : 0) }
        guard let theirs = notModified["etag"], let ours = headers["etag"] else { return true }
        return opaque(theirs) == opaque(ours)
    }

    /// The fields after a 304 (RFC 9111 3.2). The old `Date` and `Age` go even where it brings no new ones.
    func headers(updatedBy notModified: FerryHeaders) -> FerryHeaders {
        var merged: FerryHeaders = notModified
        var old: FerryHeaders = headers
        (old["Date"], old["Age"]) = (nil, nil)
        if old.contains("etag") { merged["ETag"] = nil }
        merged.addMissing(from: old)
        return StoredFields.describingSameBytes(merged, as: headers)
    }

    /// Whether a response that is not stored makes this one obsolete. A transient error or temporary redirect does not.
    func isSuperseded(by status: FerryStatus, _ newer: FerryHeaders) -> Bool {
        guard status.code == 206 else { return status.isSuccess || [301, 308, 404, 410].contains(status.code) }
        return !isConfirmed(by: newer) || newer["last-modified"] != headers["last-modified"]
    }
}
