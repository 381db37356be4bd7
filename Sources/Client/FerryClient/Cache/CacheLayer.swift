import FerryCore
import FerryPlatform

/// One request on its way through the cache.
struct CacheHop: Sendable {
    let request: FerryRequest
    let key: RequestTarget
    let demands: CacheDemands
    let started: Date
    /// See ``Invalidations/mark``.
    let mark: Int
}

/// Answers requests from the cache where allowed, and stores network responses.
///
/// The layer is present even without a cache, because a request's policy can still forbid loading.
final class CacheLayer: FerryTransport {
    let cache: FerryCache?
    let hook: FerryCache.Hook?
    let verifier: any ContentVerifier
    let behavior: FerryCache.Behavior
    let now: @Sendable () -> Date
    /// Whether the session has a client certificate that is sent only to the requested origin.
    private let hasClientCertificate: Bool
    private let policy: FerryCachePolicy
    private let next: any FerryTransport

    init(configuration: FerrySession.Configuration, verifier: any ContentVerifier, next: any FerryTransport)
        throws(FerryError)
    {
        let store: (any CacheStore)? =
            try configuration.cache?.makeStore(partition: configuration.cachePartition)
            ?? configuration.externalCache.map { ExternalStore(cache: $0, partition: configuration.cachePartition) }
        cache = store.map(FerryCache.init)
        policy = configuration.cachePolicy
        hook = configuration.cacheHook
        now = configuration.cacheClock
        behavior = configuration.cacheBehavior
        hasClientCertificate = configuration.tls.clientCertificate?.hosts.isEmpty == true
        self.verifier = verifier
        self.next = next
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard let key = request.target, key.origin.isHTTP else { return try await next.send(request) }
        var request: FerryRequest = request
        // The client certificate is withheld from this origin, so its response may differ from the cached one.
        if hasClientCertificate, request.load?.isThirdParty(key.origin) == true {
            request.bypassesCache = true
        }
        let hop = CacheHop(
            request: request, key: key,
            demands: CacheDemands(request, policy: request.cachePolicy ?? policy, behavior: behavior),
            started: now(), mark: cache?.invalidations.mark ?? 0)
        let mayBeHeld: Bool = hop.demands.isCacheable && cache?.store.mayHold(key) == true
        guard !mayBeHeld, hop.demands.mayLoad else { return try await consult(for: hop, mayBeHeld: mayBeHeld) }
        let response: FerryResponse<FerryBody> = try await next.send(hop.demands.outgoing(request))
        // The fast path for most uncacheable responses.
        if hook == nil, request.method == .get, CacheControl(response.headers).forbidsStoring { return response }
        return try await absorb(response, of: hop, replacing: nil)
    }

    /// Not inlined, which keeps the async frame of `send` small.
    @inline(never)
    private func consult(for hop: CacheHop, mayBeHeld: Bool) async throws -> FerryResponse<FerryBody> {
        let (request, key): (FerryRequest, RequestTarget) = (hop.request, hop.key)
        var entry: (any CacheEntry)?
        if mayBeHeld, let cache {
            entry = try await cache.perform(for: request.load) { [headers = request.selectingHeaders, behavior] in
                try cache.store.entry(for: key) { $0.variant.matches(headers, behavior: behavior) }
            }
            if let found = entry, hop.demands.canUse(found.head, length: found.length) {
                if let response = try await answer(hop, with: found) { return response }
                entry = nil
            }
            if entry == nil, let copy = try await signedInCopy(for: hop, in: cache),
                let response = try await answer(hop, withSignedIn: copy)
            {
                return response
            }
        }
        guard hop.demands.mayLoad else { return try refuse(hop) }
        let response: FerryResponse<FerryBody> = try await next.send(hop.demands.outgoing(request))
        return try await absorb(response, of: hop, replacing: entry)
    }

    /// Returns nil if the entry turns out to be unusable.
    private func answer(_ hop: CacheHop, with entry: any CacheEntry) async throws -> FerryResponse<FerryBody>? {
        guard let verdict = hop.demands.verdict(on: entry.head, at: hop.started) else {
            return hop.demands.mayLoad ? try await validate(entry, for: hop) : try refuse(hop)
        }
        guard let response = try await serve(entry, as: entry.head, to: hop, verdict: verdict) else { return nil }
        if verdict == .staleWhileRevalidate {
            cache?.refreshes.start(
                hop.request, for: Refreshes.Subject(key: hop.key, variant: entry.head.variant),
                through: verifier.stacked(over: self))
        }
        return response
    }

    /// The entry stored for the request's own password, when the password policy has not sent that password yet.
    private func signedInCopy(for hop: CacheHop, in cache: FerryCache) async throws -> (any CacheEntry)? {
        guard !hop.request.headers.contains("authorization"), let credential = hop.request.ownCredential else {
            return nil
        }
        var headers: FerryHeaders = hop.request.headers
        headers.add("Authorization", credential.authorization)
        let copy: (any CacheEntry)? = try await cache.perform(for: hop.request.load) { [headers, behavior] in
            try cache.store.entry(for: hop.key) { $0.variant.matches(headers, behavior: behavior) }
        }
        return copy.flatMap { hop.demands.canUse($0.head, length: $0.length) ? $0 : nil }
    }

    /// The request has no password yet, so its response can neither revalidate nor replace `copy`.
    private func answer(_ hop: CacheHop, withSignedIn copy: any CacheEntry) async throws -> FerryResponse<FerryBody>? {
        if let verdict = hop.demands.verdict(on: copy.head, at: hop.started), verdict != .staleWhileRevalidate {
            return try await serve(copy, as: copy.head, to: hop, verdict: verdict)
        }
        return hop.demands.mayLoad ? try await validate(copy, for: hop, isStandIn: true) : nil
    }

    /// - Parameter isStandIn: Whether `entry` is only there to be served in an outage.
    private func validate(
        _ entry: any CacheEntry, for hop: CacheHop, isStandIn: Bool = false
    ) async throws -> FerryResponse<FerryBody>? {
        var conditional: FerryRequest = hop.demands.outgoing(hop.request)
        if !isStandIn { entry.head.addValidators(to: &conditional.headers) }
        var response: FerryResponse<FerryBody>
        do {
            response = try await next.send(conditional)
        } catch let error as FerryError where CacheDemands.outages.contains(error.code) {
            guard let copy = try await lastGoodCopy(entry, for: hop) else { throw error }
            return copy
        }
        guard response.status.code == 304, entry.head.hasValidator, !isStandIn else {
            if CacheDemands.isOutage(response.status), let copy = try await lastGoodCopy(entry, for: hop) {
                response.body.abandon()
                return copy
            }
            return try await absorb(response, of: hop, replacing: isStandIn ? nil : entry)
        }
        response.body.abandon()
        guard entry.head.isConfirmed(by: response.headers) else {
            await remove(entry, for: hop)
            return nil
        }
        response.headers = entry.head.headers(updatedBy: response.headers)
        response.status = entry.head.status
        let renewed: StoredResponse? = try await storableHead(of: response, for: hop)
        if let renewed { try? await cache?.perform(for: hop.request.load) { entry.update(renewed) } }
        // A background refresh needs no body.
        if renewed != nil, hop.demands.policy == .refresh { return response }

        let served: FerryResponse<FerryBody>? = try await serve(
            entry, as: response, to: hop, verdict: .revalidated)
        if renewed == nil { await remove(entry, for: hop) }
        return served
    }

    private func lastGoodCopy(_ entry: any CacheEntry, for hop: CacheHop) async throws -> FerryResponse<FerryBody>? {
        guard hop.demands.acceptsAfterError(entry.head, at: now()) else { return nil }
        return try await serve(entry, as: entry.head, to: hop, verdict: .staleIfError)
    }

    private func serve(
        _ entry: any CacheEntry, as head: StoredResponse, to hop: CacheHop, verdict: FerryCacheVerdict
    ) async throws -> FerryResponse<FerryBody>? {
        var response = FerryResponse<FerryBody>(
            status: head.status, headers: head.headers, body: .empty, request: hop.request)
        response.version = head.version
        response.headers["Age"] = String(Int64(head.freshness.age(at: now())))
        return try await serve(entry, as: response, to: hop, verdict: verdict)
    }

    /// Gives `head` the entry's body, or the range that was asked for. Returns nil if the entry is damaged.
    private func serve(
        _ entry: any CacheEntry, as head: FerryResponse<FerryBody>, to hop: CacheHop, verdict: FerryCacheVerdict
    ) async throws -> FerryResponse<FerryBody>? {
        let part: Range<Int64>? = hop.demands.range?.resolved(in: entry.length)
        let body: FerryBody?? = try await cache?.perform(for: hop.request.load) {
            entry.body(in: part ?? 0..<entry.length)
        }
        guard let body = body ?? nil else { return nil }
        var response: FerryResponse<FerryBody> = head.replacingBody(with: body.observing(hop.request))
        response.attachments[FerryCacheVerdict.self] = verdict
        if let part {
            response.status = 206
            response.headers["Content-Range"] = "bytes \(part.lowerBound)-\(part.upperBound - 1)/\(entry.length)"
            response.headers["Content-Length"] = String(part.upperBound - part.lowerBound)
        } else if response.headers.contains("content-encoding") {
            response.contentObserver = Eviction { await self.remove(entry, for: hop) }
        }
        return response
    }

    /// The answer to a request that must not be sent.
    private func refuse(_ hop: CacheHop) throws -> FerryResponse<FerryBody> {
        guard hop.demands.policy == .returnCacheDataDontLoad else {
            // RFC 9111 5.2.1.7.
            return FerryResponse(status: 504, body: .empty, request: hop.request)
        }
        throw FerryError(.notCached, "The cache has no response for the request, and the policy forbids loading one")
    }

    func remove(_ entry: any CacheEntry, for hop: CacheHop) async {
        try? await cache?.perform(for: hop.request.load) { entry.remove() }
    }
}
