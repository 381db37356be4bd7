import FerryCore

/// One request's answers to the challenges of a server or a proxy.
struct Negotiation {
    /// How often a credential is sent again although it was not accepted, as with an expired nonce.
    private static let maximumRenewals: Int = 3

    /// What the next attempt sends.
    private(set) var answer: (offer: Offer, credential: FerryCredential)?
    private var search: CredentialSearch
    private let memory: OfferMemory
    private let path: Substring
    private var rounds: Int = 0
    private var renewals: Int = 0
    private var isPreemptive: Bool = false

    /// - Parameter expected: An offer to answer before it is made, if a credential for it is at hand.
    init(search: CredentialSearch, memory: OfferMemory, path: Substring = "", expecting expected: Offer?) {
        (self.search, self.memory, self.path) = (search, memory, path)
        if let expected, let credential = search.credentialAtHand(for: expected.space) {
            answer = (expected, credential)
        }
    }

    /// Sends a password with the first attempt, before the server has said what it wants.
    mutating func preempt(_ offer: Offer, with credential: FerryCredential) {
        answer = (offer, credential)
        isPreemptive = true
    }

    /// Finds the next answer. Returns false if there is none, and the refusal stands.
    ///
    /// Each round but the first counts as a renewal or as a refused credential, and both are limited.
    mutating func advance(after offers: [Offer], in response: FerryResponse<Void>?) async throws -> Bool {
        defer { rounds += 1 }
        guard !offers.isEmpty else { return false }
        if let (sent, credential) = answer.take() {
            let repeated: Offer? = offers.first { $0.space == sent.space }
            // Servers that have forgotten a nonce from an earlier request do not all say so.
            if let repeated, let digest = repeated.digest, digest.isStale || rounds == 0 {
                guard renewals < Self.maximumRenewals else { return false }
                renewals += 1
                answer = (memory.keep(repeated, path: path), credential)
                return true
            }
            // An answer that was sent unasked, to the wrong space, says nothing about the credential. But Basic is the
            // same in every realm, so a password that was sent first is worth another try only as Digest.
            let isRefused: Bool = isPreemptive ? offers.allSatisfy { $0.digest == nil } : repeated != nil
            if isRefused || rounds > 0 { search.noteRefused(credential, in: sent.space) }
        }
        guard let found = try await search.next(among: offers.map(\.space), response: response),
            let offer = offers.first(where: { $0.space == found.space })
        else { return false }
        answer = (memory.keep(offer, path: path), found.credential)
        return true
    }

    /// Finds the next answer to `response`, whose body is abandoned unless the refusal stands.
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

    /// Tells of a response that is no challenge. A failure proves nothing about the credential.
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
    /// Reads a refusal's body into memory, so that it holds no connection while a hook runs, which may need one.
    mutating func releaseConnection() async throws {
        let limit: Int = 1 << 20
        guard case .provider = body.storage, body.length ?? 0 <= limit else { return }
        do {
            body = .data(try await body.collect(upTo: limit))
        } catch let error as FerryError {
            // It matters only if this turns out to be the final response.
            body.abandon()
            body = body.replacingProvider(with: RestartableBody { throw error })
        }
    }
}
