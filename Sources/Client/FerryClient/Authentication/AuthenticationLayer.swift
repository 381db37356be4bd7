import FerryCore

/// Answers authentication challenges. It sits below redirects, so a credential added to one hop never reaches the next.
final class AuthenticationLayer: FerryTransport {
    private let authenticator: Authenticator
    private let tokens: [Origin: FerryBearerToken]

    private let passwordPolicy: FerryPasswordPolicy
    /// The source of passwords that are sent preemptively.
    private let netrc: FerryNetrc?
    private let memory: OfferMemory
    private let next: any FerryTransport

    init(
        configuration: FerrySession.Configuration, authenticator: Authenticator, memory: OfferMemory,
        next: any FerryTransport
    ) throws(FerryError) {
        var byOrigin: [Origin: FerryBearerToken] = [:]
        for token in configuration.bearerTokens {
            let origin: Origin = try RequestTarget(url: token.server).origin
            guard byOrigin.updateValue(token, forKey: origin) == nil else {
                throw FerryError(.invalidConfiguration, "bearerTokens holds two tokens for \(origin)")
            }
        }
        self.authenticator = authenticator
        self.memory = memory
        self.next = next
        tokens = byOrigin

        passwordPolicy = configuration.passwordPolicy
        netrc = configuration.netrc
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let moment: Int = (request.authenticator ?? authenticator).moment
        guard memory.isEmpty, tokens.isEmpty, netrc == nil, request.isHTTP, !request.hasOwnCredential else {
            return try await sendWithWhatIsKnown(request, since: moment)
        }
        let response: FerryResponse<FerryBody> = try await next.send(request)
        guard response.status.code == 401 else { return response }
        return try await answer(response, to: request, since: moment)
    }

    // The rare paths are not inlined, which keeps the async frame of `send` small.
    @inline(never)
    private func answer(
        _ refusal: FerryResponse<FerryBody>, to request: FerryRequest, since moment: Int
    ) async throws -> FerryResponse<FerryBody> {
        guard let target = request.target, !request.headers.contains("authorization") else { return refusal }
        return try await negotiate(request, to: target, since: moment, after: refusal)
    }

    @inline(never)
    private func sendWithWhatIsKnown(
        _ request: FerryRequest, since moment: Int
    ) async throws -> FerryResponse<FerryBody> {
        guard let target = request.target, target.origin.isHTTP else { return try await next.send(request) }
        guard !request.headers.contains("authorization") else { return try await next.send(request) }
        if let token = tokens[target.origin], request.ownCredential == nil {
            return try await token.send(request, to: next)
        }
        return try await negotiate(request, to: target, since: moment)
    }

    /// - Parameter refusal: The 401, if the request has already been sent without a credential.
    private func negotiate(
        _ request: FerryRequest, to target: RequestTarget, since moment: Int,
        after refusal: FerryResponse<FerryBody>? = nil
    ) async throws -> FerryResponse<FerryBody> {
        let policy: FerryPasswordPolicy = request.passwordPolicy ?? passwordPolicy
        func isAllowed(_ offer: Offer) -> Bool {
            offer.space.method != .basic || policy == .preemptive || (policy == .afterChallenge && !offer.isPresumed)
        }
        let expected: Offer? =
            request.credential?.suits(.bearer) == true
            ? Offer(presuming: .bearer, at: target.origin) : memory.offer(at: target.origin, path: target.path)
        var negotiation = Negotiation(
            search: CredentialSearch(
                request.authenticator ?? authenticator, request: request, own: request.ownCredential, since: moment),
            memory: memory, path: target.path,
            expecting: refusal == nil ? expected.flatMap { isAllowed($0) ? $0 : nil } : nil)
        if refusal == nil, negotiation.answer == nil, policy == .preemptive {
            let basic = Offer(presuming: .basic, at: target.origin)
            if let password = try await password(for: request, in: basic.space) {
                negotiation.preempt(basic, with: password)
            }
        }
        var refusal: FerryResponse<FerryBody>? = refusal
        while true {
            if var response = refusal {
                let offers: [Offer] = Offer.all(in: response.headers, from: target.origin, isProxy: false).filter(
                    isAllowed)
                guard try await negotiation.advance(after: offers, holding: &response) else { return response }
            }
            var attempt: FerryRequest = request
            if let (offer, credential) = negotiation.answer {
                offer.authorize(&attempt.headers, as: credential, method: request.method, target: target.pathAndQuery)
                if offer.digest != nil {
                    attempt.identify(toCache: credential.authorization, toCookies: credential.authorization)
                }
            }
            let response: FerryResponse<FerryBody> = try await next.send(attempt)
            guard response.status.code == 401 else { return try await negotiation.finish(with: response) }
            refusal = response
        }
    }

    /// The password for this specific host: the request's own, or that of its `machine` entry in `.netrc`.
    private func password(for request: FerryRequest, in space: FerryProtectionSpace) async throws -> FerryCredential? {
        let own: FerryCredential? = request.ownCredential
        guard own?.secret.isEmpty != false else { return own }
        return try await netrc?.credential(for: space, user: own?.user, request: request, includingDefault: false)
            ?? own
    }
}
