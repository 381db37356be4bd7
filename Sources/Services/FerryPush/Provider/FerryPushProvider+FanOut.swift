import Ferry
import FoundationEssentials

extension FerryPushProvider {
    /// Sends a push to every token of a sequence of any length, in memory that does not grow with it.
    ///
    /// ```swift
    /// let summary = try await provider.send(notification, to: registry.allTokens) { token, result in
    ///     if let date = result.deadSince { try await registry.prune(token, deadSince: date) }
    /// }
    /// ```
    ///
    /// `onResult` is called once for each token that was read, one call at a time, in the order of the answers.
    /// Tokens are read only as fast as it returns. If the sequence throws or the task is cancelled, the pushes under
    /// way are still reported before this throws. If `onResult` throws, they are cancelled unreported.
    ///
    /// - Throws: Besides those errors, `payloadTooLarge` or `invalidNotification` before anything is sent.
    @discardableResult
    public func send<Tokens: AsyncSequence & Sendable>(
        _ notification: FerryNotification, to tokens: Tokens,
        onResult: (FerryDeviceToken, FerryPushResult) async throws -> Void = { _, _ in }
    ) async throws -> FerryPushSummary where Tokens.Element == FerryDeviceToken {
        let headers: FerryHeaders = try notification.headers(bundleID: bundleID, isBroadcast: false)
        let window: FanOutWindow = FanOutWindow(size: maximumConcurrentPushes)
        return try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask { try await self.feed(tokens, into: window, headers, notification.payload) }
            defer { window.abandon() }
            var summary: FerryPushSummary = FerryPushSummary()
            while let batch = await window.nextResults() {
                for (token, result) in batch {
                    summary.count(result.outcome)
                    try await onResult(token, result)
                }
                window.release(batch.count)
            }
            try await group.waitForAll()
            return summary
        }
    }

    /// Sends a push to every token of a collection, as the call for an async sequence does.
    @discardableResult
    public func send(
        _ notification: FerryNotification, to tokens: some Collection<FerryDeviceToken> & Sendable,
        onResult: (FerryDeviceToken, FerryPushResult) async throws -> Void = { _, _ in }
    ) async throws -> FerryPushSummary {
        try await send(notification, to: Listed(tokens: tokens), onResult: onResult)
    }

    @concurrent
    private func feed<Tokens: AsyncSequence & Sendable>(
        _ tokens: Tokens, into window: FanOutWindow, _ headers: FerryHeaders, _ payload: Data
    ) async throws where Tokens.Element == FerryDeviceToken {
        defer { window.endResults() }
        var failure: (any Error)?
        await withDiscardingTaskGroup { workers in
            defer { window.endTokens() }
            var iterator: Tokens.AsyncIterator = tokens.makeAsyncIterator()
            // Caught inside the group, which would otherwise cancel the pushes under way and leave their fates unknown.
            do {
                while await window.enter(), !Task.isCancelled, let token = try await iterator.next() {
                    guard window.offer(token) else { continue }
                    workers.addTask(executorPreference: FerrySession.executor) { [sender, prefix = prefixes.device] in
                        while let token = await window.nextToken() {
                            let result: FerryPushResult = await sender.deliver(
                                .post, to: prefix + token.hex, headers, body: payload)
                            window.add(result, for: token)
                        }
                    }
                }
            } catch {
                failure = error
            }
        }
        if let failure { throw failure }
        try Task.checkCancellation()
    }
}

private struct Listed<Tokens: Collection<FerryDeviceToken> & Sendable>: AsyncSequence, Sendable {
    struct AsyncIterator: AsyncIteratorProtocol {
        var base: Tokens.Iterator

        mutating func next() async -> FerryDeviceToken? { base.next() }
        mutating func next(isolation actor: isolated (any Actor)?) async -> FerryDeviceToken? { base.next() }
    }

    let tokens: Tokens

    func makeAsyncIterator() -> AsyncIterator { AsyncIterator(base: tokens.makeIterator()) }
}
