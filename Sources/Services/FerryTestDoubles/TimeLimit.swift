import FerryCore

/// Runs `work`, and throws `totalTimedOut` after `limit` of real time even if it ignores cancellation.
package func withTimeLimit<Value: Sendable>(
    _ limit: Duration, for what: String, _ work: @escaping @Sendable () async throws -> Value
) async throws -> Value {
    let outcome = Promise<Value>()
    let worker: Task<Void, Never> = Task {
        do { outcome.settle(.success(try await work())) } catch { outcome.settle(.failure(error)) }
    }
    let timer: Task<Void, any Error> = Task {
        // A limit such as `FerryTimeouts.never` would overflow the clock.
        try await Task.sleep(for: min(limit, .seconds(1_000_000_000)))
        outcome.interrupt(with: FerryError(.totalTimedOut, "Waited \(limit.spelledOut) for \(what)"))
    }
    defer {
        worker.cancel()
        timer.cancel()
    }
    return try await outcome.value()
}
