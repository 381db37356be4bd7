import FerryCore
import Synchronization

/// Runs Argon2 on dedicated threads, two at a time, to bound the memory and CPU that unauthenticated clients can use.
final class HashingQueue: Sendable {
    private struct State {
        var running: Int = 0
        var waiting = Queue<Promise<Void>>()
    }

    private static let width: Int = 2
    private static let maximumWaiting: Int = 1024

    private let pool = BlockingPool(maximumThreads: HashingQueue.width)
    private let state = Mutex(State())

    /// Runs `body` when a slot is free. Apply rate limits inside `body`, since earlier attempts have been counted by
    /// then.
    func withSlot<Value>(_ body: (BlockingPool) async throws -> Value) async throws -> Value {
        try await takeSlot()?.valueIgnoringCancellation()
        defer { passSlotOn() }
        return try await body(pool)
    }

    /// Returns what to wait for, if no slot is free.
    private func takeSlot() throws -> Promise<Void>? {
        try state.withLock { state in
            if state.running < Self.width {
                state.running += 1
                return nil
            }
            guard state.waiting.count < Self.maximumWaiting else {
                throw Problem(503, "Too many passwords are waiting to be checked", headers: ["Retry-After": "5"])
            }
            let waiter = Promise<Void>()
            state.waiting.append(waiter)
            return waiter
        }
    }

    private func passSlotOn() {
        let next: Promise<Void>? = state.withLock { state in
            if state.waiting.isEmpty { state.running -= 1 }
            return state.waiting.popFirst()
        }
        next?.settle(.success(()))
    }
}
