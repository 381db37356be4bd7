import Synchronization

/// Something that a load is waiting on, and that can be made to stop.
package protocol Interruptible: AnyObject, Sendable {
    func interrupt(with error: any Error)
}

/// The shared state of one load, from the caller's request to the last byte of the last hop.
///
/// A load runs in its caller's task, as a task of its own would cost more than the rest of a small request. That task
/// is not Ferry's to cancel, so what ends a load from outside (its handle, its session, its total timeout) comes
/// through here. Every wait inside a load must therefore heed both: the task's cancellation, and this.
package final class LoadControl: Sendable {
    struct State {
        var phase: FerryTaskState
        var interruption: (any Error)?
        /// Nearly every load waits on one thing at a time, which then needs no array.
        var watcher: (any Interruptible)?
        var moreWatchers: [any Interruptible] = []
        var gates: [Promise<Void>] = []
        var hasReachedServer: Bool = false
        var keepsPartialResult: Bool = false
        var currentRequest: FerryRequest?
        var requestedOrigin: Origin?
        var progress: ProgressLedger = ProgressLedger()
        var deadline: Uptime = .never
        var hopLog: HopLog = HopLog()
        var attachments: Attachments = Attachments()
    }

    package let originalRequest: FerryRequest
    let state: Mutex<State>

    package init(request: FerryRequest, phase: FerryTaskState = .running) {
        var request: FerryRequest = request
        // A request taken from a response would chain every earlier load to this one.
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

    /// The origin that the caller asked for. Nil until the load follows a URL that a server has named.
    package var requestedOrigin: Origin? {
        get { state.withLock { $0.requestedOrigin } }
        set { state.withLock { $0.requestedOrigin = newValue } }
    }

    /// Whether only a redirect, and not the caller, has led to `origin`.
    package func isThirdParty(_ origin: Origin) -> Bool { requestedOrigin?.isSameServer(as: origin) == false }

    package func noteReachedServer() { state.withLock { $0.hasReachedServer = true } }

    /// Whether the caller wants what has come so far kept, should the load end early.
    package var keepsPartialResult: Bool {
        get { state.withLock { $0.keepsPartialResult } }
        set { state.withLock { $0.keepsPartialResult = newValue } }
    }

    /// Gives upper modules a place for what they gather over a whole load.
    package func withAttachments<Value: Sendable>(_ body: (inout Attachments) -> Value) -> Value {
        state.withLock { body(&$0.attachments) }
    }

    // MARK: Interruption

    /// Makes every wait in the load, now and later, throw `error`. The first interruption wins.
    package func interrupt(with error: any Error) {
        let watchers: [any Interruptible] = state.withLock { state in
            guard state.interruption == nil, !state.phase.isFinished else { return [] }
            state.interruption = error
            return state.takeWatchers()
        }
        for watcher in watchers { watcher.interrupt(with: error) }
    }

    /// Has `watcher` told of an interruption, or throws the one that has already come.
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

    /// Runs code that knows nothing of loads, such as a user's hook or a sleep, in a task that an interruption cancels.
    ///
    /// The wait ends at once then, even if `work` ignores cancellation.
    package func interruptibly<Value: Sendable>(
        _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let promise: Promise<Value> = Promise()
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

    /// Returns when the load may go on: at once if it is running, later if it is paused, never if it was interrupted.
    package func checkpoint() async throws {
        while let gate = try gateIfPaused() {
            try watch(gate)
            defer { unwatch(gate) }
            try await gate.value()
        }
    }

    /// Whether a ``checkpoint()`` would return at once, which spares the hot path an async call.
    package var isClear: Bool { state.withLock { $0.interruption == nil && $0.phase == .running } }

    private func gateIfPaused() throws -> Promise<Void>? {
        try state.withLock { state in
            if let interruption = state.interruption { throw interruption }
            guard state.phase == .ready || state.phase == .suspended else { return nil }
            let gate: Promise<Void> = Promise()
            state.gates.append(gate)
            return gate
        }
    }

    // MARK: Ending

    /// Ends the load, and with it whatever still runs on its behalf.
    package func finish(error: (any Error)?) {
        let (watchers, observers): ([any Interruptible], Observers) = state.withLock { state in
            guard !state.phase.isFinished else { return ([], Observers()) }
            state.phase = error == nil ? .succeeded : error is CancellationError ? .cancelled : .failed
            // A checkpoint may have made its gate and not be watching it yet.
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
    /// Runs `work` so that the load can interrupt it, or plainly for a request that belongs to no load.
    package func interruptibly<Value: Sendable>(
        _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        if let self { try await self.interruptibly(work) } else { try await work() }
    }
}
