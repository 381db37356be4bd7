import Ferry
import Foundation
import Synchronization

/// Runs one task's callbacks in order, one at a time, even on a concurrent `OperationQueue`.
final class CallbackQueue: Sendable {
    private struct State {
        var waiting = Queue<@Sendable () -> Void>()
        var isRunning: Bool = false
    }

    private let state = Mutex(State())

    func add(on queue: OperationQueue, _ callback: @escaping @Sendable () -> Void) {
        let isIdle: Bool = state.withLock { state in
            state.waiting.append(callback)
            return !exchange(&state.isRunning, with: true)
        }
        if isIdle { runNext(on: queue) }
    }

    private func runNext(on queue: OperationQueue) {
        let next: (@Sendable () -> Void)? = state.withLock { state in
            state.isRunning = !state.waiting.isEmpty
            return state.waiting.popFirst()
        }
        guard let next else { return }
        queue.addOperation { [self] in
            next()
            runNext(on: queue)
        }
    }
}
