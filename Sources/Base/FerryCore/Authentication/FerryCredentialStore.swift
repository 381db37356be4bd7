/// Keeps credentials for good: Ferry's `FerryCredentialFile`, or your way into a keychain.
///
/// A session reads it when it meets a challenge for which it has nothing in memory. An error fails that request.
public protocol FerryCredentialStore: Sendable {
    /// The credential kept for `space`.
    func credential(for space: FerryProtectionSpace) async throws -> FerryCredential?

    /// Keeps `credential` in place of any other for `space`. Nil removes it.
    func setCredential(_ credential: FerryCredential?, for space: FerryProtectionSpace) async throws
}
