import Ferry
import Foundation
import Synchronization

extension URLSession {
    /// The tasks that have been resumed and have not ended.
    public var allTasks: [URLSessionTask] {
        get async {
            await background?.waitUntilRestored()
            return registry.tasks.filter(\.isUnderWay)
        }
    }

    /// The same tasks by kind.
    public var tasks: ([URLSessionDataTask], [URLSessionUploadTask], [URLSessionDownloadTask]) {
        get async { Self.byKind(await allTasks) }
    }

    /// Empties the cookie storage, the credential storage and the cache.
    public func reset() async { await withCheckedContinuation { done in reset { done.resume() } } }

    /// Makes later requests use new connections.
    public func flush() async { await withCheckedContinuation { done in flush { done.resume() } } }

    static func byKind(_ tasks: [URLSessionTask]) -> (
        [URLSessionDataTask], [URLSessionUploadTask], [URLSessionDownloadTask]
    ) {
        (
            tasks.compactMap { $0 is URLSessionUploadTask ? nil : $0 as? URLSessionDataTask },
            tasks.compactMap { $0 as? URLSessionUploadTask }, tasks.compactMap { $0 as? URLSessionDownloadTask }
        )
    }

    /// - Parameter identifier: Set for a task that continues earlier work. The delegate gets no `didCreateTask` for it.
    package func add<Kind: URLSessionTask>(_ task: Kind, _ plan: TaskPlan, identifier: Int? = nil) -> Kind {
        task.attach(to: self, plan: plan, identifier: identifier ?? registry.makeIdentifier())
        guard registry.add(task, isContinuation: identifier != nil) else {
            task.fields.withLock { $0.refusal = registry.failure ?? FerryError.invalidated }
            return task
        }
        if identifier == nil { task.taskDelegate?.urlSession(self, didCreateTask: task) }
        return task
    }

    func taskDidEnd(_ identifier: Int) { if registry.remove(identifier) { becomeInvalid() } }

    func invalidate(cancelling: Bool) {
        guard !isShared else { return }
        guard let background else { return close(cancelling: cancelling) }
        Task { @concurrent in
            await background.waitUntilRestored()
            close(cancelling: cancelling)
        }
    }

    /// Invalidates the session because of an internal error, which is passed to its delegate.
    package func invalidate(because error: any Error) {
        registry.noteFailure(error)
        close(cancelling: false)
    }

    private func close(cancelling: Bool) {
        if registry.close() { becomeInvalid() }
        if cancelling { for task in registry.tasks { task.cancel() } }
    }

    private func becomeInvalid() {
        try? engine.get().invalidateAndCancel()
        Task { @concurrent [self] in
            await background?.close()
            guard let delegate else { return }
            delegateQueue.addOperation { [self] in
                delegate.urlSession(self, didBecomeInvalidWithError: registry.failure)
                registry.releaseDelegate()
            }
        }
    }
}

/// Runs a background session's downloads and uploads.
package protocol BackgroundTransfers: AnyObject, Sendable {
    /// Starts recreating the session's tasks for the transfers of earlier launches.
    func restoreTasks(in session: URLSession)
    func waitUntilRestored() async

    /// Nil for a task that runs in the process.
    func makeDriver(for task: URLSessionTask) -> (any TaskDriver)?
    func close() async
}
