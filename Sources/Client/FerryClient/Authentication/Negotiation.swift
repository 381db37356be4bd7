import FerryCore

/// One request's answers to the challenges of a server or a proxy.
struct Negotiation {
    /// How many times a credential may be resent after a recoverable rejection, such as a stale nonce.
    private static let maximumRenewals: Int = 3

    /// What the next attempt sends.
    private(set) var answer: (offer: Offer, credential: FerryCredential)?
    private var search: CredentialSearch
    private let memory: OfferMemory
    private let path: Substring
    private var rounds: Int = 0
    private var renewals: Int = 0
    private var isPreemptive: Bool = false

    /// - Parameter expected: A challenge to answer preemptively, if a credential for it is available.
    init(search: CredentialSearch, memory: OfferMemory, path: Substring = "", expecting expected: Offer?) {
        self.search = search
        self.memory = memory
        self.path = path
        if let expected, let credential = search.credentialAtHand(for: expected.space) {
            answer = (expected, credential)
        }
    }

    /// Sends a password with the first attempt, before the server has said what it wants.
    mutating func preempt(_ offer: Offer, with credential: FerryCredential) {
        answer = (offer, credential)
        isPreemptive = true
    }

    /// Finds the next answer. Returns false if there is none, in which case the challenge is the final response.
    ///
    /// Every round after the first counts as a renewal or a rejected credential, and both are limited.
    mutating func advance(after offers: [Offer], in response: FerryResponse<Void>?) async throws -> Bool {
        defer { rounds += 1 }
        guard !offers.isEmpty else { return false }
        if let (sent, credential) = answer.take() {
            let repeated: Offer? = offers.first { $0.space == sent.space }
            // Not every server sets `stale` when it has forgotten the nonce of an earlier request.
            if let repeated, let digest = repeated.digest, digest.isStale || rounds == 0 {
                guard renewals < Self.maximumRenewals else { return false }
                renewals += 1
                answer = (memory.keep(repeated, path: path), credential)
                return true
            }
            // A preemptive answer for the wrong space does not show that the credential is wrong. But Basic is the same
            // in every realm, so a preemptive password is worth resending only as Digest.
            let isRefused: Bool = isPreemptive ? offers.allSatisfy { $0.digest == nil } : repeated != nil
            if isRefused || rounds > 0 { search.noteRefused(credential, in: sent.space) }
        }
        guard let found = try await search.next(among: offers.map(\.space), response: response),
            let offer = offers.first(where: { $0.space == found.space })
        else { return false }
        answer = (memory.keep(offer, path: path), found.credential)
        return true
    }

    /// Finds the next answer to `response`, and abandons its body unless it is the final response.
    mutating func advance(after offers: [Offer], holding response: inout FerryResponse<FerryBody>) async throws -> Bool
    {
        do {
            if search.hasHandler, !offers.isEmpty { try await response.releaseConnection() }
            guard try await advance(after: offers, in: response.replacingBody(with: ())) else { return false }
            response.body.abandon()
            try await response.request.load?.checkpoint()
            return true
        } catch {
            response.body.abandon()
            throw error
        }
    }

    /// Handles a response that is not a challenge. Only a status below 400 confirms the credential.
    func finish(with response: FerryResponse<FerryBody>) async throws -> FerryResponse<FerryBody> {
        guard let answer, response.status.code < 400 else { return response }
        do {
            try await search.noteAccepted(answer.credential, in: answer.offer.space)
            return response
        } catch {
            response.body.abandon()
            throw error
        }
    }
}

extension FerryResponse where Body == FerryBody {
    /// Buffers the challenge's body to free its connection, which the handler may need.
    mutating func releaseConnection() async throws {
        let limit: Int = 1 << 20
        guard case .provider = body.storage, body.length ?? 0 <= limit else { return }
        do {
            body = .data(try await body.collect(upTo: limit))
        } catch let error as FerryError {
            // Defer the error, which matters only if this becomes the final response.
            body.abandon()
            body = body.replacingProvider(with: RestartableBody { throw error })
        }
    }
}
