import FerryCore
import FerrySockets

/// An HTTP/2 or HTTP/3 connection, which carries many requests at once. The extension holds what both do alike.
@LoopActor
protocol MultiplexedConnection: HTTPConnection, IterationEndAction {
    var state: MultiplexStateMachine { get set }
    var streams: [Int32: RequestStream] { get }
    /// Requests that have left their streams, and go back to the pool at the end of the loop's iteration.
    var toResubmit: [Exchange] { get set }
    var isFlushScheduled: Bool { get set }
    var timer: LoopTimer { get }
    /// When the connection's health, age or idle time is next to be looked at.
    var nextConnectionCheck: Uptime { get }
    /// How many streams may be open at the moment.
    var maximumStreams: Int { get }
    var bytesRead: Int { get }
    /// The last closed stream's body. The stream queued behind it at the server may not have received a byte yet.
    var lastClosedBody: BodyProgress? { get }
    /// The most that the streams' windows let the server send ahead of a response's headers.
    var totalWindow: Int { get }
    /// The bytes in the kernel's send buffer that the server has not acknowledged.
    var unsentByteCount: Int { get }

    /// Tells the server that the stream is no longer wanted.
    func cancelStream(_ id: Int32)
}

extension MultiplexedConnection {
    /// Has `iterationDidEnd()` write whatever this iteration of the loop produces.
    func scheduleFlush() {
        guard !isFlushScheduled, !isClosed else { return }
        isFlushScheduled = true
        // A caller that borrows the lock sends only one request. On a busy connection, wait so that more share the
        // write.
        if EventLoop.shared.isLockBorrowed, streams.count > 1 {
            EventLoop.shared.enqueue { EventLoop.shared.atIterationEnd(self) }
        } else {
            EventLoop.shared.atIterationEnd(self)
        }
    }

    /// Starts the clocks of a stream that has been added to `streams`.
    func streamDidOpen(for exchange: Exchange, at now: Uptime) {
        state.streamDidOpen(at: now)
        let idleCheck: Uptime = exchange.idleClock.firstCheck(isUploading: exchange.upload != nil)
        timer.schedule(at: min(timer.deadline, idleCheck, nextConnectionCheck))
    }

    /// Carries out what the state machine has decided for a stream that has left `streams`.
    func end(_ stream: RequestStream, with outcome: MultiplexStateMachine.Outcome, cause: (any Error)? = nil) {
        let exchange: Exchange = stream.exchange
        switch outcome {
        case .succeed:
            exchange.finish(.success(()))
        case .fail(let error):
            exchange.finish(.failure(error))
        case .interrupt(let reason, let notice):
            var error: FerryError = stream.failure(because: reason, cause: cause)
            error.attachments[GoAwayNotice.self] = notice
            exchange.finish(.failure(error))
        case .resend(let wasIgnored):
            exchange.detach(wasIgnored: wasIgnored)
            toResubmit.append(exchange)
        case .refuse(let error):
            exchange.detach(wasIgnored: true)
            exchange.finish(.failure(error))
        case .fallBack(let error, let wasIgnored):
            exchange.detach(wasIgnored: wasIgnored)
            exchange.needsHTTP1 = true
            exchange.finish(.failure(error))
        }
    }

    /// Settles the streams that were open when the connection closed.
    func endAfterClose(_ open: [Int32: RequestStream], because error: FerryError?) {
        for (_, stream) in open.sorted(by: { $0.key < $1.key }) {
            let outcome: MultiplexStateMachine.Outcome = state.connectionDidClose(
                under: stream.state, attempt: stream.attempt, error: error)
            end(stream, with: outcome, cause: error?.cause)
        }
        retireIfDraining()
        resubmitRefused()
    }

    // MARK: The pool

    func updatePool() {
        retireIfDraining()
        resubmitRefused()
        if streams.isEmpty, state.becomeIdle(at: .now, lifetime: pool.owner.idleLifetime) {
            timer.schedule(at: min(timer.deadline, nextConnectionCheck))
        }
        offerIfThereIsRoom()
        if state.settle() { pool.didSettle(self) }
    }

    func offerIfThereIsRoom() {
        if state.offer(streamCount: streams.count, maximumStreams: maximumStreams) { pool.offer(self) }
    }

    private func retireIfDraining() {
        guard state.retire() else { return }
        if let rejection = state.rejection { pool.failWaiters(with: rejection) }
        pool.retire(self)
    }

    private func resubmitRefused() {
        // Each goes to the front of the queue, so the oldest goes last.
        if toResubmit.count > 1 { toResubmit.sort { $0.streamID < $1.streamID } }
        while let exchange = toResubmit.popLast() { resubmit(exchange, from: exchange.streamID) }
    }

    func resubmit(_ exchange: Exchange, from streamID: Int32?) {
        guard !exchange.isFinished else { return }
        retireIfDraining()
        if let error = state.countRetry(ofStream: streamID, retries: &exchange.retries) {
            return exchange.finish(.failure(error))
        }
        pool.resubmit(exchange, needsNewConnection: false)
    }

    // MARK: Timeouts

    /// Fails the streams that have been silent for too long, and sets the timer for the next check.
    func expireSilentStreams(at now: Uptime) {
        var next: Uptime = nextConnectionCheck
        for (id, open) in streams where !open.exchange.isFinished {
            if let check = nextIdleCheck(of: open, at: now) {
                next = min(next, check)
                continue
            }
            state.streamTimedOut(silentSince: open.exchange.idleClock.lastActivity)
            open.exchange.finish(open.state.isResponseComplete ? .success(()) : .failure(open.exchange.idleClock.error))
            cancelStream(id)
        }
        timer.schedule(at: next)
    }

    /// Nil if the stream has timed out.
    private func nextIdleCheck(of open: RequestStream, at now: Uptime) -> Uptime? {
        if let check = open.exchange.nextIdleCheck(at: now, unsent: unsentByteCount) { return check }
        guard let holdUp = lastHoldUp(of: open) else { return nil }
        open.exchange.idleClock.excuse(until: holdUp)
        return open.exchange.nextIdleCheck(at: now, unsent: unsentByteCount)
    }

    /// The last time at which a silent stream may have been waiting for other responses to be sent.
    private func lastHoldUp(of stream: RequestStream) -> Uptime? {
        let clock: IdleClock = stream.exchange.idleClock
        let cutoff: Uptime = clock.lastActivity.after(clock.limit.map { min($0 / 2, .seconds(1)) })
        let bytesAhead: Int = bytesRead - stream.bytesReadAtStart
        // Headers are not subject to flow control, so only what the windows allowed can have been ahead of them.
        guard stream.exchange.hasResponse || bytesAhead < totalWindow else { return nil }
        let bodies: [BodyProgress] = streams.values.map(\.progress) + (lastClosedBody.map { [$0] } ?? [])
        // If the server has answered a later request, this one is not simply waiting in order.
        guard !bodies.contains(where: { $0.started > cutoff && $0.lastData > cutoff }) else { return nil }
        let mayWaitEndlessly: Bool = bytesAhead < BodyProgress.longestEndlessQueue
        return bodies.compactMap { $0.lastHoldUp(ofStreamSilentSince: cutoff, mayWaitEndlessly: mayWaitEndlessly) }
            .max()
    }

}
