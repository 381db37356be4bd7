import FerryCore
import FerryPlatform

/// What a request's policy and headers require of the cache, which decides the usable responses (RFC 9111 4).
struct CacheDemands: Sendable {
    /// The failures for which a stale copy may be served. Certificate failures are never hidden.
    static let outages: Set<FerryError.Code> = [
        .hostNotFound, .cannotConnect, .connectionLost, .requestRefused, .connectTimedOut, .idleTimedOut, .proxyFailed,
        .meteredPathForbidden, .cellularPathForbidden,
    ]

    let policy: FerryCachePolicy.Kind
    private let behavior: FerryCache.Behavior
    /// Whether its response may be looked for, and stored.
    private(set) var isCacheable: Bool
    private(set) var range: ByteRange?
    private var control = CacheControl()
    /// A caller that sets conditions wants the server's own answer to them.
    private var isConditional: Bool = false

    init(_ request: FerryRequest, policy: FerryCachePolicy, behavior: FerryCache.Behavior) {
        self.policy = policy.kind
        self.behavior = behavior
        isCacheable = request.method == .get && request.body == nil && request.trailers == nil && !request.bypassesCache
        var (hasControl, hasPragma): (Bool, Bool) = (false, false)
        request.headers.forEachField { name, value in
            switch CaselessName(name) {
            case "cache-control":
                hasControl = true
                control.read(value)
            case "pragma": hasPragma = value.equalsIgnoringCase("no-cache")
            case "range": range = range == nil ? ByteRange(value) : .other
            case "if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "if-range":
                isConditional = true
            case "upgrade": isCacheable = false
            default: break
            }
        }
        if hasPragma, !hasControl { control.noCache = true }
        if control.noStore { isCacheable = false }
    }

    var mayLoad: Bool { policy != .returnCacheDataDontLoad && !control.onlyIfCached }

    /// RFC 5861 4.
    static func isOutage(_ status: FerryStatus) -> Bool { status.code == 500 || (502...504).contains(status.code) }

    /// The request as it goes to the network, telling the caches on the way of its policy.
    func outgoing(_ request: FerryRequest) -> FerryRequest {
        guard policy == .reloadIgnoringLocalAndRemoteCacheData || policy == .reloadRevalidatingCacheData else {
            return request
        }
        var request: FerryRequest = request
        request.headers.addMissing(
            from: policy == .reloadRevalidatingCacheData
                ? ["Cache-Control": "max-age=0"] : ["Cache-Control": "no-cache", "Pragma": "no-cache"])
        return request
    }

    /// Whether `stored` could answer the request at all, if it were fresh.
    func canUse(_ stored: StoredResponse, length: Int64) -> Bool {
        guard !isConditional, policy != .reloadIgnoringLocalCacheData, policy != .reloadIgnoringLocalAndRemoteCacheData
        else { return false }
        guard let range else { return true }
        return stored.status.code == 200 && range.resolved(in: length) != nil
    }

    /// The reason that `stored` can be served without waiting for the server, or nil if it cannot.
    func verdict(on stored: StoredResponse, at now: Date) -> FerryCacheVerdict? {
        let staleness: Double = stored.freshness.staleness(at: now, under: behavior)
        let isFresh: Bool = staleness < 0 && !stored.control.noCache
        switch policy {
        case .returnCacheDataElseLoad, .returnCacheDataDontLoad: return isFresh ? .hit : stored.isGood ? .stale : nil
        case .useProtocolCachePolicy, .returnStaleDataOnError: break
        default: return nil
        }
        guard !control.noCache, stored.freshness.age(at: now) < control.maxAge ?? .infinity,
            -staleness >= control.minFresh ?? -.infinity
        else { return nil }
        if isFresh { return .hit }
        guard stored.mayBeServedStale else { return nil }
        if let limit = control.maxStale { return staleness <= limit ? .stale : nil }
        guard mayLoad, control.maxAge == nil, staleness < stored.control.staleWhileRevalidate ?? 0 else { return nil }
        return .staleWhileRevalidate
    }

    /// Whether `stored` is served when its validation has failed.
    func acceptsAfterError(_ stored: StoredResponse, at now: Date) -> Bool {
        if policy == .returnStaleDataOnError { return stored.isGood }
        guard policy == .useProtocolCachePolicy, !control.noCache, stored.mayBeServedStale,
            let limit = control.staleIfError ?? stored.control.staleIfError
        else { return false }
        return stored.freshness.staleness(at: now, under: behavior) <= limit
    }
}
