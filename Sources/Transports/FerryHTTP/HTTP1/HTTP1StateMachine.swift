import FerryCore

/// Makes the decisions of an HTTP/1.1 client connection. It does no I/O: each event returns what to do.
struct HTTP1StateMachine {
    enum HeadAction: Equatable {
        /// Skip an interim response.
        case ignore
        /// Start an upload that waits for `100 Continue`.
        case sendBody
        case deliver
        /// End the exchange, and hand the socket to its caller.
        case upgrade
        /// Stop reading, send the rest of the request, and then give the head again.
        case upgradeAfterRequest
        /// The server switched protocols without being asked.
        case rejectUpgrade
        /// Move the exchange to a new connection, and close this one.
        case resend
    }

    /// What the connection does after an exchange has succeeded.
    enum Completion: Equatable {
        case close
        /// Read the response to the next pipelined request.
        case startNext
        case becomeIdle
    }

    /// What happens to the exchange when its connection fails. The connection closes in every case.
    struct Failure: Equatable {
        enum Outcome { case resend, fail, truncate }

        let outcome: Outcome
        /// Whether the server may have mishandled a pipeline, so that the route should use no more of them.
        let stopsPipelining: Bool
    }

    enum TimeoutAction { case fail, finish }

    enum CloseAction {
        case close
        /// A reset discards the part of an abandoned request that is still in the kernel's send buffer.
        case reset
    }

    /// The progress of the exchange whose response is being read.
    private struct Progress {
        enum Request { case sending, sent, stopped }
        enum Response { case awaitingHead, receivingBody, complete }
        /// When the request was written. The server may already have closed unless the connection was new.
        enum Start { case onNewConnection, afterIdling, pipelined }

        let start: Start
        var request: Request
        var response: Response = .awaitingHead
        var keepsAlive: Bool
    }

    private enum State {
        case idle
        case active(Progress)
        /// The last exchange has ended, and the socket is about to be closed.
        case closing(CloseAction)
        case closed
    }

    private enum History { case new, idled, served }

    private enum Pipelining {
        /// The server has not shown that it speaks HTTP/1.1.
        case unsupported
        case supported
        case enabled
        /// A write has failed. The responses that were sent before that can still be read.
        case writeFailed
    }

    /// The rest of an unwanted body is read, to keep the connection, only within these size and time limits.
    static let drainLimit: (bytes: Int64, time: Duration) = (64 << 10, .milliseconds(200))

    private let expiry: Uptime
    private var state: State = .idle
    private var history: History = .new
    private var pipelining: Pipelining = .unsupported
    private var serverIdleLimit: Duration?

    /// - Parameter expiry: When the connection stops taking requests.
    init(expiry: Uptime) { self.expiry = expiry }

    private var progress: Progress? {
        get { if case .active(let progress) = state { progress } else { nil } }
        set { if let newValue { state = .active(newValue) } }
    }

    var isIdle: Bool { if case .idle = state { true } else { false } }
    var isClosed: Bool { if case .closed = state { true } else { false } }
    var isReused: Bool { history == .served }
    var isSendingRequest: Bool { progress?.request == .sending }
    var isResponseComplete: Bool { progress?.response == .complete }

    // MARK: The request

    /// Before a request that cannot be resent, it is worth a system call to check that an idle connection is still
    /// open.
    func needsProbe(isRepeatable: @autoclosure () -> Bool) -> Bool { history != .new && !isRepeatable() }

    mutating func start(asksToClose: Bool) {
        let start: Progress.Start = history == .new ? .onNewConnection : .afterIdling
        state = .active(Progress(start: start, request: .sending, keepsAlive: !asksToClose))
    }

    mutating func requestWasSent() { if isSendingRequest { progress?.request = .sent } }

    /// Gives up the rest of the request. The server could not tell where another would begin, so none may follow.
    mutating func stopUpload() {
        guard isSendingRequest else { return }
        progress?.request = .stopped
        progress?.keepsAlive = false
    }

    // MARK: The response

    /// - Parameter isRequestWritten: Whether every byte that was encoded has been handed to the stream.
    mutating func receive(
        _ head: borrowing HTTP1Head, asksForUpgrade: Bool, isRequestWritten: Bool, canBeResent: @autoclosure () -> Bool
    ) -> HeadAction {
        guard let current = progress else { return .ignore }
        if head.isInterim { return head.status.code == 100 ? .sendBody : .ignore }
        if head.status.code == 101 {
            guard asksForUpgrade else { return .rejectUpgrade }
            // The new protocol starts only where the request ends (RFC 9110 7.8).
            guard isRequestWritten else { return .upgradeAfterRequest }
            state = .closed
            return .upgrade
        }
        // Some servers send a 408 as they close an idle connection. It was sent before this request arrived.
        if head.status.code == 408, !head.keepsAlive, current.start != .onNewConnection, canBeResent() {
            state = .closing(closeAction)
            return .resend
        }
        progress?.response = .receivingBody
        if !head.keepsAlive { progress?.keepsAlive = false }
        if !head.status.isSuccess, !isRequestWritten { stopUpload() }
        serverIdleLimit = head.keepAliveTimeout
        if pipelining == .unsupported || pipelining == .supported {
            pipelining = head.version == .http11 ? .supported : .unsupported
        }
        return .deliver
    }

    /// - Parameter hasExcessBytes: Whether bytes followed it that no request accounts for.
    mutating func responseEnded(hasExcessBytes: Bool) {
        progress?.response = .complete
        if hasExcessBytes { progress?.keepsAlive = false }
    }

    /// The server has closed the connection at a point where the response may end.
    mutating func inputEnded() {
        responseEnded(hasExcessBytes: false)
        stopUpload()
    }

    // MARK: Pipelining

    /// Whether the connection has proved fit for pipelining, and has yet to start.
    var mayEnablePipelining: Bool { pipelining == .supported }
    var mayWriteAhead: Bool { pipelining == .enabled && progress?.request == .sent }

    func acceptsPipelinedRequest(at now: @autoclosure () -> Uptime) -> Bool {
        mayWriteAhead && progress?.keepsAlive == true && now() < expiry
    }

    mutating func enablePipelining() { pipelining = .enabled }
    mutating func writeAheadFailed() { pipelining = .writeFailed }

    // MARK: Ending an exchange

    /// Ends the exchange with success if its request and response are both over. Nil if they are not.
    mutating func finishIfDone(hasPipelinedRequests: Bool, isRequestWritten: Bool) -> Completion? {
        guard let ended = progress, ended.response == .complete, ended.request != .sending else { return nil }
        history = .served
        if ended.keepsAlive, hasPipelinedRequests {
            state = .active(Progress(start: .pipelined, request: .sent, keepsAlive: true))
            return .startNext
        }
        // A server can answer a pipelined request before all of it was sent.
        guard ended.keepsAlive, ended.start != .pipelined || isRequestWritten else {
            state = .closing(.close)
            return .close
        }
        state = .idle
        return .becomeIdle
    }

    /// The caller has abandoned the exchange. Returns the deadline for draining its body, or nil to close now.
    func abort(mayDrain: Bool, remainingLength: Int64?, at now: Uptime) -> Uptime? {
        guard mayDrain, let progress, progress.keepsAlive, progress.request == .sent,
            let remainingLength, remainingLength <= Self.drainLimit.bytes
        else { return nil }
        return now.after(Self.drainLimit.time)
    }

    /// The exchange's idle timeout has passed. A server that has answered in full need not take the rest of an upload.
    mutating func timeOut() -> TimeoutAction {
        guard isResponseComplete else { return .fail }
        stopUpload()
        return .finish
    }

    /// Ends the exchange because of an error. Nil if there is no exchange.
    ///
    /// - Parameter hasResponseBegun: Whether any of a response has come, even an interim one or part of a head.
    mutating func fail(
        isConnectionLost: Bool, hasResponseBegun: Bool, hasPipelinedRequests: Bool, canBeResent: Bool
    ) -> Failure? {
        guard let failed = progress else { return nil }
        state = .closing(closeAction)
        let wasStale: Bool = failed.start == .afterIdling && isConnectionLost && !hasResponseBegun
        // A server that mishandles a pipeline drops or garbles the requests behind the first.
        let wasPipelined: Bool = failed.start == .pipelined
        let outcome: Failure.Outcome =
            if canBeResent, wasStale || wasPipelined {
                .resend
            } else if isConnectionLost, failed.response != .awaitingHead {
                .truncate
            } else {
                .fail
            }
        return Failure(outcome: outcome, stopsPipelining: wasPipelined || hasPipelinedRequests)
    }

    // MARK: Ending the connection

    /// Returns until when the connection may wait in the pool, or nil to close it now.
    mutating func becomeIdle(at now: Uptime, lifetime: Duration) -> Uptime? {
        var lifetime: Duration = lifetime
        // Close before the server does, because a request that races with its close may not be safe to resend.
        if let limit = serverIdleLimit { lifetime = min(lifetime, limit - min(limit / 2, .seconds(1))) }
        guard isIdle, lifetime > .zero, now < expiry else { return nil }
        if history == .new { history = .idled }
        return min(expiry, now.after(lifetime))
    }

    /// Makes the present exchange the last.
    mutating func disableKeepAlive() { progress?.keepsAlive = false }

    /// Nil if the connection has closed already.
    mutating func close() -> CloseAction? {
        guard !isClosed else { return nil }
        defer { state = .closed }
        return closeAction
    }

    private var closeAction: CloseAction {
        switch state {
        case .active(let progress): progress.request == .sent ? .close : .reset
        case .closing(let action): action
        case .idle, .closed: .close
        }
    }
}
