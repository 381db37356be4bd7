import Dispatch

/// Runs an actor apart from the cooperative threads, so that it can call a ``SQLiteConnection`` directly.
///
/// ```swift
/// actor Registry {
///     private let executor = SQLiteExecutor()
///     nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }
/// }
/// ```
///
/// An actor's `init` does not run on it: open the connection in a method, or on `BlockingPool.disk`.
package final class SQLiteExecutor: SerialExecutor {
    /// A serial queue gets a thread of its own whenever it has work.
    private let queue = DispatchQueue(label: "ferry.sqlite")

    package init() {}

    package func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
    }

    package func checkIsolated() { dispatchPrecondition(condition: .onQueue(queue)) }
}
