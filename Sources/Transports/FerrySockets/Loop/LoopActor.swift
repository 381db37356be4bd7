/// Isolates everything that the event loop owns: sockets, timers, connections and pools.
@globalActor
package actor LoopActor {
    package static let shared: LoopActor = LoopActor()

    package nonisolated var unownedExecutor: UnownedSerialExecutor { EventLoop.shared.asUnownedSerialExecutor() }

    /// Enters the loop's isolation from code that already holds its lock, such as a C library's callback.
    @inline(__always)
    static func assume<Value>(_ body: @LoopActor () -> Value) -> Value {
        withoutActuallyEscaping(body) { unsafeBitCast($0, to: (() -> Value).self)() }
    }
}

/// Runs tasks on the loop's thread, which saves the hops to it and back.
package final class LoopTaskExecutor: TaskExecutor {
    package static let shared: LoopTaskExecutor = LoopTaskExecutor()

    package func enqueue(_ job: consuming ExecutorJob) { EventLoop.shared.enqueue(.task(UnownedJob(job))) }
}
