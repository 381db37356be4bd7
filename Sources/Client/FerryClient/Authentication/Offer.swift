import FerryCore
import Synchronization

/// A challenge that Ferry can answer. It is a class so that requests share its nonce count.
final class Offer: Sendable {
    /// Each offer costs a store lookup, and may prompt the user.
    private static let maximumPerResponse: Int = 8

    let space: FerryProtectionSpace
    let digest: DigestChallenge?
    /// Whether the challenge is assumed, and was never sent by the server.
    let isPresumed: Bool
    private let uses = Atomic<UInt32>(0)

    init(space: FerryProtectionSpace, digest: DigestChallenge? = nil, isPresumed: Bool = false) {
        self.space = space
        self.digest = digest
        self.isPresumed = isPresumed
    }

    /// Stands for a challenge that the server has not made.
    convenience init(presuming method: FerryProtectionSpace.Method, at origin: Origin) {
        self.init(space: FerryProtectionSpace(origin: origin, realm: nil, method: method, isProxy: false))
    }

    /// One offer for each space in a 401's or 407's fields: Digest by the strength of its hash, Basic, then Bearer.
    static func all(in headers: FerryHeaders, from origin: Origin, isProxy: Bool) -> [Offer] {
        let field: String = isProxy ? "proxy-authenticate" : "www-authenticate"
        let offers: [Offer] = HTTPChallenge.all(in: headers, named: field).compactMap { challenge in
            let space = FerryProtectionSpace(
                origin: origin, realm: challenge["realm"], method: challenge.method, isProxy: isProxy)
            switch challenge.method {
            case .basic, .bearer: return Offer(space: space)
            case .digest: return DigestChallenge(challenge).map { Offer(space: space, digest: $0) }
            default: return nil
            }
        }
        var seen: Set<FerryProtectionSpace> = []
        let ranked: [Offer] = offers.sorted { $0.rank > $1.rank }.filter { seen.insert($0.space).inserted }
        return Array(ranked.prefix(maximumPerResponse))
    }

    /// Adds the field that answers this offer for a request of `method` and `target`.
    func authorize(_ headers: inout FerryHeaders, as credential: FerryCredential, method: FerryMethod, target: String) {
        let field: String = space.isProxy ? "Proxy-Authorization" : "Authorization"
        guard let digest else { return headers.add(field, credential.authorization) }
        let value: [UInt8] = digest.authorization(
            user: credential.user ?? "", password: credential.secret, method: method, target: target,
            count: uses.wrappingAdd(1, ordering: .relaxed).newValue, clientNonce: randomFingerprint())
        field.withBytes { name in value.withUnsafeBytes { headers.appendChecked(name: name, value: $0) } }
    }

    private var rank: Int { digest.map { 2 + $0.strength } ?? (space.method == .basic ? 1 : 0) }
}
