/// Isolates everything that the event loop owns: sockets, timers, connections and pools.
@globalActor
package actor LoopActor {
    package static let shared = LoopActor()

    package nonisolated var unownedExecutor: UnownedSerialExecutor { EventLoop.shared.asUnownedSerialExecutor() }

    /// Enters the loop's isolation from code that already holds its lock, such as a C library's callback.
    @inline(__always)
    package static func assume<Value>(_ body: @LoopActor () -> Value) -> Value {
        // Casting the caller instead of `body` lets that stay on the stack.
        let call: (() -> Value) -> Value = { $0() }
        return unsafeBitCast(call, to: ((@LoopActor () -> Value) -> Value).self)(body)
    }
}

/// Runs tasks on the loop's thread, which saves the hops to it and back.
package final class LoopTaskExecutor: TaskExecutor {
    package static let shared = LoopTaskExecutor()

    package func enqueue(_ job: consuming ExecutorJob) { EventLoop.shared.enqueue(.task(UnownedJob(job))) }
}
