import Synchronization

/// Holds a session's in-memory credentials and the sources of others: the challenge handler, the store and `.netrc`.
package final class Authenticator: Sendable {
    /// Finds a password by host in a `.netrc`, for the given user or any.
    package typealias NetrcLookup =
        @Sendable (FerryProtectionSpace, _ user: String?, FerryRequest) async throws -> FerryCredential?

    /// Includes the request's own credential, so that requests for different users never share an entry.
    struct Key: Hashable {
        let space: FerryProtectionSpace
        let own: FerryCredential?
    }

    /// The handler's answer, kept for requests that were already in flight when it was given.
    struct Decision {
        let answer: Result<FerryChallenge.Answer, any Error>
        let number: Int
        let asker: Int
    }

    private struct Entry {
        var credential: FerryCredential?
        var awaitsStoring: Bool = false
        var decision: Decision?
    }

    /// Bounds memory use, since a server can name any number of realms.
    private static let maximumEntries: Int = 16_384

    let handler: FerryChallenge.Handler?
    let store: (any FerryCredentialStore)?
    let netrc: NetrcLookup?
    let questions = SingleFlight<Key, Decision>(cancelsUnwanted: true)
    private let entries = Mutex<[Key: Entry]>([:])
    private let counter = Atomic<Int>(0)

    package init(
        handler: FerryChallenge.Handler? = nil, store: (any FerryCredentialStore)? = nil, netrc: NetrcLookup? = nil
    ) {
        self.handler = handler
        self.store = store
        self.netrc = netrc
    }

    /// The current sequence number. Every later decision has a higher one.
    package var moment: Int { counter.load(ordering: .relaxed) }

    func nextNumber() -> Int { counter.add(1, ordering: .relaxed).newValue }

    /// Replaces what is known of a space. Nil forgets it.
    package func set(_ credential: FerryCredential?, for space: FerryProtectionSpace, inStore: Bool) async throws {
        entries.withLock { $0 = $0.filter { $0.key.space != space } }
        if let credential { remember(credential, for: space) }
        if inStore { try await store?.setCredential(credential, for: space) }
    }

    package func remember(_ credential: FerryCredential, for space: FerryProtectionSpace) {
        update(Key(space: space, own: nil)) { $0.credential = credential }
    }

    func credential(for key: Key) -> FerryCredential? { entries.withLock { $0[key]?.credential } }

    func decision(for key: Key) -> Decision? { entries.withLock { $0[key]?.decision } }

    func record(_ decision: Decision, for key: Key) {
        update(key) { entry in
            entry.decision = decision
            guard case .use(let credential, let persistence) = try? decision.answer.get().kind, persistence != .request
            else { return }
            entry.credential = credential
            entry.awaitsStoring = persistence == .permanent
        }
    }

    func noteRefused(_ credential: FerryCredential, for key: Key) {
        entries.withLock { if $0[key]?.credential == credential { $0[key]?.credential = nil } }
    }

    func noteAccepted(_ credential: FerryCredential, for key: Key, load: LoadControl?) async throws {
        guard let store else { return }
        let isDue: Bool = entries.withLock { entries in
            guard let entry = entries[key], entry.awaitsStoring, entry.credential == credential else { return false }
            entries[key]?.awaitsStoring = false
            return true
        }
        if isDue { try await load.interruptibly { try await store.setCredential(credential, for: key.space) } }
    }

    private func update(_ key: Key, _ change: (inout Entry) -> Void) {
        entries.withLock { entries in
            if entries.count >= Self.maximumEntries, entries[key] == nil {
                entries = entries.filter { $0.value.credential != nil }
                if entries.count > Self.maximumEntries / 2 { entries = [:] }
            }
            change(&entries[key, default: Entry()])
        }
    }
}
