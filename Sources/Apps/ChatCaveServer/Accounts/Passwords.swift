import FerryCore
import FoundationEssentials
import Synchronization

/// Checks passwords, caches the correct ones, and rate-limits wrong guesses.
///
/// A password is cached only for the network that it came from. Guesses from other networks therefore cannot get a fast
/// answer from the cache, or lock out a client that is already signed in.
final class Passwords: Sendable {
    private typealias Fingerprint = Fingerprinter.Fingerprint

    private struct Proof {
        let caller: Caller
        /// The fingerprint of the name and the network.
        let pair: Fingerprint
    }

    /// A password that has yet to be checked.
    private struct Attempt {
        let name: String
        let password: String
        let network: [UInt8]
        /// The fingerprint of the normalized name, so that all its spellings share one rate limit.
        let nameKey: Fingerprint
        let pair: Fingerprint
    }

    private struct State {
        /// Verified passwords, keyed by the `Authorization` header and the network.
        var proofs: [Fingerprint: Proof] = [:]
        var provenPairs: Set<Fingerprint> = []
        /// Wrong passwords under the same kind of key, each with the hash that it was checked against. Repeating one
        /// does not count as a new guess.
        var refuted: [Fingerprint: String] = [:]
        /// Checks in progress (single-flight). Many connections opened at once cost one check and count as one attempt.
        var checks: [Fingerprint: Task<Caller, any Error>] = [:]

        var pairFailures = TokenBucket<Fingerprint>(burst: 10, interval: .seconds(30))
        var nameFailures = TokenBucket<Fingerprint>(burst: 100, interval: .seconds(10))
        var networkFailures = TokenBucket<[UInt8]>(burst: 100, interval: .seconds(3))
        var newPasswords = TokenBucket<[UInt8]>(burst: 1000, interval: .seconds(5))

        func proof(_ key: Fingerprint) throws(Problem) -> Proof? {
            guard let proof = proofs[key] else { return nil }
            // Otherwise a rate-limited client could keep guessing, and recognize the right guess by the response.
            try pairFailures.check(proof.pair)
            return proof
        }

        mutating func remember(_ proof: Proof, as key: Fingerprint) {
            if proofs.count >= Passwords.maximumProofs {
                proofs = [:]
                provenPairs = []
            }
            proofs[key] = proof
            provenPairs.insert(proof.pair)
        }

        mutating func refute(_ key: Fingerprint, against hash: String) {
            if refuted.count >= Passwords.maximumRefuted { refuted = [:] }
            refuted[key] = hash
        }

        func checkWiderLimits(of attempt: Attempt) throws(Problem) {
            try networkFailures.check(attempt.network)
            try nameFailures.check(attempt.nameKey)
        }
    }

    private static let maximumProofs: Int = 100_000
    private static let maximumRefuted: Int = 10_000

    private let store: Store
    private let cost: PasswordCost
    private let fingerprinter = Fingerprinter()
    private let queue = HashingQueue()
    private let state = Mutex(State())

    init(store: Store, cost: PasswordCost) {
        self.store = store
        self.cost = cost
    }

    /// The hash to store for a new password.
    func hash(_ password: String, from client: Client) async throws -> String {
        try await queue.withSlot { [cost] pool in
            try state.withLock { state in
                try state.newPasswords.check(client.network)
                state.newPasswords.spend(client.network)
            }
            return try await pool.run { try Sodium.hash(password: password, cost: cost) }
        }
    }

    /// Throws a 401, or a 429.
    func caller(name: String, password: String, from client: Client) async throws -> Caller {
        guard !name.utf8.contains(UInt8(ascii: ":")) else { throw Problem.wrongPassword }
        let field: String = "Basic " + Data("\(name):\(password)".utf8).base64EncodedString()
        return try await caller(authorization: Array(field.utf8), from: client)
    }

    /// Throws a 401, or a 429. The answer is as current as the replica.
    func caller(authorization: [UInt8], from client: Client) async throws -> Caller {
        let key: Fingerprint = fingerprint(of: authorization, from: client)
        if let proof = try state.withLock({ try $0.proof(key) }) {
            if store.replica.isFresh(proof.caller) { return proof.caller }
            let renewed: Caller? = try await renew(proof.caller)
            state.withLock { $0.proofs[key] = renewed.map { Proof(caller: $0, pair: proof.pair) } }
            if let renewed { return renewed }
        }
        guard let (name, password) = Self.credentials(in: authorization) else { throw Problem.notSignedIn }
        // Normalizing a long string is slow, and no valid name is this long.
        guard name.unicodeScalars.count <= 4 * Limits.nameLength.upperBound else { throw Problem.wrongPassword }
        let nameKey: [UInt8] = Array(Name.key(for: name).utf8)
        let attempt = Attempt(
            name: name, password: password, network: client.network, nameKey: fingerprinter.fingerprint(of: nameKey),
            pair: fingerprint(of: nameKey, from: client))
        let caller: Caller = try await check(attempt, key: key).value
        // The check may have begun before this request came, and the password may have changed since.
        if store.replica.isFresh(caller) { return caller }
        guard let renewed = try await renew(caller) else { throw Problem.wrongPassword }
        return renewed
    }

    /// Returns nil unless this exact password is cached and may be used now.
    func rememberedCaller(authorization: [UInt8], from client: Client) -> Caller? {
        let key: Fingerprint = fingerprint(of: authorization, from: client)
        guard let proof = try? state.withLock({ try $0.proof(key) }) else { return nil }
        return store.replica.isFresh(proof.caller) ? proof.caller : nil
    }

    /// Returns an up-to-date caller if the account still has the hash that the password matched. Needs no hashing.
    func renew(_ caller: Caller) async throws -> Caller? {
        let generation: Int = store.replica.generation
        let account: AccountRecord? = try await store.reader.run {
            try $0.accounts(from: caller.chatter.id, limit: 1).first
        }
        guard let account, account.chatter.id == caller.chatter.id,
            case .password(hash: account.passwordHash) = caller.credential
        else { return nil }
        return Caller(account, credential: caller.credential, generation: generation)
    }

    /// Starts a check, or joins the one that is under way.
    private func check(_ attempt: Attempt, key: Fingerprint) throws -> Task<Caller, any Error> {
        try state.withLock { state in
            if let check = state.checks[key] { return check }
            try state.pairFailures.check(attempt.pair)
            // If the cache would accept a right guess, a wrong one must count even when another limit rejects it.
            let isProven: Bool = state.provenPairs.contains(attempt.pair)
            if !isProven { try state.checkWiderLimits(of: attempt) }
            state.pairFailures.spend(attempt.pair)
            let check = Task<Caller, any Error> {
                defer { self.state.withLock { $0.checks[key] = nil } }
                let caller: Caller = try await verify(attempt, key: key, isProven: isProven)
                self.state.withLock { $0.remember(Proof(caller: caller, pair: attempt.pair), as: key) }
                return caller
            }
            state.checks[key] = check
            return check
        }
    }

    private func verify(_ attempt: Attempt, key: Fingerprint, isProven: Bool) async throws -> Caller {
        var isCounted: Bool = isProven
        defer { if !isCounted { state.withLock { $0.pairFailures.refund(attempt.pair) } } }
        let generation: Int = store.replica.generation
        let account: AccountRecord? = try await store.reader.run { try $0.account(named: attempt.name) }
        let hash: String = account?.passwordHash ?? ""
        guard state.withLock({ $0.refuted[key] != hash }) else {
            isCounted = false
            throw Problem.wrongPassword
        }
        let isRight: Bool = try await queue.withSlot { [cost] pool in
            try state.withLock { try $0.checkWiderLimits(of: attempt) }
            let isRight: Bool = try await pool.run {
                if let account { return try Sodium.verify(password: attempt.password, against: account.passwordHash) }
                // Hash anyway, so that timing does not reveal whether the name exists.
                _ = try Sodium.hash(password: attempt.password, cost: cost)
                return false
            }
            guard !isRight else { return true }
            state.withLock { state in
                state.nameFailures.spend(attempt.nameKey)
                state.networkFailures.spend(attempt.network)
                state.refute(key, against: hash)
            }
            return false
        }
        isCounted = !isRight
        guard isRight, let account else { throw Problem.wrongPassword }
        return Caller(account, credential: .password(hash: account.passwordHash), generation: generation)
    }

    private func fingerprint(of secret: [UInt8], from client: Client) -> Fingerprint {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(secret.count + 16)
        let network: [UInt8] = client.network
        bytes.append(UInt8(network.count))
        bytes.append(contentsOf: network)
        bytes.append(contentsOf: secret)
        return fingerprinter.fingerprint(of: bytes)
    }

    /// The name and the password of a Basic field (RFC 7617), in UTF-8 or else Latin-1.
    private static func credentials(in authorization: [UInt8]) -> (name: String, password: String)? {
        let words: [ArraySlice<UInt8>] = authorization.split(separator: UInt8(ascii: " "))
        guard words.count == 2, words[0].map(\.lowercased).elementsEqual("basic".utf8),
            let decoded = Data(base64Encoded: Data(words[1])), let colon = decoded.firstIndex(of: UInt8(ascii: ":"))
        else { return nil }
        let name: String = decoded[..<colon].withUnsafeBytes(String.init(fieldBytes:))
        return (name, decoded[(colon + 1)...].withUnsafeBytes(String.init(fieldBytes:)))
    }
}
