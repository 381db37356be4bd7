import FerryCore
import FerrySockets

/// Makes changes durable. Those that come while one transaction is being synced share the next.
@LoopActor
final class GroupCommit {
    private struct Job: Sendable {
        /// Makes the change, and returns what to do once it is on disk.
        let run: @Sendable (Transaction) throws -> @Sendable () -> Void
        let waiter: any Interruptible
    }

    private static let maximumBatch: Int = 512

    private let lane: DatabaseLane
    private let didCommit: @LoopActor () -> Void
    private var jobs: Queue<Job> = Queue()
    private var isRunning: Bool = false

    /// - Parameter didCommit: Called after each transaction that may have committed, before anyone hears its result.
    init(lane: DatabaseLane, didCommit: @escaping @LoopActor () -> Void) {
        (self.lane, self.didCommit) = (lane, didCommit)
    }

    /// Returns when the change is on disk. After an error other than a ``Problem``, it may or may not be.
    func perform<Value: Sendable>(_ change: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value {
        let promise: Promise<Value> = Promise()
        let run: @Sendable (Transaction) throws -> @Sendable () -> Void = { transaction in
            do {
                let value: Value = try change(transaction)
                return { promise.settle(.success(value)) }
            } catch let problem as Problem {
                // A refusal may rest on an earlier change of the batch, so it too waits for the commit.
                return { promise.settle(.failure(problem)) }
            }
        }
        jobs.append(Job(run: run, waiter: promise))
        if !isRunning {
            isRunning = true
            Task { await commitAll() }
        }
        return try await promise.valueIgnoringCancellation()
    }

    private func commitAll() async {
        while !jobs.isEmpty {
            let batch: [Job] = (0..<min(jobs.count, Self.maximumBatch)).compactMap { _ in jobs.popFirst() }
            let answers: [@Sendable () -> Void]
            do {
                answers = try await lane.run { database in
                    try database.writing {
                        let transaction: Transaction = try Transaction(database)
                        let answers: [@Sendable () -> Void] = try batch.map { try $0.run(transaction) }
                        try transaction.finish()
                        return answers
                    }
                }
            } catch {
                answers = batch.map { job in { job.waiter.interrupt(with: error) } }
            }
            didCommit()
            for answer in answers { answer() }
        }
        isRunning = false
    }
}
