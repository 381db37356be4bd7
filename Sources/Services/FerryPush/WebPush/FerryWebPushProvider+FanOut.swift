extension FerryWebPushProvider {
    /// Sends a message to every subscription of a sequence of any length, in constant memory.
    ///
    /// `onResult` is called serially, once for each subscription that was read, in the order of the responses. A slow
    /// closure slows the reading of subscriptions. If the sequence throws or the task is cancelled, the pushes in
    /// flight are still reported before this throws. If `onResult` throws, they are cancelled and not reported.
    ///
    /// - Throws: Besides those errors, `payloadTooLarge`, `invalidNotification` or `invalidConfiguration` before
    ///   anything is sent.
    @discardableResult
    public func send<Subscriptions: AsyncSequence & Sendable>(
        _ message: FerryWebPushMessage, to subscriptions: Subscriptions,
        onResult: (FerryWebPushResult) async throws -> Void = { _ in }
    ) async throws -> FerryPushSummary where Subscriptions.Element == FerryWebPushSubscription {
        try validate()
        try message.validate()
        // Each push needs a key agreement of its own, which on the event loop would delay all other networking.
        let fanOut = FanOut<FerryWebPushSubscription, FerryWebPushResult>(
            width: maximumConcurrentPushes, executor: globalConcurrentExecutor
        ) { await self.send(message, to: $0) }
        var summary = FerryPushSummary()
        try await fanOut.run(over: subscriptions) { _, result in
            summary.count(result.outcome)
            try await onResult(result)
        }
        return summary
    }

    /// Sends a message to every subscription of an array or another sequence, as the call for an async sequence does.
    @discardableResult
    public func send(
        _ message: FerryWebPushMessage, to subscriptions: some Sequence<FerryWebPushSubscription> & Sendable,
        onResult: (FerryWebPushResult) async throws -> Void = { _ in }
    ) async throws -> FerryPushSummary {
        try await send(message, to: AsyncAdapter(base: subscriptions), onResult: onResult)
    }
}
