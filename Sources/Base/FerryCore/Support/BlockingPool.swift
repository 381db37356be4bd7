import Dispatch
import Synchronization

/// Threads for calls that block, which would otherwise starve Swift's few cooperative threads.
package final class BlockingPool: Sendable {
    /// For files. Apart from the resolver's pool, so that a dead name server cannot hold up the disk.
    package static let disk = BlockingPool(maximumThreads: 32)

    private struct State {
        var jobs = Queue<@Sendable () -> Void>()
        var threads: Int = 0
        var sleepers: Int = 0
        var isThreadOnItsWay: Bool = false
    }

    private let maximumThreads: Int
    private let state = Mutex<State>(State())
    private let wakeUp = DispatchSemaphore(value: 0)

    package init(maximumThreads: Int) { self.maximumThreads = maximumThreads }

    /// Runs `work` to its end, even if the task is cancelled meanwhile.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let promise = Promise<Value>()
        try submit { promise.settle(Result(catching: work)) }
        return try await promise.valueIgnoringCancellation()
    }

    /// Runs `work`, but stops waiting for it when the task is cancelled or `load` is interrupted.
    package func runAbandonably<Value: Sendable>(
        for load: LoadControl? = nil, _ work: @escaping @Sendable () throws -> Value
    ) async throws -> Value {
        let promise = Promise<Value>()
        try load?.watch(promise)
        defer { load?.unwatch(promise) }
        try submit { if !promise.isSettled { promise.settle(Result(catching: work)) } }
        return try await promise.value()
    }

    /// Runs `job` without waiting for it.
    package func submit(_ job: @escaping @Sendable () -> Void) throws {
        let wakesSleeper: Bool = try state.withLock { state in
            let wakesSleeper: Bool = try summon(&state)
            state.jobs.append(job)
            return wakesSleeper
        }
        if wakesSleeper { wakeUp.signal() }
    }

    /// Calls for a thread unless one is on its way. That one calls the next before it starts on its job, so no job
    /// waits behind a slow one, while a burst of quick ones wakes few threads. Returns whether to signal `wakeUp`.
    private func summon(_ state: inout State) throws -> Bool {
        guard !state.isThreadOnItsWay else { return false }
        if state.sleepers > 0 {
            state.sleepers = state.sleepers - 1
            state.isThreadOnItsWay = true
            return true
        }
        guard state.threads < maximumThreads else { return false }
        do {
            try startThread { self.work() }
            state.threads = state.threads + 1
            state.isThreadOnItsWay = true
        } catch {
            if state.threads == 0 { throw error }
        }
        return false
    }

    private func work() {
        repeat {
            state.withLock { $0.isThreadOnItsWay = false }
            while let job = takeJobOrSleep() { job() }
        } while awaitJob()
    }

    private func takeJobOrSleep() -> (@Sendable () -> Void)? {
        var wakesSleeper: Bool = false
        defer { if wakesSleeper { wakeUp.signal() } }
        return state.withLock { state in
            guard let job = state.jobs.popFirst() else {
                state.sleepers += 1
                return nil
            }
            if !state.jobs.isEmpty { wakesSleeper = (try? summon(&state)) == true }
            return job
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
