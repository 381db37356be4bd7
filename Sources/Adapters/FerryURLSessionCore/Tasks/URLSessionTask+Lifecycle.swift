import Ferry
import Foundation
import Synchronization

extension URLSessionTask {
    var identifier: Int { fields.withLock { $0.identifier } }

    package var session: URLSession? { fields.withLock { $0.session } }

    var isUnderWay: Bool { fields.withLock { $0.work != nil && ($0.state == .running || $0.state == .suspended) } }

    func attach(to session: URLSession, plan: TaskPlan, identifier: Int) {
        var request: URLRequest? = plan.request
        // Foundation traps when it copies a request that has no URL.
        if request?.url != nil {
            let missing = session.settings.additionalFields.filter {
                request?.value(forHTTPHeaderField: $0.name) == nil
            }
            // Unlike `setValue`, this keeps the case of the names.
            if !missing.isEmpty {
                let own: [String: String] = request?.allHTTPHeaderFields ?? [:]
                request?.allHTTPHeaderFields = own.merging(missing.map { ($0.name, $0.value) }) { own, _ in own }
            }
            if plan.upload != nil, request?.httpMethod == "GET" { request?.httpMethod = "POST" }
        }
        fields.withLock { fields in
            fields.session = session
            fields.plan = plan
            fields.identifier = identifier
            fields.currentRequest = request
            fields.resumeData = plan.resumeData?.encoded ?? plan.uploadResumeData?.encoded
        }
    }

    /// Attaches `control`, through which suspension and the resource timeout take effect.
    func adopt(_ control: LoadControl) {
        fields.withLock { fields in
            fields.control = control
            if fields.state == .suspended { control.suspend() }
        }
    }

    func changeSuspendCount(by change: Int) {
        let driver: (any TaskDriver)? = fields.withLock { fields in
            guard fields.session != nil, fields.state == .running || fields.state == .suspended else { return nil }
            fields.suspendCount = max(0, fields.suspendCount + change)
            fields.state = fields.suspendCount == 0 ? .running : .suspended
            if fields.state == .running { fields.control?.resume() } else { fields.control?.suspend() }
            if fields.state == .running, fields.work == nil { fields.work = startWork() }
            return fields.driver
        }
        driver?.suspensionDidChange()
    }

    func beginCancelling() {
        let work: Task<Void, Never>? = fields.withLock { fields in
            guard fields.session != nil, fields.state == .running || fields.state == .suspended else { return nil }
            fields.state = .canceling
            if fields.work == nil { fields.work = startWork() }
            return fields.work
        }
        work?.cancel()
    }

    func beginCancelling(producingResumeData handler: @escaping @Sendable (Data?) -> Void) {
        let waits: Bool = fields.withLock { fields in
            guard fields.session != nil, fields.state != .completed else { return false }
            fields.resumeDataHandlers.append(handler)
            return true
        }
        if waits { cancel() } else { enqueue { handler(nil) } }
    }

    /// Starts a task whose work began at an earlier launch.
    package func carryOn(with driver: any TaskDriver, isSuspended: Bool) {
        fields.withLock { fields in
            fields.driver = driver
            fields.suspendCount = isSuspended ? 1 : 0
            fields.state = isSuspended ? .suspended : .running
            fields.work = startWork()
        }
    }

    /// Returns when the task has ended and its delegate has been told.
    package func waitUntilReported() async { await fields.withLock { $0.work }?.value }

    /// Hands the work to a download task, and ends this task without notifying its delegate, as Apple's does.
    func becomeDownload(in session: URLSession) throws -> URLSessionDownloadTask {
        let old: Fields = fields.withLock { $0 }
        guard let plan = old.plan else { throw CancellationError() }
        let download: URLSessionDownloadTask = session.add(
            URLSessionDownloadTask(), plan, identifier: session.registry.makeIdentifier())
        let identifier: Int = download.identifier
        let latest: Fields = fields.withLock { fields in
            defer {
                fields.successor = download
                fields.state = .completed
            }
            return fields
        }
        download.fields.withLock { fields in
            fields = latest
            fields.identifier = identifier
            fields.progress = nil
        }
        updateProgress()
        session.taskDidEnd(old.identifier)
        return download
    }

    private func startWork() -> Task<Void, Never> {
        Task { @concurrent in
            let result: Result<TaskContent, any Error>
            do { result = .success(try await makeDriver().run()) } catch { result = .failure(error) }
            let successor: URLSessionTask? = fields.withLock { $0.successor }
            // Finish in a new task, so that cancellation does not interrupt the completion callbacks.
            await Task { await (successor ?? self).finish(with: result) }.value
            if successor != nil { releaseReferences() }
        }
    }

    private func makeDriver() throws -> any TaskDriver {
        let present: Fields = fields.withLock { $0 }
        if let driver = present.driver { return driver }
        if let refusal = present.refusal { throw refusal }
        guard present.state != .canceling, let session = present.session else { throw CancellationError() }
        guard let plan = present.plan, plan.request != nil else {
            throw FerryError(.unsupportedScheme, "The resume data is damaged, or was not made by Ferry's URLSession")
        }
        let engine: FerrySession = try session.engine.get()
        let driver: any TaskDriver =
            if let transfer = session.background?.makeDriver(for: self) {
                transfer
            } else if let socket = self as? URLSessionWebSocketTask {
                WebSocketDriver(task: socket, session: session, engine: engine)
            } else { LoadDriver(task: self, plan: plan, session: session, engine: engine) }
        fields.withLock { $0.driver = driver }
        return driver
    }

    private func finish(with result: Result<TaskContent, any Error>) async {
        let ended: Fields = fields.withLock { fields in
            // Data that came after a cancellation was not delivered, so such a task never succeeds.
            let failure: (any Error)? =
                if fields.state == .canceling { CancellationError() } else if case .failure(let error) = result {
                    error
                } else { nil }
            fields.error = failure.map {
                URLError.from(
                    $0, url: fields.currentRequest?.url, resumeData: fields.resumeData,
                    isUpload: self is URLSessionUploadTask)
            }
            fields.state = .completed
            return fields
        }
        updateProgress()
        (self as? URLSessionWebSocketTask)?.failPendingCalls()
        guard let session = ended.session else { return }
        if let delegate = taskDelegate {
            let metrics: URLSessionTaskMetrics = ended.metrics ?? URLSessionTaskMetrics()
            await onDelegateQueue { delegate.urlSession(session, task: self, didFinishCollecting: metrics) }
        }
        for handler in ended.resumeDataHandlers { await onDelegateQueue { handler(ended.resumeData) } }
        let content: TaskContent = (try? result.get()) ?? .none
        let wasCancelled: Bool = (ended.error as? URLError)?.code == .cancelled
        let wasDelivered: Bool = await report(content, of: ended, in: session)
        if wasDelivered || wasCancelled || ended.driver?.keepsOutcome != true {
            if case .file(let url) = content, ended.error != nil || ended.plan?.isAwaited != true {
                _ = try? await BlockingPool.disk.run { unlink(url.path) }
            }
            await ended.driver?.didReportCompletion()
        }
        releaseReferences()
        session.taskDidEnd(ended.identifier)
    }

    /// Drops what may refer to the task, or hold much memory.
    private func releaseReferences() {
        let earlier: Fields = fields.withLock { fields in
            defer {
                fields.driver = nil
                fields.delegate = nil
                fields.control = nil
                fields.plan?.completion = nil
                fields.plan?.upload = nil
                fields.resumeDataHandlers = []
            }
            return fields
        }
        // They are freed outside the lock, since that can run the app's code.
        withExtendedLifetime(earlier) {}
    }

    /// Returns whether a handler or a delegate has received the outcome.
    private func report(_ content: TaskContent, of ended: Fields, in session: URLSession) async -> Bool {
        let error: (any Error)? = ended.error
        let response: URLResponse? = error == nil ? ended.response : nil
        guard let completion = ended.plan?.completion else {
            return await tellDelegate(of: content, ended, in: session)
        }
        let call: @Sendable () -> Void = {
            switch (completion, error == nil ? content : .none) {
            case (.data(let handler), .data(let data)): handler(data, response, nil)
            case (.file(let handler), .file(let url)): handler(url, response, nil)
            case (.data(let handler), _): handler(nil, response, error)
            case (.file(let handler), _): handler(nil, response, error)
            case (.stream(let handler), _): handler(nil, response, error)
            }
        }
        if ended.plan?.isAwaited == true { call() } else { await onDelegateQueue(call) }
        return true
    }

    private func tellDelegate(of content: TaskContent, _ ended: Fields, in session: URLSession) async -> Bool {
        let error: (any Error)? = ended.error
        var isDelivered: Bool = taskDelegate != nil
        if case .file(let url) = content, error == nil, let download = self as? URLSessionDownloadTask {
            let delegate = contentDelegate(as: (any URLSessionDownloadDelegate).self)
            isDelivered = delegate != nil
            if let delegate {
                await onDelegateQueue {
                    delegate.urlSession(session, downloadTask: download, didFinishDownloadingTo: url)
                }
                // The delegate has taken the file. Acknowledge that now, because the program may exit in the next
                // callback.
                await ended.driver?.didReportCompletion()
            }
        }
        if let delegate = taskDelegate {
            await onDelegateQueue { delegate.urlSession(session, task: self, didCompleteWithError: error) }
        }
        return isDelivered
    }
}
