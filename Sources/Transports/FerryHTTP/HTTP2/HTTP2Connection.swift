import FerryCore
import FerrySockets

/// An HTTP/2 client connection. All output from one loop iteration is sent in a single write at its end.
///
/// nghttp2 is not re-entrant, so its callbacks only record events, and the pool is notified at the end of the
/// iteration. This class does the I/O, and `MultiplexStateMachine` makes the decisions.
@LoopActor
final class HTTP2Connection: MultiplexedConnection, StreamObserver {
    private static let writeSize: Int = 128 << 10
    /// How far the socket is read ahead of the disk.
    private static let fileBacklogLimit: Int = 2 << 20
    /// A connection that is not read for longer may have been closed unnoticed, so it gets no new requests.
    private static let longestPause: Duration = .seconds(1)

    let record: ConnectionRecord

    let socket: SocketStream
    let session: HTTP2Session
    let headerLimit: Int
    let options: HTTP2Options
    /// Open streams, including those that we have reset until nghttp2 lets go of them.
    var streams: [Int32: RequestStream] = [:]
    @exclusivity(unchecked) var lastUsedStream: (id: Int32, stream: RequestStream)?
    // Exclusivity checks are off because this is accessed for every event, and never across a re-entrant call.
    @exclusivity(unchecked) var state: MultiplexStateMachine
    var toResubmit: [Exchange] = []
    var windowAllowance: Int = ReceiveWindow.connectionAllowance
    var fileWindows = FileWindows()
    private(set) var bytesRead: Int = 0
    var lastClosedBody: BodyProgress?

    private let stream: any ByteStream
    let pool: HostPool
    private let authority: String
    let timer = LoopTimer()
    private var output: [UInt8] = []
    private var outputWritten: Int = 0
    private var canWrite: Bool = true
    var isFlushScheduled: Bool = false
    private var isReadingPaused: Bool = false

    init(_ dialled: Dialer.Dialled, pool: HostPool) throws(FerryError) {
        stream = dialled.stream
        socket = stream.socket
        record = dialled.record
        self.pool = pool
        authority = pool.route.origin.authority
        headerLimit = pool.owner.settings.maximumHeaderBytes
        options = pool.owner.settings.http2
        let health = HealthCheck(
            idlePingInterval: options.pingInterval, connectTime: record.connected - record.resolved, now: .now)
        state = MultiplexStateMachine(
            health: health, expiry: pool.owner.newExpiry(), waitsForSettings: options.waitsForSettings)
        session = try HTTP2Session(
            streamWindow: ReceiveWindow.initialSize, maximumHeaderBytes: headerLimit,
            awaitsSettings: options.waitsForSettings)
    }

    var isClosed: Bool { state.isClosed }

    var isIdle: Bool { streams.isEmpty }
    var pollableSocket: SocketStream? { socket }
    var maximumStreams: Int { session.maximumStreams }
    var unsentByteCount: Int { socket.unsentByteCount }
    var totalWindow: Int { ReceiveWindow.connectionAllowance + (fileWindows.isUsed ? ReceiveWindow.fileAllowance : 0) }

    func cancelStream(_ id: Int32) { session.reset(id) }

    func open(with exchange: Exchange?) {
        stream.observer = self
        session.delegate = self
        timer.handler = { self.timerFired() }
        if let exchange { start(exchange) }
        streamIsReady()
    }

    func start(_ exchange: Exchange) {
        state.requestWasAssigned()
        if state.needsProbe(isRepeatable: exchange.plan.isRepeatable) {
            socket.assumeReadable()
            read()
        }
        guard state.acceptsRequests,
            let id = session.submit(exchange.plan, defaultAuthority: authority, indexesPath: options.indexesPath)
        else {
            state.drain()
            scheduleFlush()
            return resubmit(exchange, from: nil)
        }
        let now: Uptime = .now
        exchange.attach(to: self, isReused: state.isReused, at: now)
        exchange.streamID = id
        streams[id] = RequestStream(
            exchange: exchange, version: .http2, started: now, bytesReadAtStart: bytesRead,
            couldBeStale: state.hasSettings)
        streamDidOpen(for: exchange, at: now)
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
        session.reopenWindow(
            on: exchange.streamID, unread: exchange.inbox.count, atLeast: min(open.window.size / 8, 1 << 20))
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
        state.drain()
        scheduleFlush()
    }

    // MARK: Reading and writing

    private func read() {
        do throws(FerryError) {
            for _ in 0..<maximumCallsPerIteration {
                guard !isClosed, stream.mayBeReadable else { return }
                isReadingPaused = isAheadOfDisk
                if isReadingPaused { return timer.schedule(at: min(timer.deadline, nextConnectionCheck)) }
                switch try stream.read(into: readBuffer) {
                case .wouldBlock: return
                case .end: throw FerryError(.connectionLost, "The server closed the connection")
                case .bytes(let count):
                    bytesRead += count
                    state.didRead(at: .now)
                    timer.schedule(at: min(timer.deadline, nextConnectionCheck))
                    try session.receive(UnsafeRawBufferPointer(readBuffer).head(count))
                }
            }
            EventLoop.shared.enqueue { self.streamIsReady() }
        } catch {
            close(because: error)
        }
    }

    /// Whether every stream is a download to a file with data waiting for the disk. Their flow control windows are
    /// large, so back-pressure has to come from TCP.
    private var isAheadOfDisk: Bool {
        fileWindows.isUsed && !socket.isPeerDone
            && streams.values.allSatisfy { $0.exchange.plan.request.isSavedToDisk && $0.exchange.inbox.count > 0 }
            && streams.values.reduce(0) { $0 + $1.exchange.inbox.count } >= Self.fileBacklogLimit
    }

    func iterationDidEnd() {
        isFlushScheduled = false
        guard !isClosed else { return }
        if isReadingPaused, !isAheadOfDisk {
            isReadingPaused = false
            EventLoop.shared.enqueue { self.streamIsReady() }
        }
        do { try write() } catch { return close(because: error) }
        let action: MultiplexStateMachine.Action? = state.didFlush(
            isSessionOver: session.isOver, streamCount: streams.count,
            areAllFinished: streams.values.allSatisfy { $0.exchange.isFinished })
        if case .close(let error) = action { return close(because: error) }
        updatePool()
    }

    private func write() throws(FerryError) {
        for _ in 0..<maximumCallsPerIteration {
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
                // Responses may have arrived before the close. The next read will find either them or the error.
                canWrite = false
                outputWritten = output.count
                state.drain()
                EventLoop.shared.enqueue { self.streamIsReady() }
            }
            if outputWritten == output.count {
                output.removeAll(keepingCapacity: true)
                outputWritten = 0
            }
        }
        EventLoop.shared.enqueue { self.scheduleFlush() }
    }

    // MARK: Ending

    var nextConnectionCheck: Uptime {
        min(state.deadline(isBusy: !streams.isEmpty), isReadingPaused && state.acceptsRequests ? pauseDeadline : .never)
    }

    private var pauseDeadline: Uptime { state.lastRead.after(Self.longestPause) }

    private var delivery: HealthCheck.Delivery {
        HealthCheck.Delivery(
            written: socket.writtenByteCount + output.count - outputWritten,
            acknowledged: socket.writtenByteCount - socket.unsentByteCount)
    }

    private func timerFired() {
        let now: Uptime = .now
        if isReadingPaused, pauseDeadline <= now {
            state.drain()
            // The answer to a ping would not be read.
            state.didRead(at: now)
        }
        switch state.timerFired(at: now, isBusy: !streams.isEmpty, delivery: delivery) {
        case .ping: session.ping()
        case .evacuate: evacuate()
        case .close(let error): return close(because: error)
        case nil: break
        }
        expireSilentStreams(at: now)
        scheduleFlush()
    }

    private func close(because error: FerryError?) {
        guard !isClosed else { return }
        if error == nil {
            session.sayGoodbye()
            try? write()
        }
        state.close(because: error)
        timer.cancel()
        // A reset discards the parts of abandoned requests that are still in the kernel's send buffer.
        if !streams.isEmpty, !output.isEmpty || stream.hasBufferedOutput { socket.reset() }
        stream.close()
        session.destroy()
        lastUsedStream = nil
        output = []
        endAfterClose(Swift.exchange(&streams, with: [:]), because: error)
    }
}
