import Glibc

/// The tasks on other threads that one turn of the loop has served. They are resumed together once the turn is free.
///
/// Resuming each at once would wake a worker thread for each. On a busy core that worker takes the loop's place, the
/// next reply gives it back, and the two threads trade places with every request.
@LoopActor
package final class WakeUpBatch {
    package static let shared: WakeUpBatch = WakeUpBatch()

    /// Up to this many are resumed directly, as a job of their own would cost more than it saves.
    private nonisolated static let directLimit: Int = 2

    private var resumptions: [@Sendable () -> Void] = []

    package func add(_ resume: @escaping @Sendable () -> Void) { resumptions.append(resume) }

    func take() -> [@Sendable () -> Void] {
        defer { resumptions = [] }
        return resumptions
    }

    nonisolated static func run(_ batch: [@Sendable () -> Void]) {
        guard batch.count > directLimit else {
            for resume in batch { resume() }
            return
        }
        Task.detached { for resume in batch { resume() } }
        // If the worker shares this core, it gets through the batch before replies call the loop back.
        sched_yield()
    }
}
