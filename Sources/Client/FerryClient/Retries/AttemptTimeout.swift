import FerryCore

/// A timeout for one attempt. Unlike the total timeout, it lets the load continue with another attempt.
package struct AttemptTimeout: Sendable {
    /// Keeps the clock's arithmetic clear of overflow.
    private static let longestLimit: Duration = .seconds(100 * 365 * 86_400)

    let limit: Duration

    package init(limit: Duration) { self.limit = limit }

    /// Runs `work` in a task that is cancelled at the limit, and waits for it to end.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) async throws -> Value {
        let task = Task { try await work() }
        let timer = Task {
            try await Task.sleep(for: min(limit, Self.longestLimit))
            task.cancel()
        }
        defer { timer.cancel() }
        do {
            return try await withTaskCancellationHandler {
                try await task.value
            } onCancel: {
                task.cancel()
            }
        } catch is CancellationError where task.isCancelled && !Task.isCancelled {
            var error = FerryError(.totalTimedOut, "The request did not finish in \(limit.spelledOut)")
            error.mayHaveReachedServer = true
            throw error
        }
    }
}
