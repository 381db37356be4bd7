import FoundationEssentials

/// Stores each user's device tokens. `FerrySQLitePushRegistry`, in FerryPushSQLite, implements it.
///
/// A token belongs to one app, environment and type of push, so keep a registry for each of those.
public protocol FerryPushRegistry: Sendable {
    /// Registers `token` for `user` as of `date`. This replaces the token's earlier date and user, as after a new
    /// sign-in.
    func register(_ token: FerryDeviceToken, for user: String, at date: Date) async throws

    /// Forgets `token` if it is `user`'s, as at sign-out.
    func unregister(_ token: FerryDeviceToken, for user: String) async throws

    /// The tokens of a user's devices, each once.
    func tokens(of user: String) async throws -> [FerryDeviceToken]

    /// Removes a token that APNs reports as invalid, unless it was registered after `date`. Compare and delete
    /// atomically.
    func prune(_ token: FerryDeviceToken, deadSince date: Date) async throws
}

extension FerryPushRegistry {
    /// Registers `token` for `user` as of now.
    public func register(_ token: FerryDeviceToken, for user: String) async throws {
        try await register(token, for: user, at: Date())
    }
}

extension FerryPushProvider {
    /// Sends a push to each of a user's devices, and prunes the tokens that APNs reports as invalid (410).
    ///
    /// `BadDeviceToken` prunes nothing, as a provider for the wrong environment gets it for every token. A failure to
    /// prune is not thrown, since it would hide that the pushes went out; the next push finds the token dead again.
    ///
    /// - Returns: A result for each device; none if the user has none.
    @discardableResult
    public func notify(
        _ user: String, of notification: FerryNotification, in registry: any FerryPushRegistry
    ) async throws -> [FerryDeviceToken: FerryPushResult] {
        var results: [FerryDeviceToken: FerryPushResult] = [:]
        try await send(notification, to: try await registry.tokens(of: user)) { token, result in
            results[token] = result
            if let date = result.deadSince { try? await registry.prune(token, deadSince: date) }
        }
        return results
    }
}
