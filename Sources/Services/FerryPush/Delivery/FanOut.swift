/// Delivers a push to every recipient of a sequence, in memory that does not grow with the sequence.
struct FanOut<Recipient: Sendable, Report: Sendable>: Sendable {
    private typealias Window = FanOutWindow<Recipient, Report>

    /// How many recipients may have been read and not yet reported.
    let width: Int
    /// Where `deliver` runs.
    let executor: any TaskExecutor
    let deliver: @Sendable (Recipient) async -> Report

    /// Calls `onResult` once for each recipient that was read, one call at a time, in the order of the answers.
    ///
    /// If the sequence throws or the task is cancelled, the pushes under way are reported before this throws. If
    /// `onResult` throws, they are cancelled unreported.
    func run<Recipients: AsyncSequence & Sendable>(
        over recipients: Recipients, onResult: (Recipient, Report) async throws -> Void
    ) async throws where Recipients.Element == Recipient {
        let window = Window(size: width)
        try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask { try await feed(recipients, into: window) }
            defer { window.abandon() }
            while let batch = await window.nextResults() {
                for (recipient, result) in batch { try await onResult(recipient, result) }
                window.release(batch.count)
            }
            try await group.waitForAll()
        }
    }

    @concurrent
    private func feed<Recipients: AsyncSequence & Sendable>(_ recipients: Recipients, into window: Window)
        async throws where Recipients.Element == Recipient
    {
        defer { window.endResults() }
        var failure: (any Error)?
        await withDiscardingTaskGroup { workers in
            defer { window.endRecipients() }
            var iterator: Recipients.AsyncIterator = recipients.makeAsyncIterator()
            // Catch inside the group, which would otherwise cancel the pushes in flight and leave their outcomes
            // unknown.
            do {
                while await window.enter(), !Task.isCancelled, let recipient = try await iterator.next() {
                    guard window.offer(recipient) else { continue }
                    workers.addTask(executorPreference: executor) { [deliver] in
                        while let recipient = await window.nextRecipient() {
                            window.add(await deliver(recipient), for: recipient)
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
