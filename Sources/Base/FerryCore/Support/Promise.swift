import Synchronization

/// A result that one task awaits and several may race to supply. The first to supply it wins.
package final class Promise<Value: Sendable>: Sendable, Interruptible {
    private enum State {
        case pending(CheckedContinuation<Value, any Error>?)
        case settled(Result<Value, any Error>)
    }

    private let state = Mutex<State>(.pending(nil))

    package init() {}

    package var isSettled: Bool {
        state.withLock { if case .settled = $0 { true } else { false } }
    }

    package func settle(_ result: Result<Value, any Error>) {
        let waiter: CheckedContinuation<Value, any Error>? = state.withLock { state in
            guard case .pending(let waiter) = state else { return nil }
            state = .settled(result)
            return waiter
        }
        waiter?.resume(with: result)
    }

    package func interrupt(with error: any Error) { settle(.failure(error)) }

    /// Waits for the result. Cancelling the task ends the wait at once.
    package func value(isolation: isolated (any Actor)? = #isolation) async throws -> Value {
        try await withTaskCancellationHandler {
            // Capturing it keeps the wait on the caller's actor. Else it hops to the global executor and back.
            _ = isolation
            return try await valueIgnoringCancellation()
        } onCancel: {
            interrupt(with: CancellationError())
        }
    }

    package func valueIgnoringCancellation() async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            let result: Result<Value, any Error>? = state.withLock { state in
                if case .settled(let result) = state { return result }
                state = .pending(continuation)
                return nil
            }
            if let result { continuation.resume(with: result) }
        }
    }
}
