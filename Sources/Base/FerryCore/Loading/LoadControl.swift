import Synchronization

/// A wait inside a load that can be interrupted.
package protocol Interruptible: AnyObject, Sendable {
    func interrupt(with error: any Error)
}

/// The shared state of one load, from the caller's request to the last byte of the last hop.
///
/// A load runs in its caller's task, because a separate task would cost more than the rest of a small request. Ferry
/// must not cancel the caller's task, so the task handle, the session and the total timeout end a load by interrupting
/// this object. Every wait inside a load must therefore respond to both task cancellation and interruption.
package final class LoadControl: Sendable {
    struct State {
        var phase: FerryTaskState
        var interruption: (any Error)?
        /// Stored inline to avoid an array, since a load almost always waits on one thing at a time.
        var watcher: (any Interruptible)?
        var moreWatchers: [any Interruptible] = []
        var gates: [Promise<Void>] = []
        var hasReachedServer: Bool = false
        var keepsPartialResult: Bool = false
        var currentRequest: FerryRequest?
        var requestedOrigin: Origin?
        var progress = ProgressLedger()
        var deadline: Uptime = .never
        var hopLog = HopLog()
        var attachments = Attachments()
    }

    package let originalRequest: FerryRequest
    let state: Mutex<State>

    package init(request: FerryRequest, phase: FerryTaskState = .running) {
        var request: FerryRequest = request
        // A request reused from a response refers to its old load, which would keep every earlier load alive.
        if request.load != nil { request.load = nil }
        originalRequest = request
        state = Mutex(State(phase: phase))
    }

    package var phase: FerryTaskState { state.withLock { $0.phase } }

    /// The request of the present hop.
    package var currentRequest: FerryRequest { state.withLock { $0.currentRequest } ?? originalRequest }

    /// Whether any hop so far may have been acted on by a server.
    package var hasReachedServer: Bool { state.withLock { $0.hasReachedServer } }

    /// What is left of the total timeout, if there is one.
    package var timeLeft: Duration? { state.withLock { $0.deadline == .never ? nil : $0.deadline - .now } }

    package func noteDeadline(_ deadline: Uptime) { state.withLock { $0.deadline = deadline } }

    package func noteRedirect(to request: FerryRequest) {
        var request: FerryRequest = request
        request.load = nil
        state.withLock { $0.currentRequest = request }
    }

    /// The origin that the caller requested. Nil until the load follows a URL supplied by a server.
    package var requestedOrigin: Origin? {
        get { state.withLock { $0.requestedOrigin } }
        set { state.withLock { $0.requestedOrigin = newValue } }
    }

    /// Whether `origin` was reached by a redirect and is not the origin that the caller requested.
    package func isThirdParty(_ origin: Origin) -> Bool { requestedOrigin?.isSameServer(as: origin) == false }

    package func noteReachedServer() { state.withLock { $0.hasReachedServer = true } }

    /// Whether to keep the partial result if the load ends early.
    package var keepsPartialResult: Bool {
        get { state.withLock { $0.keepsPartialResult } }
        set { state.withLock { $0.keepsPartialResult = newValue } }
    }

    /// Gives higher modules access to state that lasts for the whole load.
    package func withAttachments<Value: Sendable>(_ body: (inout Attachments) -> Value) -> Value {
        state.withLock { body(&$0.attachments) }
    }

    // MARK: Interruption

    /// Makes all current and future waits in the load throw `error`. Only the first interruption counts.
    package func interrupt(with error: any Error) {
        let watchers: [any Interruptible] = state.withLock { state in
            guard state.interruption == nil, !state.phase.isFinished else { return [] }
            state.interruption = error
            return state.takeWatchers()
        }
        for watcher in watchers { watcher.interrupt(with: error) }
    }

    /// Registers `watcher` for interruptions, or throws if the load has already been interrupted or has ended.
    package func watch(_ watcher: any Interruptible) throws {
        try state.withLock { state in
            if let interruption = state.interruption { throw interruption }
            guard !state.phase.isFinished else { throw CancellationError() }
            if state.watcher == nil { state.watcher = watcher } else { state.moreWatchers.append(watcher) }
        }
    }

    package func unwatch(_ watcher: any Interruptible) {
        state.withLock { state in
            if state.watcher === watcher {
                state.watcher = nil
            } else {
                state.moreWatchers.removeAll { $0 === watcher }
            }
        }
    }

    /// Runs code that is unaware of loads, such as a user's hook or a sleep, in a task that an interruption cancels.
    ///
    /// An interruption ends the wait immediately, even if `work` ignores cancellation.
    package func interruptibly<Value: Sendable>(
        _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let promise = Promise<Value>()
        try watch(promise)
        defer { unwatch(promise) }
        let task: Task<Void, Never> = Task {
            do { promise.settle(.success(try await work())) } catch { promise.settle(.failure(error)) }
        }
        do {
            return try await promise.value()
        } catch {
            task.cancel()
            throw error
        }
    }

    // MARK: Suspension

    /// Pauses a running load.
    package func suspend() {
        state.withLock { if $0.phase == .running { $0.phase = .suspended } }
    }

    /// Lets a ready or suspended load run.
    package func resume() {
        let gates: [Promise<Void>] = state.withLock { state in
            guard state.phase == .ready || state.phase == .suspended else { return [] }
            state.phase = .running
            defer { state.gates = [] }
            return state.gates
        }
        for gate in gates { gate.settle(.success(())) }
    }

    /// Returns immediately if the load is running, waits while it is paused, and throws if it was interrupted.
    package func checkpoint() async throws {
        while let gate = try gateIfPaused() {
            try watch(gate)
            defer { unwatch(gate) }
            try await gate.value()
        }
    }

    /// Whether ``checkpoint()`` would return immediately. Checking this saves an async call on the hot path.
    package var isClear: Bool { state.withLock { $0.interruption == nil && $0.phase == .running } }

    private func gateIfPaused() throws -> Promise<Void>? {
        try state.withLock { state in
            if let interruption = state.interruption { throw interruption }
            guard state.phase == .ready || state.phase == .suspended else { return nil }
            let gate = Promise<Void>()
            state.gates.append(gate)
            return gate
        }
    }

    // MARK: Ending

    /// Ends the load and cancels any work still running for it.
    package func finish(error: (any Error)?) {
        let (watchers, observers): ([any Interruptible], Observers) = state.withLock { state in
            guard !state.phase.isFinished else { return ([], Observers()) }
            state.phase = error == nil ? .succeeded : error is CancellationError ? .cancelled : .failed
            // Include the gates, since a checkpoint may have created one without registering it as a watcher yet.
            defer { state.gates = [] }
            let watchers: [any Interruptible] = state.takeWatchers()
            return (state.gates.isEmpty ? watchers : watchers + state.gates, state.progress.observers.take())
        }
        for watcher in watchers { watcher.interrupt(with: CancellationError()) }
        observers.notify()
    }
}

extension LoadControl.State {
    fileprivate mutating func takeWatchers() -> [any Interruptible] {
        defer { moreWatchers = [] }
        return watcher.take().map { [$0] + moreWatchers } ?? moreWatchers
    }
}

extension Optional where Wrapped == LoadControl {
    /// Runs `work` so that the load can interrupt it, or directly if there is no load.
    package func interruptibly<Value: Sendable>(
        _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        if let self { try await self.interruptibly(work) } else { try await work() }
    }
}
