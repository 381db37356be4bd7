internal import CLinux
import Dispatch
import Synchronization

/// The tasks on other threads that one turn of the loop has served. They are resumed together once the turn is free.
///
/// Where the loop shares a core with the worker that runs them, the kernel would switch to the worker at every
/// resumption and back at every reply, which can cost as much as the requests. So the tasks are resumed from the
/// worker itself, and the loop leaves the sockets alone until that worker has got through them.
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

    /// For the loop's own thread, while it does not hold the turn.
    func handOver(_ batch: [Resumption]) {
        guard !batch.isEmpty else { return }
        let core: Int32 = ferry_current_core()
        let givesWay: Bool = backlog.withLock { backlog in
            backlog.isLoopWaiting = backlog.count > Self.directLimit && backlog.workerCore == core
            return backlog.isLoopWaiting
        }
        if batch.count > Self.directLimit {
            Task.detached { for task in batch { task.resume() } }
        } else {
            for task in batch { task.resume() }
        }
        guard givesWay, drained.wait(timeout: .now() + Self.longestWait) == .timedOut else { return }
        // Forgetting the stragglers keeps them from delaying every later turn.
        let wasSignalled: Bool = backlog.withLock { backlog in
            defer { (backlog.count, backlog.isLoopWaiting) = (0, false) }
            return !backlog.isLoopWaiting
        }
        if wasSignalled { drained.wait() }
    }
}
