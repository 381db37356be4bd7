import FerryCore
import FerrySockets
import FoundationEssentials

/// Checks passwords, remembers the right ones, and limits the wrong ones.
///
/// A password is remembered for the network that it came from. Guesses from elsewhere therefore neither get a quick
/// answer from the memory nor lock out a client that is already in.
@LoopActor
final class Passwords {
    private typealias Fingerprint = Fingerprinter.Fingerprint

    private struct Proof {
        let chatter: ChatterRecord
        /// Of the name and the network.
        let pair: Fingerprint
        /// The replica's, when the account was read. No password changes, and only a rewind ends an account.
        let rewindCount: Int
    }

    private static let maximumProofs: Int = 100_000

    private let store: Store
    private let cost: PasswordCost
    private let fingerprinter: Fingerprinter = Fingerprinter()
    private let queue: HashingQueue = HashingQueue()
    /// By the `Authorization` field and the network.
    private var proofs: [Fingerprint: Proof] = [:]
    private var provenPairs: Set<Fingerprint> = []
    /// A client that opens many connections at once costs one check, and one try.
    private var checks: [Fingerprint: Task<ChatterRecord, any Error>] = [:]

    private var pairFailures: TokenBucket<Fingerprint> = TokenBucket(burst: 10, interval: .seconds(30))
    private var nameFailures: TokenBucket<Fingerprint> = TokenBucket(burst: 100, interval: .seconds(10))
    private var networkFailures: TokenBucket<[UInt8]> = TokenBucket(burst: 100, interval: .seconds(3))
    private var signUps: TokenBucket<[UInt8]> = TokenBucket(burst: 1000, interval: .seconds(5))

    init(store: Store, cost: PasswordCost) { (self.store, self.cost) = (store, cost) }

    /// The hash to store for a new account.
    func hash(_ password: String, from client: Client) async throws -> String {
        try await queue.withSlot { [cost] pool in
            try signUps.check(client.network)
            signUps.spend(client.network)
            return try await pool.run { try Sodium.hash(password: password, cost: cost) }
        }
    }

    /// Throws a 401, or a 429.
    func chatter(name: String, password: String, from client: Client) async throws -> ChatterRecord {
        guard !name.utf8.contains(UInt8(ascii: ":")) else { throw Problem.wrongPassword }
        let field: String = "Basic " + Data("\(name):\(password)".utf8).base64EncodedString()
        return try await chatter(authorization: Array(field.utf8), from: client)
    }

    /// Throws a 401, or a 429.
    func chatter(authorization: [UInt8], from client: Client) async throws -> ChatterRecord {
        let key: Fingerprint = fingerprint(of: authorization, from: client)
        if let chatter = try provenChatter(key) { return chatter }
        if let check = checks[key] { return try await check.value }
        guard let (name, password) = Self.credentials(in: authorization) else { throw Problem.notSignedIn }
        let pair: Fingerprint = fingerprint(of: Array(name.utf8), from: client)
        try pairFailures.check(pair)
        // Where the memory would answer a right guess, a wrong one counts whatever else refuses it.
        if !provenPairs.contains(pair) { try checkWiderLimits(name: name, client: client) }
        pairFailures.spend(pair)
        let check: Task<ChatterRecord, any Error> = Task {
            defer { checks[key] = nil }
            let rewindCount: Int = store.replica.rewindCount
            let chatter: ChatterRecord = try await verify(name: name, password: password, pair: pair, from: client)
            if proofs.count >= Self.maximumProofs { (proofs, provenPairs) = ([:], []) }
            proofs[key] = Proof(chatter: chatter, pair: pair, rewindCount: rewindCount)
            provenPairs.insert(pair)
            return chatter
        }
        checks[key] = check
        return try await check.value
    }

    /// Nil unless this very password is remembered, and may be used now.
    func rememberedChatter(authorization: [UInt8], from client: Client) -> ChatterRecord? {
        try? provenChatter(fingerprint(of: authorization, from: client))
    }

    private func provenChatter(_ key: Fingerprint) throws -> ChatterRecord? {
        guard let proof = proofs[key], proof.rewindCount == store.replica.rewindCount else { return nil }
        // Else one who has run out of tries could go on guessing, and tell the right guess by its answer.
        try pairFailures.check(proof.pair)
        return proof.chatter
    }

    private func verify(name: String, password: String, pair: Fingerprint, from client: Client) async throws
        -> ChatterRecord
    {
        var isCounted: Bool = provenPairs.contains(pair)
        defer { if !isCounted { pairFailures.refund(pair) } }
        let account: (chatter: ChatterRecord, passwordHash: String)? = try await store.reader.run {
            try $0.account(foldedName: name)
        }
        let isRight: Bool = try await queue.withSlot { [cost] pool in
            try checkWiderLimits(name: name, client: client)
            let isRight: Bool = try await pool.run {
                if let account { return try Sodium.verify(password: password, against: account.passwordHash) }
                // An unknown name takes as long as a known one.
                _ = try Sodium.hash(password: password, cost: cost)
                return false
            }
            if !isRight {
                nameFailures.spend(fingerprinter.fingerprint(of: Array(name.utf8)))
                networkFailures.spend(client.network)
            }
            return isRight
        }
        isCounted = !isRight
        guard isRight, let account else { throw Problem.wrongPassword }
        return account.chatter
    }

    private func checkWiderLimits(name: String, client: Client) throws(Problem) {
        try networkFailures.check(client.network)
        try nameFailures.check(fingerprinter.fingerprint(of: Array(name.utf8)))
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

    /// The folded name and the password of a Basic field (RFC 7617), in UTF-8 or else Latin-1.
    private static func credentials(in authorization: [UInt8]) -> (name: String, password: String)? {
        let words: [ArraySlice<UInt8>] = authorization.split(separator: UInt8(ascii: " "))
        guard words.count == 2, words[0].map(\.lowercased).elementsEqual("basic".utf8),
            let decoded = Data(base64Encoded: Data(words[1])), let colon = decoded.firstIndex(of: UInt8(ascii: ":"))
        else { return nil }
        let name: String = decoded[..<colon].withUnsafeBytes(String.init(fieldBytes:))
        // PostgreSQL would read a name only up to a NUL.
        return (Name.fold(name).printable, decoded[(colon + 1)...].withUnsafeBytes(String.init(fieldBytes:)))
    }
}
