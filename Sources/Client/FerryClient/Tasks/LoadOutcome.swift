import FerryCore
import Synchronization

/// How a load ended, for any number of waiters. It is separate from the load, which an error can retain.
final class LoadOutcome: Sendable {
    private let state = Mutex<(result: Result<Void, any Error>?, observers: Observers)>((nil, Observers()))

    func settle(error: (any Error)?) {
        let observers: Observers = state.withLock { state in
            state.result = error.map { .failure($0) } ?? .success(())
            return state.observers.take()
        }
        observers.notify()
    }

    /// Returns when the load has ended, or throws what it ended with.
    func wait() async throws {
        try await state.withLock { $0.result == nil ? $0.observers.add() : nil }?.value()
        try state.withLock { $0.result }?.get()
    }
}
