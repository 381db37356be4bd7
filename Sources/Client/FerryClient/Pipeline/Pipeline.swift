import FerryCore

/// A session's layers, from the caller's middleware down to the transport.
final class Pipeline: Sendable {
    let authenticator: Authenticator
    let offers = OfferMemory()
    private let top: any FerryTransport
    private let defaults: RequestDefaults
    private let defaultTransport: DefaultTransport?
    let cache: FerryCache?

    init(configuration: FerrySession.Configuration, platform: any SessionPlatform) throws(FerryError) {
        try configuration.require(configuration.maximumBufferedBodyBytes >= 0, "maximumBufferedBodyBytes is negative")
        defaults = RequestDefaults(configuration: configuration)
        authenticator = Authenticator(configuration: configuration)

        // From the bottom up. A layer that the configuration does not need is left out.
        var layer: any FerryTransport
        let settings: FerryConnectionSettings = configuration.connection.scoped(authenticator: authenticator)
        if let transport = configuration.transport {
            defaultTransport = nil
            layer = ForeignTransportLayer(transport, settings: settings)
        } else {
            let made: DefaultTransport = try platform.makeTransport(for: settings)
            defaultTransport = made
            layer = made.transport
        }
        layer = try SchemeLayer(configuration: configuration, settings: settings, http: layer)
        let rechecksCookies: Bool = configuration.cookieJar != nil && !configuration.hopMiddleware.isEmpty
        if rechecksCookies, let jar = configuration.cookieJar { layer = CookieLayer.Recheck(jar: jar, next: layer) }
        layer = MiddlewareLayer.stack(configuration.hopMiddleware, seesHops: true, over: layer)
        // Wait before the hop middleware runs, so that its signatures do not expire during the wait.
        if let limit = configuration.requestRateLimit {
            layer = try RateLimitLayer(limit: limit, clock: configuration.clock, next: layer)
        }
        let cacheLayer = try CacheLayer(
            configuration: configuration, verifier: Decompression(isOn: configuration.decompressesResponses),
            next: layer)
        cache = cacheLayer.cache
        layer = cacheLayer
        layer = MeteringLayer(next: layer)
        layer = GateLayer(next: layer)
        layer = DecompressionLayer(isOn: configuration.decompressesResponses, next: layer)
        if let jar = configuration.cookieJar {
            layer = CookieLayer(jar: jar, policy: configuration.cookiePolicy, isRechecked: rechecksCookies, next: layer)
        } else if let handler = configuration.cookieHandler {
            layer = CookieHandlerLayer(handler: handler, next: layer)
        }
        layer = try AuthenticationLayer(
            configuration: configuration, authenticator: authenticator, memory: offers, next: layer)
        layer = RedirectLayer(policy: configuration.redirectPolicy, next: layer)
        layer = RetryLayer(policy: configuration.retryPolicy, clock: configuration.clock, next: layer)
        top = MiddlewareLayer.stack(configuration.middleware, over: layer)
    }

    @inline(__always)
    func send(_ request: FerryRequest, for load: LoadControl) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = request
        try request.join(load, timeouts: defaults.timeouts)
        defaults.addHeaders(to: &request)
        return try await top.send(request)
    }

    func shutDown() { defaultTransport?.shutDown() }

    func retireConnections() { defaultTransport?.retireConnections() }
}
