/// Persistent storage for credentials, such as `FerryCredentialFile` or your own keychain wrapper.
///
/// A session reads it when it gets a challenge and has no credential in memory. An error fails that request.
public protocol FerryCredentialStore: Sendable {
    /// The credential kept for `space`.
    func credential(for space: FerryProtectionSpace) async throws -> FerryCredential?

    /// Stores `credential` for `space`, replacing any other. Nil removes it.
    func setCredential(_ credential: FerryCredential?, for space: FerryProtectionSpace) async throws
}
