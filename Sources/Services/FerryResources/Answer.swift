import FerryCore
import Synchronization

/// Receives one caller's result. It is separate from the ticket, so that the loader does not retain the ticket.
final class Answer<Value: Sendable>: Hashable, Sendable {
    private struct State {
        var result: Result<Value, any Error>?
        var observers = Observers()
    }

    private let state = Mutex<State>(State())

    var result: Result<Value, any Error>? { state.withLock { $0.result } }

    /// Sets the result. The first one wins, unless a later one `overrides` it.
    func settle(_ result: Result<Value, any Error>, overrides: Bool = false) {
        // The earlier result is released outside the lock, as a value's `deinit` may do anything.
        let earlier: State = state.withLock { state in
            defer { state = State(result: overrides ? result : state.result ?? result) }
            return state
        }
        earlier.observers.notify()
    }

    /// Reads the result after the wait, on the caller's actor, so an override made there meanwhile is seen.
    func value() async throws -> Value {
        while true {
            if let result { return try result.get() }
            let change: Promise<Void>? = state.withLock { $0.result == nil ? $0.observers.add() : nil }
            try await change?.value()
        }
    }

    static func == (left: Answer, right: Answer) -> Bool { left === right }

    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
