import FoundationEssentials

/// Your store of each user's subscriptions, as ``FerryWebPushProvider/notify(_:of:in:)`` needs it.
public protocol FerryWebPushRegistry: Sendable {
    /// The subscriptions of a user's browsers, each once.
    func subscriptions(of user: String) async throws -> [FerryWebPushSubscription]

    /// Removes a subscription that is gone, unless it was registered after `date`. Compare and delete atomically.
    func prune(_ subscription: FerryWebPushSubscription, deadSince date: Date) async throws
}

extension FerryWebPushProvider {
    /// Sends a message to each of a user's browsers, and prunes the subscriptions that are gone.
    ///
    /// A 401 or 403 prunes nothing, because a provider with the wrong key gets one for every subscription. A failure to
    /// prune is not thrown, since it would hide that the pushes were sent; the next push finds the subscription gone
    /// again.
    ///
    /// - Returns: A result for each subscription, in the order of the answers.
    @discardableResult
    public func notify(_ user: String, of message: FerryWebPushMessage, in registry: any FerryWebPushRegistry)
        async throws -> [FerryWebPushResult]
    {
        var results: [FerryWebPushResult] = []
        try await send(message, to: try await registry.subscriptions(of: user)) { result in
            results.append(result)
            if let date = result.deadSince { try? await registry.prune(result.subscription, deadSince: date) }
        }
        return results
    }
}
