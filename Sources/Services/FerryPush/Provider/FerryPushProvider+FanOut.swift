import Ferry
import FoundationEssentials

extension FerryPushProvider {
    /// Sends a push to every token of a sequence of any length, in constant memory.
    ///
    /// ```swift
    /// let summary = try await provider.send(notification, to: registry.allTokens) { token, result in
    ///     if let date = result.deadSince { try await registry.prune(token, deadSince: date) }
    /// }
    /// ```
    ///
    /// `onResult` is called serially, once for each token that was read, in the order of the responses. A slow closure
    /// slows the reading of tokens. If the sequence throws, the pushes in flight finish and are reported before this
    /// throws. If the task is cancelled, they are reported as `unknown`, or as `notSent` if they had not been sent. If
    /// `onResult` throws, they are cancelled and not reported.
    ///
    /// - Throws: Besides those errors, `payloadTooLarge` or `invalidNotification` before anything is sent.
    @discardableResult
    public func send<Tokens: AsyncSequence & Sendable>(
        _ notification: FerryNotification, to tokens: Tokens,
        onResult: (FerryDeviceToken, FerryPushResult) async throws -> Void = { _, _ in }
    ) async throws -> FerryPushSummary where Tokens.Element == FerryDeviceToken {
        let headers: FerryHeaders = try notification.headers(bundleID: bundleID, isBroadcast: false)
        let fanOut = FanOut<FerryDeviceToken, FerryPushResult>(
            width: maximumConcurrentPushes, executor: FerrySession.executor
        ) { [sender, prefix = prefixes.device, payload = notification.payload] token in
            await sender.deliver(.post, to: prefix + token.hex, headers, body: payload)
        }
        var summary = FerryPushSummary()
        try await fanOut.run(over: tokens) { token, result in
            summary.count(result.outcome)
            try await onResult(token, result)
        }
        return summary
    }

    /// Sends a push to every token of a collection, as the call for an async sequence does.
    @discardableResult
    public func send(
        _ notification: FerryNotification, to tokens: some Collection<FerryDeviceToken> & Sendable,
        onResult: (FerryDeviceToken, FerryPushResult) async throws -> Void = { _, _ in }
    ) async throws -> FerryPushSummary {
        try await send(notification, to: AsyncAdapter(base: tokens), onResult: onResult)
    }
}
