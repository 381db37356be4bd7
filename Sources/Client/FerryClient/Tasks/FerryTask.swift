import FerryCore

/// A handle on one load: start, pause and cancel it, and watch its progress.
///
/// ```swift
/// let task = session.downloadTask(for: request, to: file)
/// task.resume()
/// for await progress in task.progressUpdates { bar.show(progress.fractionReceived) }
/// let response = try await task.value
/// ```
///
/// Nothing happens until ``resume()``. A task that was resumed runs to its end whether or not its handle is kept; one
/// that is dropped before that is cancelled.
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

    /// Where the task is in its life.
    public var state: FerryTaskState { entry.load.phase }

    /// The request as it was made.
    public var originalRequest: FerryRequest { entry.load.originalRequest }

    /// The request that is being loaded now: another one after each redirect.
    public var currentRequest: FerryRequest { entry.load.currentRequest }

    /// The bytes sent and received so far.
    public var progress: FerryProgress { entry.load.progress }

    /// ``progress`` now and after each change, until the task ends. A slow reader gets the latest, and always the last.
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

    /// Starts the task, or lets a suspended one go on from where it was. Nothing is ever sent again for it.
    public func resume() {
        entry.load.resume()
        entry.noteChange()
    }

    /// Pauses the task. Its connection stays open and its total timeout runs on. One `resume()` undoes any number.
    public func suspend() {
        entry.load.suspend()
        entry.noteChange()
    }

    /// Ends the task with `CancellationError`, unless it has ended already.
    public func cancel() { entry.load.interrupt(with: CancellationError()) }
}
