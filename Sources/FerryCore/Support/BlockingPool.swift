import Dispatch
import Synchronization

/// Threads for calls that block, which would otherwise starve Swift's few cooperative threads.
package final class BlockingPool: Sendable {
    /// For files. Apart from the resolver's pool, so that a dead name server cannot hold up the disk.
    package static let disk: BlockingPool = BlockingPool(maximumThreads: 32)

    private struct State {
        var jobs: Queue<@Sendable () -> Void> = Queue()
        var threads: Int = 0
        var sleepers: Int = 0
    }

    private let maximumThreads: Int
    private let state: Mutex<State> = Mutex(State())
    private let wakeUp: DispatchSemaphore = DispatchSemaphore(value: 0)

    package init(maximumThreads: Int) { self.maximumThreads = maximumThreads }

    /// Runs `work` to its end, even if the task is cancelled meanwhile.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let promise: Promise<Value> = Promise()
        try submit { promise.settle(Result(catching: work)) }
        return try await promise.valueIgnoringCancellation()
    }

    /// Runs `work`, but stops waiting for it when the task is cancelled or `load` is interrupted.
    package func runAbandonably<Value: Sendable>(
        for load: LoadControl? = nil, _ work: @escaping @Sendable () throws -> Value
    ) async throws -> Value {
        let promise: Promise<Value> = Promise()
        try load?.watch(promise)
        defer { load?.unwatch(promise) }
        try submit { if !promise.isSettled { promise.settle(Result(catching: work)) } }
        return try await promise.value()
    }

    /// Runs `job` without waiting for it.
    package func submit(_ job: @escaping @Sendable () -> Void) throws {
        let wakesSleeper: Bool = try state.withLock { state in
            if state.sleepers > 0 {
                state.sleepers -= 1
                state.jobs.append(job)
                return true
            }
            if state.threads < maximumThreads {
                do {
                    try startThread { self.work() }
                    state.threads += 1
                } catch {
                    if state.threads == 0 { throw error }
                }
            }
            state.jobs.append(job)
            return false
        }
        if wakesSleeper { wakeUp.signal() }
    }

    private func work() {
        repeat {
            while let job = takeJobOrSleep() { job() }
        } while awaitJob()
    }

    private func takeJobOrSleep() -> (@Sendable () -> Void)? {
        state.withLock { state in
            if let job = state.jobs.popFirst() { return job }
            state.sleepers += 1
            return nil
        }
    }

    /// Returns false when the thread has been idle for long and should end.
    private func awaitJob() -> Bool {
        while wakeUp.wait(timeout: .now() + .seconds(10)) == .timedOut {
            let retires: Bool = state.withLock { state in
                // With no sleeper counted, a signal for this thread is on its way.
                guard state.sleepers > 0 else { return false }
                state.sleepers -= 1
                state.threads -= 1
                return true
            }
            if retires { return false }
        }
        return true
    }
}
