import FerryCore
import FerryReachability
import FerrySockets
import FoundationEssentials
import Synchronization

/// One request and its response: the state that the caller's task shares with the connection that carries them.
///
/// It ends exactly once, through `finish`. The caller is resumed only at the end of the loop iteration, so a response
/// that is complete by then is returned as data and needs no body stream.
@LoopActor
final class Exchange: Interruptible, IterationEndAction {
    typealias Response = FerryResponse<FerryBody>

    /// The exchange that was submitted last, until its caller has been answered.
    private static var latestUnanswered: ObjectIdentifier?
    /// How many requests in a row began after the one before was answered. Polling pays only when they go one at a time.
    private static var serialCount: Int = 0
    private static let serialThreshold: Int = 8

    nonisolated let plan: RequestPlan

    /// Its place in the pool's queue, while it waits for a connection.
    var ticket: HostPool.Ticket?
    private(set) var connection: (any HTTPConnection)?
    /// The stream that carries it, on HTTP/2 or HTTP/3.
    var streamID: Int32 = 0

    private(set) var upload: Upload?
    @exclusivity(unchecked) var inbox = Inbox()
    /// While this is set, body bytes are spliced from the socket into it, and only on the reader's demand.
    var pipe: KernelPipe?
    private(set) var takesPipes: Bool = false
    var idleClock: IdleClock
    var log: ExchangeTimeline
    /// Whether any of this attempt has been handed to the socket.
    var isWritten: Bool = false
    /// How many times HTTP/2 connections have returned it for resending. A GOAWAY that accepted earlier requests does
    /// not count.
    var retries: Int = 0
    /// Whether it failed in a way that HTTP/1.1 would avoid, and is safe to resend.
    var needsHTTP1: Bool = false
    /// The network paths that were seen by the failed connection attempt.
    var failedDialSurvey: PathSurvey?
    private(set) var hasResponse: Bool = false
    private(set) var hasUsedBody: Bool = false
    /// Whether an earlier attempt may have reached the server.
    private(set) var hasBeenResent: Bool

    @exclusivity(unchecked) private var response: FerryResponse<Void>?
    private var bodyLength: Int64?
    private var outcome: Result<Void, any Error>?
    @exclusivity(unchecked) private var responseWaiter: UnsafeContinuation<Void, any Error>?
    /// Needs no lock: the loop sets it before resuming the caller, which then takes it.
    @exclusivity(unchecked) nonisolated(unsafe) private var delivery: Response?
    /// Publishes `delivery`. Resuming the caller does too, but in a way that the thread sanitizer cannot always see.
    private let isDelivered = Atomic<Bool>(false)
    private var chunkWaiter: UnsafeContinuation<ResponseBody.Chunk, any Error>?
    private var isCallerOnLoop: Bool = false
    private var callerPriority: TaskPriority = .medium
    /// Set while the caller's own thread is starting it.
    private var mayPoll: Bool = false
    private var polledSocket: SocketStream?
    private var isDeliveryScheduled: Bool = false
    private let record: PublishedExchange

    nonisolated init(plan: consuming RequestPlan, hasBeenResent: Bool = false) {
        self.hasBeenResent = hasBeenResent
        let timeline = ExchangeTimeline(started: .now)
        idleClock = IdleClock(limit: plan.request.timeouts.idle)
        self.plan = plan
        log = timeline
        record = PublishedExchange(timeline: timeline)
    }

    var isFinished: Bool { outcome != nil }

    /// Whether the reader is waiting and no data is buffered for it.
    var isReaderStarved: Bool { chunkWaiter != nil && inbox.count == 0 && pipe?.count ?? 0 == 0 }

    // MARK: The caller's side

    @inline(__always)
    nonisolated func run(in pool: ConnectionPool) async throws -> Response {
        try Task.checkCancellation()
        try plan.request.load?.watch(self)
        let isCallerOnLoop: Bool = EventLoop.shared.holdsLock
        let priority: TaskPriority = Task.currentPriority
        try await withTaskCancellationHandler {
            try await withUnsafeThrowingContinuation { (waiter: UnsafeContinuation<Void, any Error>) in
                EventLoop.shared.runOrEnqueue {
                    self.responseWaiter = waiter
                    self.isCallerOnLoop = isCallerOnLoop
                    self.callerPriority = priority
                    if self.isFinished { self.scheduleDelivery() } else { self.submit(to: pool) }
                }
            }
        } onCancel: {
            interrupt(with: CancellationError())
        }

        guard isDelivered.load(ordering: .acquiring), let response = delivery.take() else { throw CancellationError() }
        return response
    }

    private func submit(to pool: ConnectionPool) {
        Self.serialCount = Self.latestUnanswered == nil ? min(Self.serialCount + 1, Self.serialThreshold) : 0
        mayPoll = EventLoop.shared.isLockBorrowed && Self.serialCount == Self.serialThreshold
        Self.latestUnanswered = ObjectIdentifier(self)
        pool.submit(self)
        mayPoll = false
        polledSocket.take()?.busyPoll { responseWaiter == nil }
    }

    nonisolated func nextChunk(takingPipes: Bool) async throws -> ResponseBody.Chunk {
        try await withTaskCancellationHandler {
            try await withUnsafeThrowingContinuation { waiter in
                EventLoop.shared.runOrEnqueue {
                    self.chunkWaiter = waiter
                    self.takesPipes = takingPipes
                    if self.inbox.count == 0 { self.connection?.readerIsWaiting(self) }
                    self.scheduleDelivery()
                }
            }
        } onCancel: {
            interrupt(with: CancellationError())
        }
    }

    nonisolated func interrupt(with error: any Error) {
        EventLoop.shared.enqueue { self.abort(with: error) }
    }

    /// Aborts the exchange and discards any buffered data.
    /// - Parameter mayDrain: Whether a short remainder of the body may be read and discarded to keep the connection.
    func abort(with error: any Error, mayDrain: Bool = false) {
        guard !isFinished else { return }
        let carrier: (any HTTPConnection)? = connection
        inbox = Inbox()
        pipe = nil
        response = nil
        finish(.failure(error))
        ticket.take()?.withdraw()
        carrier?.exchangeWasAborted(self, mayDrain: mayDrain)
    }

    // MARK: The connection's side

    func attach(to connection: any HTTPConnection, isReused: Bool, at now: Uptime) {
        self.connection = connection
        log.assigned = now
        log.connection = connection.record
        log.isConnectionReused = isReused
        idleClock.noteActivity(at: now)
        if let body = plan.body { upload = Upload(body: body, for: self) }
        if mayPoll, polledSocket == nil, connection.isIdle, connection.pollableSocket?.pollPolicy.shouldPoll() == true {
            polledSocket = connection.pollableSocket
            polledSocket?.prepareForBusyPoll()
        }
    }

    /// Whether this attempt can be given up and the request sent again with no harm (RFC 9110 9.2.2).
    /// - Parameter wasIgnored: The server has said that it did not act on the request.
    func canBeResent(wasIgnored: Bool) -> Bool {
        guard !hasResponse, !isFinished else { return false }
        guard plan.body?.isReplayable != false || upload?.hasBegun != true else { return false }
        return wasIgnored || !isWritten || plan.request.method.isIdempotent
    }

    /// Leaves the connection, for another attempt or to fail.
    func detach(wasIgnored: Bool) {
        if isWritten, !wasIgnored { hasBeenResent = true }
        isWritten = false
        stopUpload()
        connection = nil
    }

    func stopUpload() {
        guard let upload = upload.take() else { return }
        hasUsedBody = hasUsedBody || upload.hasBegun
        upload.stop()
    }

    func noteActivity() { idleClock.noteActivity(at: .now) }

    /// Receives the final response's head. An upload continues after a 2xx, and stops after any other status.
    func receive(status: FerryStatus, headers: FerryHeaders, version: FerryHTTPVersion, length: Int64?) {
        guard !isFinished else { return }
        response = FerryResponse(status: status, headers: headers, version: version, to: plan.request, by: record)
        bodyLength = length
        hasResponse = true
        if let length, length >= 64 << 20, plan.request.isSavedToDisk { inbox.useLargeChunks() }
        log.responseStarted = idleClock.lastActivity
        if let start = log.assigned {
            connection?.pollableSocket?.pollPolicy.noteReply(
                afterNanoseconds: idleClock.lastActivity.nanoseconds - start.nanoseconds)
        }
        #if FERRY_HTTP3
            if plan.route.mayUpgradeToHTTP3, status.code != 421 {
                connection?.pool.owner.altSvc.note(
                    headers, in: version, from: plan.route.origin, at: idleClock.lastActivity)
            }
        #endif
        if status.isSuccess { upload?.begin() } else { stopUpload() }
        scheduleDelivery()
    }

    func receive(informational status: FerryStatus, headers: FerryHeaders, version: FerryHTTPVersion) {
        plan.informational?.yield(
            FerryResponse(status: status, headers: headers, version: version, to: plan.request, by: record))
    }

    func receive(upgraded socket: AsyncSocket) {
        response?.upgradedChannel = SocketChannel(socket: socket)
    }

    func receive(body bytes: UnsafeRawBufferPointer) {
        guard !isFinished else { return }
        inbox.append(bytes)
        scheduleDelivery()
    }

    func receive(trailers: FerryHeaders) {
        if !trailers.isEmpty { record.trailers = trailers }
    }

    /// Ends it. After a failure, the reader still gets the bytes that came before it.
    func finish(_ result: Result<Void, any Error>) {
        guard !isFinished else { return }
        let mayHaveArrived: Bool = isWritten || hasResponse || hasBeenResent
        outcome = result.mapError { error in
            if mayHaveArrived { plan.request.load?.noteReachedServer() }
            guard var failure = error as? FerryError else { return error }
            failure.exchange = record
            return failure.during(plan.request, mayHaveReachedServer: mayHaveArrived)
        }
        stopUpload()
        connection = nil
        log.ended = .now
        plan.request.load?.unwatch(self)
        scheduleDelivery()
    }

    /// When to check the idle timeout next; nil if it has expired.
    func nextIdleCheck(at now: Uptime, unsent: @autoclosure () -> Int) -> Uptime? {
        let isServerAwaited: Bool = (pipe == nil ? inbox.count == 0 : isReaderStarved) && upload?.isStarved != true
        return idleClock.nextCheck(
            at: now, isServerAwaited: isServerAwaited, unsent: plan.body == nil ? nil : unsent())
    }

    // MARK: Waking the caller

    func scheduleDelivery() {
        guard !isDeliveryScheduled else { return }
        isDeliveryScheduled = true
        EventLoop.shared.atIterationEnd(self)
    }

    func iterationDidEnd() {
        isDeliveryScheduled = false
        if responseWaiter != nil || isFinished { record.timeline = log }
        if responseWaiter != nil { deliverResponse() } else if chunkWaiter != nil { deliverChunk() }
    }

    private func deliverResponse() {
        if Self.latestUnanswered == ObjectIdentifier(self) { Self.latestUnanswered = nil }
        guard let head = response.take() else {
            if case .failure(let error) = outcome { responseWaiter.take()?.resume(throwing: error) }
            return
        }
        let body: FerryBody =
            if case .success = outcome, inbox.isOneChunk {
                .data(inbox.take() ?? Data())
            } else {
                FerryBody(provider: ResponseBody(exchange: self), length: bodyLength)
            }
        guard let waiter = responseWaiter.take() else { return }
        delivery = head.replacingBody(with: body)
        isDelivered.store(true, ordering: .releasing)
        if isCallerOnLoop { waiter.resume() } else { WakeUpBatch.shared.add((waiter, callerPriority)) }
    }

    private func deliverChunk() {
        if let pipe, pipe.count > 0 {
            chunkWaiter.take()?.resume(returning: ResponseBody.Chunk(piece: .piped(pipe), isLast: false))
        } else if let data = inbox.take() {
            let isLast: Bool = if case .success = outcome { inbox.count == 0 } else { false }
            let waiter: UnsafeContinuation<ResponseBody.Chunk, any Error>? = chunkWaiter.take()
            noteActivity()
            connection?.exchange(self, didHandOver: data.count)
            waiter?.resume(returning: ResponseBody.Chunk(piece: .data(data), isLast: isLast))
        } else if let outcome {
            chunkWaiter.take()?.resume(with: outcome.map { ResponseBody.Chunk(piece: nil, isLast: true) })
        }
    }
}
