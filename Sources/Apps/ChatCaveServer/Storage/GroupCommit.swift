import FerryCore
import Synchronization

/// Commits changes in batches. Changes that arrive while one transaction is being synced share the next transaction.
final class GroupCommit: Sendable {
    private struct Job: Sendable {
        /// Makes the change, and returns what to do once it is on disk.
        let run: @Sendable (Transaction) throws -> @Sendable () -> Void
        let waiter: any Interruptible
    }

    private struct State {
        var jobs = Queue<Job>()
        var isRunning: Bool = false
    }

    private static let maximumBatch: Int = 512

    private let lane: DatabaseLane
    private let postLimit: Int?
    private let didEnd: @Sendable (_ hasFailed: Bool) -> Void
    private let state = Mutex(State())

    /// - Parameter didEnd: Called after each transaction, before any caller gets its result. A transaction that failed
    ///   may still have committed.
    init(lane: DatabaseLane, postLimit: Int?, didEnd: @escaping @Sendable (_ hasFailed: Bool) -> Void) {
        self.lane = lane
        self.postLimit = postLimit
        self.didEnd = didEnd
    }

    /// Returns when the change is on disk. After an error other than a ``Problem``, it may or may not be.
    func perform<Value: Sendable>(_ change: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value {
        let promise = Promise<Value>()
        let run: @Sendable (Transaction) throws -> @Sendable () -> Void = { transaction in
            do {
                let value: Value = try change(transaction)
                return { promise.settle(.success(value)) }
            } catch let problem as Problem {
                // A rejection may depend on an earlier change in the batch, so it also waits for the commit.
                return { promise.settle(.failure(problem)) }
            }
        }
        let wasRunning: Bool = state.withLock { state in
            state.jobs.append(Job(run: run, waiter: promise))
            return exchange(&state.isRunning, with: true)
        }
        if !wasRunning { Task { while let batch = nextBatch() { await commit(batch) } } }
        return try await promise.valueIgnoringCancellation()
    }

    private func nextBatch() -> [Job]? {
        state.withLock { state in
            state.isRunning = !state.jobs.isEmpty
            guard state.isRunning else { return nil }
            return (0..<min(state.jobs.count, Self.maximumBatch)).compactMap { _ in state.jobs.popFirst() }
        }
    }

    private func commit(_ batch: [Job]) async {
        do {
            let answers: [@Sendable () -> Void] = try await lane.run { [postLimit] database in
                try Transaction.run(on: database, postLimit: postLimit) { transaction in
                    try batch.map { try $0.run(transaction) }
                }
            }
            didEnd(false)
            for answer in answers { answer() }
        } catch {
            didEnd(true)
            for job in batch { job.waiter.interrupt(with: error) }
        }
    }
}
