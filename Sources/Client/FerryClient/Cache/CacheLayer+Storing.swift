import FerryCore
import FerryPlatform

extension CacheLayer {
    /// Updates the cache from a network response, and returns the response to pass up.
    @inline(never)
    func absorb(
        _ answer: FerryResponse<FerryBody>, of hop: CacheHop, replacing old: (any CacheEntry)?
    ) async throws -> FerryResponse<FerryBody> {
        guard let cache else { return answer }
        guard hop.demands.isCacheable else {
            let keys: [RequestTarget] = Storability.invalidated(by: answer, to: hop.request, at: hop.key)
            if !keys.isEmpty { try? await cache.remove(keys, for: hop.request.load) }
            return answer
        }
        var response: FerryResponse<FerryBody> = answer
        let isDecodedAbove: Bool =
            verifier.verifies(response, answering: hop.request)
        let length: Int64? = Storability.promisedLength(of: response)
        // If a body ends when its connection closes, only a decoder can detect truncation.
        guard isDecodedAbove || response.hasMarkedEnd, length ?? 0 <= cache.store.maximumBodyBytes,
            let head = try await storableHead(of: response, for: hop)
        else {
            if let old, old.head.isSuperseded(by: response.status, response.headers) { await remove(old, for: hop) }
            return response
        }
        let recording = Recording(head, of: hop, length: length, awaitsDecoding: isDecodedAbove, in: cache)
        response.body = await recording.tap(response.body)
        if isDecodedAbove || hop.demands.policy == .refresh { response.contentObserver = recording }
        return response
    }

    /// The head to store after the hook and the storage rules have been applied, or nil to store nothing.
    func storableHead(of response: FerryResponse<FerryBody>, for hop: CacheHop) async throws -> StoredResponse? {
        let received: Date = now()
        var headers: FerryHeaders = response.headers
        if let hook {
            let head: FerryResponse<Void> = response.replacingBody(with: ())
            guard let chosen = try await hop.request.load.interruptibly({ try await hook(head) }) else { return nil }
            try chosen.validate()
            headers = StoredFields.describingSameBytes(chosen, as: response.headers)
        }
        guard Storability.allows(response.status, headers),
            // Middleware below the cache may have added fields, which no later lookup would see.
            CacheVariant.hasSameKey(hop.request.headers, response.request.headers, behavior: behavior),
            let variant = CacheVariant(of: headers, answering: hop.request.selectingHeaders, behavior: behavior),
            variant.matches(response.request.selectingHeaders, behavior: behavior)
        else { return nil }
        // Some transports decode by themselves.
        if response.isContentDecoded { (headers["Content-Encoding"], headers["Content-Length"]) = (nil, nil) }
        let head = StoredResponse(
            status: response.status, version: response.version, headers: StoredFields.kept(of: headers, at: received),
            variant: variant, requested: hop.started, received: received)
        return Storability.isWorthKeeping(head, under: behavior) ? head : nil
    }
}
