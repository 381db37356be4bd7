import FerryCore

/// A handle for one load, which you can start, pause, cancel and observe.
///
/// ```swift
/// let task = session.downloadTask(for: request, to: file)
/// task.resume()
/// for await progress in task.progressUpdates { bar.show(progress.fractionReceived) }
/// let response = try await task.value
/// ```
///
/// A task does nothing until you call ``resume()``. After that, it runs to completion even if you release the handle.
/// Releasing a task that was never resumed cancels it.
public final class FerryTask<Success: Sendable>: Sendable, Identifiable {
    package let entry: LoadRegistry.Entry
    private let outcome: @Sendable () async throws -> Success
    private let ownsLoad: Bool

    init(entry: LoadRegistry.Entry, ownsLoad: Bool, outcome: @escaping @Sendable () async throws -> Success) {
        self.entry = entry
        self.ownsLoad = ownsLoad
        self.outcome = outcome
    }

    deinit {
        if ownsLoad, state == .ready { cancel() }
    }

    /// The same for every handle on one load, such as those in ``FerrySession/tasks``.
    public var id: ObjectIdentifier { ObjectIdentifier(entry.load) }

    /// The task's current state.
    public var state: FerryTaskState { entry.load.phase }

    /// The request as it was made.
    public var originalRequest: FerryRequest { entry.load.originalRequest }

    /// The request of the current hop, which changes with each redirect.
    public var currentRequest: FerryRequest { entry.load.currentRequest }

    /// The bytes sent and received so far.
    public var progress: FerryProgress { entry.load.progress }

    /// The current ``progress`` and each change, until the task ends. A slow reader skips to the latest, and always
    /// gets the final value.
    public var progressUpdates: some AsyncSequence<FerryProgress, Never> & Sendable {
        Changes { [load = entry.load] in await load.progress(after: $0) }
    }

    /// Waits for the result. It does not start the task. Cancelling the waiting Swift task cancels this one.
    public var value: Success {
        get async throws {
            try await withTaskCancellationHandler {
                try await outcome()
            } onCancel: {
                cancel()
            }
        }
    }

    /// Starts the task, or continues a suspended one without resending anything.
    public func resume() {
        entry.load.resume()
        entry.noteChange()
    }

    /// Pauses both bodies. The connection stays open and the total timeout keeps running. One `resume()` undoes any
    /// number of calls.
    public func suspend() {
        entry.load.suspend()
        entry.noteChange()
    }

    /// Ends the task with `CancellationError`, unless it has already ended. ``state`` changes once the load has
    /// stopped.
    public func cancel() { entry.load.interrupt(with: CancellationError()) }
}
