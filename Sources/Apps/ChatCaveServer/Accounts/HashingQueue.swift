import FerryCore
import FerrySockets

/// Runs Argon2 off the loop and two at a time, which bounds the memory and the cores that strangers can occupy.
@LoopActor
final class HashingQueue {
    private static let width: Int = 2
    private static let maximumWaiting: Int = 1024

    private let pool: BlockingPool = BlockingPool(maximumThreads: HashingQueue.width)
    private var running: Int = 0
    private var waiting: Queue<Promise<Void>> = Queue()

    /// Runs `body` when a slot is free. That is the time to apply limits, as earlier tries have by then been counted.
    func withSlot<Value>(_ body: @LoopActor (BlockingPool) async throws -> Value) async throws -> Value {
        if running < Self.width {
            running += 1
        } else {
            guard waiting.count < Self.maximumWaiting else {
                throw Problem(503, "Too many passwords are waiting to be checked", headers: ["Retry-After": "5"])
            }
            let waiter: Promise<Void> = Promise()
            waiting.append(waiter)
            try await waiter.valueIgnoringCancellation()
        }
        defer { if let next = waiting.popFirst() { next.settle(.success(())) } else { running -= 1 } }
        return try await body(pool)
    }
}
