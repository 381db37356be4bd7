/// Who made a request. It is a class so that the many streams of one caller share it.
final class Caller: Sendable {
    enum Credential {
        /// The stored hash that the password matched.
        case password(hash: String)
        /// The database stores only the token's hash, so a copy of the database cannot be used to sign in.
        case session(tokenHash: String, expiry: WallTime)
    }

    let chatter: ChatterRecord
    let credential: Credential
    /// The account's sign-out revision and the replica's generation at the time the credential was checked. If either
    /// has increased since, the credential must be checked again.
    let signOutRevision: Int
    let generation: Int

    init(_ account: AccountRecord, credential: Credential, generation: Int) {
        chatter = account.chatter
        signOutRevision = account.signOutRevision
        self.credential = credential
        self.generation = generation
    }

    /// Nil if the request came with a password.
    var sessionTokenHash: String? { if case .session(let tokenHash, _) = credential { tokenHash } else { nil } }

    func hasExpired(at now: WallTime) -> Bool {
        if case .session(_, let expiry) = credential { expiry <= now } else { false }
    }
}
