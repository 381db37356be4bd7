import FerryCore
import FerrySockets

/// An HTTP/2 client connection. Whatever a turn of the loop produces goes out in one write at its end.
///
/// nghttp2 must not be re-entered, so what its callbacks find is noted, and the pool hears of it at the turn's end.
@LoopActor
final class HTTP2Connection: HTTPConnection, StreamObserver, TurnEndAction {
    private static let writeSize: Int = 128 << 10
    /// How often a request goes out again after a connection ended under it or turned it away.
    private static let retryLimit: Int = 16

    let record: ConnectionRecord
    private(set) var isClosed: Bool = false

    let session: HTTP2Session
    let headerLimit: Int
    let options: HTTP2Options
    /// Open streams, including those that we have reset until nghttp2 lets go of them.
    var streams: [Int32: HTTP2Stream] = [:]
    @exclusivity(unchecked) var lastUsedStream: (id: Int32, stream: HTTP2Stream)?
    var hasSettings: Bool = false
    /// Whether it takes no new requests.
    var isDraining: Bool = false
    /// Why the connection is about to end, where a GOAWAY in either direction has told.
    var goAwayCode: UInt32?
    /// The last stream that the server's GOAWAY says it took; 0 if none.
    var lastAcceptedStream: Int32 = 0
    var goAwayNotice: GoAwayNotice?
    /// Set if the server ended the connection before it took any request, and those that wait are to fail with it.
    var rejection: FerryError?
    var fault: FerryError?
    var toResubmit: [Exchange] = []
    var windowAllowance: Int = ReceiveWindow.connectionAllowance
    private(set) var lastRead = Uptime(nanoseconds: 0)
    private(set) var bytesRead: Int = 0
    /// The stream after it in the server's queue may not have had its first byte yet.
    var lastClosedBody: BodyProgress?

    private let stream: any ByteStream
    private let pool: HostPool
    private let authority: String
    private let timer: LoopTimer = LoopTimer()
    private var output: [UInt8] = []
    private var outputWritten: Int = 0
    private var canWrite: Bool = true
    private var isOffered: Bool = false
    private var isSettled: Bool = false
    private var isRetired: Bool = false
    private var isFlushScheduled: Bool = false
    private var hasServed: Bool = false
    private var idleDeadline: Uptime?
    private var health: HealthCheck
    private let expiry: Uptime

    init(_ dialled: Dialer.Dialled, pool: HostPool) throws(FerryError) {
        (stream, record, self.pool, authority) = (dialled.stream, dialled.record, pool, pool.route.origin.authority)
        (headerLimit, options) = (pool.owner.settings.maximumHeaderBytes, pool.owner.settings.http2)
        health = HealthCheck(
            idlePingInterval: options.pingInterval, connectTime: record.connected - record.resolved, now: .now)
        expiry = pool.owner.newExpiry()
        session = try HTTP2Session(
            streamWindow: ReceiveWindow.initialSize, maximumHeaderBytes: headerLimit,
            awaitsSettings: options.waitsForSettings)
    }

    func open(with exchange: Exchange?) {
        (stream.observer, session.delegate) = (self, self)
        timer.handler = { self.timerFired() }
        if let exchange { start(exchange) }
        streamIsReady()
    }

    func start(_ exchange: Exchange) {
        isOffered = false
        // As on HTTP/1.1: see that an idle connection is still good before a request that could not be sent twice.
        if idleDeadline != nil, !exchange.plan.isRepeatable {
            stream.socket.assumeReadable()
            read()
        }
        guard !isClosed, !isDraining,
            let id = session.submit(exchange.plan, defaultAuthority: authority, indexesPath: options.indexesPath)
        else {
            isDraining = true
            scheduleFlush()
            return resubmit(exchange, isCounted: true)
        }
        let now: Uptime = .now
        exchange.attach(to: self, isReused: hasServed, at: now)
        exchange.streamID = id
        streams[id] = HTTP2Stream(
            exchange: exchange, started: now, bytesReadAtStart: bytesRead, couldBeStale: hasSettings)
        (hasServed, idleDeadline) = (true, nil)
        health.noteRequest(at: now)
        let idleCheck: Uptime = exchange.idleClock.firstCheck(isUploading: exchange.upload != nil)
        timer.schedule(at: min(timer.deadline, idleCheck, nextConnectionCheck))
        scheduleFlush()
        offerIfThereIsRoom()
    }

    func streamIsReady() {
        read()
        scheduleFlush()
    }

    func uploadDidAdvance(_ exchange: Exchange) {
        session.resumeData(on: exchange.streamID)
        scheduleFlush()
    }

    func exchange(_ exchange: Exchange, didHandOver count: Int) {
        guard let open = streams[exchange.streamID] else { return }
        session.reopenWindow(on: exchange.streamID, unread: exchange.inbox.count, atLeast: open.window.size / 8)
        if open.window.didRead(count, allowance: &windowAllowance) {
            session.setWindow(open.window.size, on: exchange.streamID)
        }
        scheduleFlush()
    }

    func readerIsWaiting(_ exchange: Exchange) { streams[exchange.streamID]?.window.readerRanDry() }

    func exchangeWasAborted(_ exchange: Exchange, mayDrain: Bool) {
        session.reset(exchange.streamID)
        scheduleFlush()
    }

    func closeIfIdle() { if streams.isEmpty { close(because: nil) } }

    func drain() {
        isDraining = true
        scheduleFlush()
    }

    // MARK: Reading and writing

    private func read() {
        do throws(FerryError) {
            for _ in 0..<callsPerTurn {
                guard !isClosed, stream.mayBeReadable else { return }
                switch try stream.read(into: readBuffer) {
                case .wouldBlock: return
                case .end: throw FerryError(.connectionLost, "The server closed the connection")
                case .bytes(let count):
                    lastRead = .now
                    bytesRead += count
                    health.noteRead(at: lastRead)
                    timer.schedule(at: min(timer.deadline, nextConnectionCheck))
                    try session.receive(UnsafeRawBufferPointer(readBuffer).head(count))
                }
            }
            EventLoop.shared.enqueue { self.streamIsReady() }
        } catch {
            close(because: error)
        }
    }

    private func scheduleFlush() {
        guard !isFlushScheduled, !isClosed else { return }
        isFlushScheduled = true
        // A caller's turn ends with its one request. On a busy connection more are likely to follow at once.
        if EventLoop.shared.isTurnBorrowed, streams.count > 1 {
            EventLoop.shared.enqueue { EventLoop.shared.atTurnEnd(self) }
        } else {
            EventLoop.shared.atTurnEnd(self)
        }
    }

    func turnDidEnd() {
        isFlushScheduled = false
        guard !isClosed else { return }
        do { try write() } catch { return close(because: error) }
        if let fault { return close(because: fault) }
        // Streams that were given up are still here only if their resets cannot go out, and then nothing else could.
        if session.isOver || ((isDraining || !streams.isEmpty) && streams.values.allSatisfy(\.exchange.isFinished)) {
            return close(because: nil)
        }
        updatePool()
    }

    private func write() throws(FerryError) {
        for _ in 0..<callsPerTurn {
            if output.isEmpty, canWrite, !stream.hasBufferedOutput {
                var frames: [UInt8] = []
                swap(&frames, &output)
                try session.send(into: &frames, upTo: Self.writeSize)
                output = frames
            }
            guard !output.isEmpty else { return }
            switch output.withUnsafeBytes({ stream.attemptWrite($0.skipping(outputWritten)) }) {
            case .success(0):
                return
            case .success(let count):
                outputWritten += count
            case .failure:
                // Replies may have come before the end, and reading will tell either way.
                (canWrite, isDraining, outputWritten) = (false, true, output.count)
                EventLoop.shared.enqueue { self.streamIsReady() }
            }
            if outputWritten == output.count {
                output.removeAll(keepingCapacity: true)
                outputWritten = 0
            }
        }
        EventLoop.shared.enqueue { self.scheduleFlush() }
    }

    // MARK: The pool

    private func updatePool() {
        if isDraining { retire() }
        resubmitRefused()
        if streams.isEmpty, idleDeadline == nil, !isClosed {
            idleDeadline = Uptime.now.after(pool.owner.idleLifetime)
            timer.schedule(at: min(timer.deadline, idleDeadline ?? .never, nextConnectionCheck))
        }
        offerIfThereIsRoom()
        if hasSettings, !isSettled, !isRetired {
            isSettled = true
            pool.didSettle(self)
        }
    }

    private func offerIfThereIsRoom() {
        // Until the server has said how many streams it takes, one is all that is safe.
        guard !isOffered, !isDraining, !isClosed,
            streams.isEmpty || (hasSettings && streams.count < session.maximumStreams)
        else { return }
        isOffered = true
        pool.offer(self)
    }

    private func retire() {
        guard !isRetired else { return }
        (isRetired, isDraining) = (true, true)
        if let rejection { pool.failWaiters(with: rejection) }
        pool.retire(self)
    }

    private func resubmitRefused() {
        // Each goes to the front of the queue, so the oldest goes last.
        if toResubmit.count > 1 { toResubmit.sort { $0.streamID < $1.streamID } }
        while let exchange = toResubmit.popLast() {
            // A server that takes a few requests on each connection is working through the queue, however long.
            resubmit(exchange, isCounted: lastAcceptedStream == 0 || exchange.streamID <= lastAcceptedStream)
        }
    }

    private func resubmit(_ exchange: Exchange, isCounted: Bool) {
        guard !exchange.isFinished else { return }
        if isDraining { retire() }
        if isCounted { exchange.retries += 1 }
        guard exchange.retries <= Self.retryLimit, rejection == nil else {
            return exchange.finish(.failure(rejection ?? explained(.refused)))
        }
        pool.resubmit(exchange, needsNewConnection: false)
    }

    // MARK: Ending

    /// When the connection's health or age is next to be looked at.
    private var nextConnectionCheck: Uptime {
        min(health.deadline(isBusy: !streams.isEmpty), isDraining ? .never : expiry)
    }

    private var delivery: HealthCheck.Delivery {
        let socket: SocketStream = stream.socket
        return HealthCheck.Delivery(
            written: socket.writtenByteCount + output.count - outputWritten,
            acknowledged: socket.writtenByteCount - socket.unsentByteCount)
    }

    private func timerFired() {
        let now: Uptime = .now
        if let idleDeadline, idleDeadline <= now { return close(because: nil) }
        if expiry <= now { isDraining = true }
        switch health.check(at: now, isBusy: !streams.isEmpty, delivery: delivery) {
        case .ping: session.ping()
        case .drain: isDraining = true
        case .evacuate: evacuate()
        case .close: return close(because: FerryError(.idleTimedOut, "The server has not answered a PING for a minute"))
        case nil: break
        }
        var next: Uptime = min(idleDeadline ?? .never, nextConnectionCheck)
        for (id, open) in streams where !open.exchange.isFinished {
            if let check = nextIdleCheck(of: open, at: now) {
                next = min(next, check)
                continue
            }
            // Silence on every stream may be a dead path.
            if lastRead <= open.exchange.idleClock.lastActivity { isDraining = true }
            open.exchange.finish(open.isResponseComplete ? .success(()) : .failure(open.exchange.idleClock.error))
            session.reset(id)
        }
        timer.schedule(at: next)
        scheduleFlush()
    }

    /// Nil if the stream has timed out.
    private func nextIdleCheck(of open: HTTP2Stream, at now: Uptime) -> Uptime? {
        if let check = open.exchange.nextIdleCheck(at: now, socket: stream.socket) { return check }
        guard let holdUp = lastHoldUp(of: open) else { return nil }
        open.exchange.idleClock.excuse(until: holdUp)
        return open.exchange.nextIdleCheck(at: now, socket: stream.socket)
    }

    private func close(because error: FerryError?) {
        guard !isClosed else { return }
        if error == nil {
            session.sayGoodbye()
            try? write()
        }
        isClosed = true
        timer.cancel()
        // A reset drops what the kernel still holds of requests that were given up.
        if !streams.isEmpty, !output.isEmpty || stream.hasBufferedOutput { stream.socket.reset() }
        if !hasSettings, lastRead.nanoseconds > 0 {
            fault = .malformed("The reply is not HTTP/2; check the port and httpVersions")
        }
        if options.waitsForSettings, !hasSettings { rejection = fault ?? error }
        stream.close()
        session.destroy()
        let open: [HTTP2Stream] = streams.sorted { $0.key < $1.key }.map(\.value)
        (streams, lastUsedStream, output) = ([:], nil, [])
        for stream in open { end(stream, withConnection: fault ?? error) }
        retire()
        resubmitRefused()
    }
}

extension FerryError {
    static var refused: FerryError {
        FerryError(.requestRefused, "The server turned the request away without acting on it")
    }
}
