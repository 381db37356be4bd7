import Dispatch
import FerryCore
import FerryPlatform

/// Dedicated threads for the codecs, one per core, so that they never block Swift's cooperative threads.
///
/// It is an executor rather than a plain pool so that the work stays in its task, and can observe cancellation.
package final class DecodingExecutor: TaskExecutor {
    private static let shared = DecodingExecutor()

    private let pool = BlockingPool(maximumThreads: ProcessInfo.processInfo.activeProcessorCount)

    package static func run<Value: Sendable>(_ work: @Sendable () throws -> Value) async throws -> Value {
        try await withTaskExecutorPreference(shared) { try await leaveActor(for: work) }
    }

    @concurrent
    private static func leaveActor<Value: Sendable>(for work: @Sendable () throws -> Value) async throws -> Value {
        try Task.checkCancellation()
        return try work()
    }

    package func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        let run: @Sendable () -> Void = { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
        do {
            try pool.submit(run)
        } catch {
            // No thread can be started, and a job cannot be refused.
            DispatchQueue.global().async(execute: run)
        }
    }
}
