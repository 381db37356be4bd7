/// The tasks on other threads that one iteration of the loop has served. They are resumed together at its end.
///
/// Resuming each from the loop would wake a worker thread for each. So one worker is woken, and resumes the rest.
@LoopActor
package final class WakeUpBatch {
    package typealias Resumption = (continuation: UnsafeContinuation<Void, any Error>, priority: TaskPriority)

    package static let shared = WakeUpBatch()
    /// Up to this many are resumed directly, since the extra task would cost more than it saves.
    nonisolated static let directLimit: Int = 2

    private var resumptions: [Resumption] = []

    package func add(_ task: Resumption) { resumptions.append(task) }

    func take() -> [Resumption] { exchange(&resumptions, with: []) }

    nonisolated static func resume(_ batch: [Resumption]) {
        if batch.count > directLimit {
            // At a lower priority than a caller's, it could wait behind work that the caller would have overtaken.
            Task.detached(priority: batch.lazy.map(\.priority).max()) {
                for task in batch { task.continuation.resume() }
            }
        } else {
            for task in batch { task.continuation.resume() }
        }
    }
}
