import FerryCore

/// Chooses each hop's proxy and answers its challenges. It sits directly above the engine, so that no other layer sees
/// the proxy's credential.
package final class ProxyLayer: FerryTransport {
    private let selector: ProxySelector
    private let authenticator: Authenticator
    private let mayForward: @Sendable (Origin) -> Bool
    private let memory = OfferMemory()
    private let next: any FerryTransport

    private init(
        selector: ProxySelector, authenticator: Authenticator, mayForward: @escaping @Sendable (Origin) -> Bool,
        next: any FerryTransport
    ) {
        self.selector = selector
        self.authenticator = authenticator
        self.mayForward = mayForward
        self.next = next
    }

    /// Wraps `engine` in a proxy layer, or returns it unchanged if no request can use a proxy.
    package static func stack(for settings: FerryConnectionSettings, over engine: any FerryTransport)
        -> any FerryTransport
    {
        guard let selector = ProxySelector(settings.proxies), settings.unixSocketPath == nil else { return engine }
        let authenticator: Authenticator = settings.scope?.authenticator ?? Authenticator()
        // A forwarding proxy resolves the host itself, which would bypass the address policy and host overrides.
        let forwards: Bool = settings.httpVersions.contains(.http11) && settings.addressPolicy.isDefault
        let mayForward: @Sendable (Origin) -> Bool = { forwards && settings.hostOverrides.endpoint(for: $0) == $0 }
        return ProxyLayer(selector: selector, authenticator: authenticator, mayForward: mayForward, next: engine)
    }

    package func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        guard let destination = request.target?.origin, destination.isHTTP,
            let proxy = try selector.proxy(for: destination)
        else { return try await next.send(request) }
        // HTTP/2 and protocol upgrades need a tunnel, because a forwarding proxy passes on neither.
        let forwards: Bool =
            !proxy.isSOCKS && !destination.isSecure && mayForward(destination) && !request.headers.contains("upgrade")
        if let stated = request.headers["Proxy-Authorization"] {
            return try await send(request, through: proxy, forwards: forwards, authorization: stated)
        }
        let authenticator: Authenticator = request.authenticator ?? authenticator
        var negotiation = Negotiation(
            search: CredentialSearch(
                authenticator, request: request, own: proxy.credential, since: authenticator.moment),
            memory: memory, expecting: memory.offer(at: proxy.origin) ?? Self.firstOffer(of: proxy))
        while true {
            var attempt: FerryRequest = request
            attempt.proxyHop = hop(for: request, through: proxy, forwards: forwards, answering: negotiation.answer)
            var response: FerryResponse<FerryBody>
            do {
                response = try await next.send(attempt)
            } catch let refusal as ProxyRefusal {
                let head: FerryResponse<Void>? = refusal.headers.map {
                    FerryResponse(status: 407, headers: $0, body: (), request: request)
                }
                // SOCKS sends no challenge, and some HTTP proxies send none after a wrong password.
                var offers: [Offer] = [negotiation.answer?.offer ?? Self.firstOffer(of: proxy)]
                if let headers = refusal.headers, headers.contains("proxy-authenticate") {
                    offers = Offer.all(in: headers, from: proxy.origin, isProxy: true)
                }
                guard try await negotiation.advance(after: offers, in: head) else {
                    throw refusal.failure.during(request, mayHaveReachedServer: false)
                }
                continue
            }
            response.request = request
            // A 407 received through a tunnel comes from the server, so it must not get the proxy's credential.
            guard response.status.code == 407, forwards else {
                return try await negotiation.finish(with: response)
            }
            let offers: [Offer] = Offer.all(in: response.headers, from: proxy.origin, isProxy: true)
            guard try await negotiation.advance(after: offers, holding: &response) else { return response }
        }
    }

    /// Gives the caller's own `Proxy-Authorization` to the proxy, and keeps it out of a tunnel.
    private func send(
        _ request: FerryRequest, through proxy: FerryProxy, forwards: Bool, authorization: String
    ) async throws -> FerryResponse<FerryBody> {
        var (request, proxy): (FerryRequest, FerryProxy) = (request, proxy)
        request.headers["Proxy-Authorization"] = nil
        if !proxy.isSOCKS { proxy.credential = FerryCredential(token: authorization) }
        let userAgent: String? = request.headers["User-Agent"]
        request.proxyHop = ProxyHop(proxy, forwards: forwards, userAgent: userAgent) { headers, _, _ in
            headers.add("Proxy-Authorization", authorization)
        }
        do {
            return try await next.send(request)
        } catch let refusal as ProxyRefusal {
            throw refusal.failure.during(request, mayHaveReachedServer: false)
        }
    }

    /// The challenge to answer preemptively, since many proxies reject a request without sending one.
    private static func firstOffer(of proxy: FerryProxy) -> Offer {
        let method: FerryProtectionSpace.Method =
            proxy.isSOCKS ? .password : proxy.credential?.suits(.bearer) == true ? .bearer : .basic
        return Offer(space: FerryProtectionSpace(origin: proxy.origin, realm: nil, method: method, isProxy: true))
    }

    private func hop(
        for request: FerryRequest, through proxy: FerryProxy, forwards: Bool,
        answering answer: (offer: Offer, credential: FerryCredential)?
    ) -> ProxyHop {
        var proxy: FerryProxy = proxy
        proxy.credential = answer?.credential
        let userAgent: String? = request.headers["User-Agent"]
        guard let (offer, credential) = answer, !proxy.isSOCKS else {
            return ProxyHop(proxy, forwards: forwards, userAgent: userAgent, authorize: nil)
        }
        return ProxyHop(proxy, forwards: forwards, userAgent: userAgent) { [memory] headers, method, target in
            // A route outlives its nonce, so each new tunnel answers the latest challenge.
            (memory.offer(at: offer.space.origin) ?? offer)
                .authorize(&headers, as: credential, method: method, target: target)
        }
    }
}
