internal import CFerryLinux
import Dispatch
import Synchronization

/// The tasks on other threads that one iteration of the loop has served. They are resumed together at its end.
///
/// Where the loop shares a core with the worker that runs them, the kernel would switch to the worker at every
/// resumption and back at every reply, which can cost as much as the requests. So the tasks are resumed from the
/// worker itself, and the loop waits until that worker has got through them. It keeps the lock meanwhile, so that their
/// next requests queue up and go out back to back, which is faster than taking turns with the kernel.
package final class WakeUpBatch: Sendable {
    package typealias Resumption = UnsafeContinuation<Void, any Error>

    package static let shared: WakeUpBatch = WakeUpBatch()

    /// Up to this many are resumed directly and not waited for, as either would cost more than it saves.
    private static let directLimit: Int = 2
    /// Bounds the loop's wait for tasks whose executor is busy with other work.
    private static let longestWait: DispatchTimeInterval = .milliseconds(2)

    private struct Backlog {
        /// Tasks that have been resumed and have not run yet.
        var count: Int = 0
        var workerCore: Int32 = -1
        var isLoopWaiting: Bool = false
    }

    @LoopActor private var resumptions: [Resumption] = []
    private let backlog: Mutex<Backlog> = Mutex(Backlog())
    private let drained: DispatchSemaphore = DispatchSemaphore(value: 0)

    /// The task must call ``noteTaskRunning()`` once it has been resumed.
    @LoopActor package func add(_ task: Resumption) { resumptions.append(task) }

    package func noteTaskRunning() {
        let core: Int32 = ferry_current_core()
        let endsWait: Bool = backlog.withLock { backlog in
            (backlog.count, backlog.workerCore) = (max(0, backlog.count - 1), core)
            guard backlog.isLoopWaiting, backlog.count == 0 else { return false }
            backlog.isLoopWaiting = false
            return true
        }
        if endsWait { drained.signal() }
    }

    @LoopActor func take() -> [Resumption] {
        guard !resumptions.isEmpty else { return [] }
        defer { resumptions = [] }
        backlog.withLock { [count = resumptions.count] in $0.count += count }
        return resumptions
    }

    static func resume(_ batch: [Resumption]) {
        if batch.count > directLimit {
            Task.detached { for task in batch { task.resume() } }
        } else {
            for task in batch { task.resume() }
        }
    }

    /// If the tasks' worker is on the loop's core, resumes them and waits until they have run. Returns whether it did.
    @LoopActor func resumeAndGiveWay() -> Bool {
        guard !resumptions.isEmpty else { return false }
        let (core, added): (Int32, Int) = (ferry_current_core(), resumptions.count)
        guard backlog.withLock({ $0.count + added > Self.directLimit && $0.workerCore == core }) else { return false }
        let batch: [Resumption] = take()
        backlog.withLock { $0.isLoopWaiting = true }
        Self.resume(batch)
        guard drained.wait(timeout: .now() + Self.longestWait) == .timedOut else { return true }
        // Forgetting the stragglers keeps them from delaying every later iteration.
        let wasSignalled: Bool = backlog.withLock { backlog in
            defer { (backlog.count, backlog.isLoopWaiting) = (0, false) }
            return !backlog.isLoopWaiting
        }
        if wasSignalled { drained.wait() }
        return true
    }
}
