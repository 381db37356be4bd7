import FerryCore

/// Follows redirects by the request's policy, or else the session's.
final class RedirectLayer: FerryTransport {
    private let policy: FerryRedirectPolicy
    private let next: any FerryTransport

    init(policy: FerryRedirectPolicy, next: any FerryTransport) {
        self.policy = policy
        self.next = next
    }

    func send(_ first: FerryRequest) async throws -> FerryResponse<FerryBody> {
        var request: FerryRequest = first
        if first.attachments.contains(ThirdPartyRequest.self) { request.dropOriginBoundFields() }
        var count: Int = 0
        while true {
            var response: FerryResponse<FerryBody> = try await next.send(request)
            // Restore the request from before the lower layers, so that reusing it does not resend their cookies and
            // credentials.
            response.request = request
            guard (301...308).contains(response.status.code), request.isHTTP,
                let following = try await follow(response, by: first.redirectPolicy ?? policy, after: count)
            else { return response }
            response.body.abandon()
            if let load = first.load, load.requestedOrigin == nil { load.requestedOrigin = first.target?.origin }
            request = following
            count += 1
            request.load?.noteRedirect(to: request)
            try await request.load?.checkpoint()
        }
    }

    private func follow(
        _ response: FerryResponse<FerryBody>, by policy: FerryRedirectPolicy, after count: Int
    ) async throws -> FerryRequest? {
        let isObsolete: Bool = response.status == 305 || response.status == 306
        guard RedirectRules.isRedirect(response.status) || (isObsolete && policy.followsObsoleteStatuses),
            let limit = policy.limit,
            let proposal = try RedirectRules.proposal(
                after: response.request, status: response.status, headers: response.headers)
        else { return nil }
        var choice: FerryRequest? = proposal
        if let hook = policy.hook {
            let redirect = FerryRedirect(response: response.replacingBody(with: ()), request: proposal)
            choice = try await proposal.load.interruptibly { try await hook(redirect) }
        }
        guard let choice else { return nil }
        guard count < limit else {
            throw FerryError(
                .tooManyRedirects, "The server redirected more than \(max(limit, 0)) times, perhaps in a loop")
        }
        let next: FerryRequest = try RedirectRules.approved(choice, for: proposal)
        try RedirectRules.checkSafety(
            of: next, after: response.replacingBody(with: ()), permissions: policy.permissions)
        return next
    }
}
