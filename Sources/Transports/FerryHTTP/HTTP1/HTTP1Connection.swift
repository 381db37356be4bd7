import FerryCore
import FerrySockets
import FoundationEssentials

/// An HTTP/1.1 client connection. It carries one exchange at a time, and reads during an upload to detect an early
/// response.
///
/// With pipelining, further requests are written immediately, and their responses are read in order. This class does
/// the I/O, and `HTTP1StateMachine` makes the decisions.
@LoopActor
final class HTTP1Connection: HTTPConnection, StreamObserver {
    /// The exchange under way, and the decoder of its response.
    private struct Flight {
        let exchange: Exchange
        var decoder: HTTP1Decoder
    }

    private static let directReadMinimum: Int64 = 32 << 10
    /// Below this, a pipe would cost more to make than it saves.
    private static let spliceMinimum: Int64 = 4 << 20

    let record: ConnectionRecord
    let socket: SocketStream
    private let stream: any ByteStream
    let pool: HostPool
    private let timer = LoopTimer()
    private var writer: HTTP1RequestWriter
    // Exclusivity checks are off because this is accessed for every event, and never across a re-entrant call.
    @exclusivity(unchecked) private var state: HTTP1StateMachine
    @exclusivity(unchecked) private var flight: Flight?
    /// Nil unless the connection may pipeline.
    private var pipelined: PipelinedRequests?
    /// A 101 that came before the request's body was out, and the bytes that came with it.
    private var earlyUpgrade: (head: HTTP1Head, leftover: Data)?
    private var isResumeScheduled: Bool = false
    private var canSplice: Bool

    init(_ dialled: Dialer.Dialled, pool: HostPool) {
        stream = dialled.stream
        socket = stream.socket
        record = dialled.record
        self.pool = pool
        canSplice = stream === socket
        state = HTTP1StateMachine(expiry: pool.owner.newExpiry())
        writer = HTTP1RequestWriter(authority: pool.route.origin.authority)
    }

    var isClosed: Bool { state.isClosed }

    var isIdle: Bool { flight == nil }

    func open(with exchange: Exchange?) {
        stream.observer = self
        timer.handler = { self.timerFired() }
        if let exchange { start(exchange) } else { becomeIdle() }
    }

    func start(_ exchange: Exchange) {
        if state.needsProbe(isRepeatable: exchange.plan.isRepeatable) {
            socket.assumeReadable()
            guard isQuiet() else {
                pool.resubmit(exchange, needsNewConnection: true)
                return close()
            }
        }
        exchange.attach(to: self, isReused: state.isReused, at: .now)
        state.start(asksToClose: exchange.plan.asksToClose)
        flight = makeFlight(for: exchange)
        timer.schedule(at: exchange.idleClock.firstCheck(isUploading: exchange.upload != nil))
        writer.begin(exchange.plan)
        write()
        // Defer the read. Reading here could finish this exchange and start the next, recursing without bound.
        if stream.mayBeReadable { resumeLater() }
    }

    private func makeFlight(for exchange: Exchange) -> Flight {
        let limit: Int = pool.owner.settings.maximumHeaderBytes
        return Flight(
            exchange: exchange,
            decoder: HTTP1Decoder(role: .response(to: exchange.plan.request.method), maximumHeaderBytes: limit))
    }

    func streamIsReady() {
        guard flight != nil else {
            if !isClosed, !isQuiet() { close() }
            return
        }
        read()
        write()
        if earlyUpgrade != nil, !state.isSendingRequest { finishEarlyUpgrade() }
        if pipelined != nil { writeAhead() }
        finishIfDone()
    }

    func uploadDidAdvance(_ exchange: Exchange) { streamIsReady() }
    func exchange(_ exchange: Exchange, didHandOver count: Int) { if stream.mayBeReadable { resumeLater() } }
    func readerIsWaiting(_ exchange: Exchange) { if exchange.pipe != nil { streamIsReady() } }

    func exchangeWasAborted(_ exchange: Exchange, mayDrain: Bool) {
        guard flight?.exchange === exchange else { return }
        let rest: Int64? = flight?.decoder.remainingLength
        guard let deadline = state.abort(mayDrain: mayDrain, remainingLength: rest, at: .now) else { return close() }
        timer.schedule(at: deadline)
        resumeLater()
    }

    func closeIfIdle() { if state.isIdle { close() } }
    var pollableSocket: SocketStream? { socket }

    func drain() { if state.isIdle { close() } else { state.disableKeepAlive() } }

    // MARK: Pipelining

    private var hasPipelinedRequests: Bool { pipelined?.isEmpty == false }

    /// How many requests are unanswered; nil if no other can be sent behind them.
    var pipelineLength: Int? {
        guard let pipelined, let exchange = flight?.exchange, !exchange.isFinished, exchange.plan.mayBePipelined,
            state.acceptsPipelinedRequest(at: .now)
        else { return nil }
        return pipelined.count + 1
    }

    func pipeline(_ exchange: Exchange) {
        exchange.attach(to: self, isReused: true, at: .now)
        exchange.isWritten = true
        exchange.log.requestSent = exchange.idleClock.lastActivity
        pipelined?.append(exchange)
        writer.begin(exchange.plan)
        // Defer the write, so that all requests from one loop iteration share it.
        resumeLater()
    }

    private func writeAhead() {
        guard state.mayWriteAhead else { return }
        do { try writer.writeHeads(to: stream) } catch { state.writeAheadFailed() }
    }

    private func promote(_ exchange: Exchange) {
        flight = makeFlight(for: exchange)
        exchange.noteActivity()
        timer.schedule(
            at: exchange.isFinished
                ? Uptime.now.after(HTTP1StateMachine.drainLimit.time)
                : exchange.idleClock.firstCheck(isUploading: false))
        resumeLater()
        pool.pipelineHasRoom()
    }

    private func decodeReadAhead(for exchange: Exchange) throws(FerryError) {
        guard let bytes = pipelined?.readAhead, !bytes.isEmpty, !state.isResponseComplete else { return }
        pipelined?.readAhead = Data()
        try decode(UnsafeRawBufferPointer(readBuffer).head(bytes.copyBytes(to: readBuffer)), for: exchange)
    }

    /// The remaining pipelined responses will never be read, so the connection closes after the current one.
    private func releasePipelinedRequests() {
        state.disableKeepAlive()
        pool.stopPipelining()
        pipelined?.resubmit(to: pool)
    }

    // MARK: Writing

    private func write() {
        guard state.isSendingRequest, let exchange = flight?.exchange else { return }
        do {
            switch try writer.write(exchange, to: stream) {
            case .done:
                state.requestWasSent()
                exchange.log.requestSent = exchange.idleClock.lastActivity
            case .pausing: resumeLater()
            case .waiting: break
            }
        } catch {
            // The server may have responded before closing. The next read will find either the response or the error.
            state.stopUpload()
            resumeLater()
        }
    }

    // MARK: Reading

    private func read() {
        guard let exchange = flight?.exchange else { return }
        do throws(FerryError) {
            try decodeReadAhead(for: exchange)
            for _ in 0..<maximumCallsPerIteration {
                guard stream.mayBeReadable, flight?.exchange === exchange, earlyUpgrade == nil,
                    exchange.inbox.count < exchange.inbox.chunkSize
                else { return }
                if state.isResponseComplete {
                    // Only the upload remains. If the server closes or sends more data, it no longer wants the upload.
                    if state.isSendingRequest, !isQuiet() { state.stopUpload() }
                    return
                }
                guard try readOnce(for: exchange) else { return }
            }
            resumeLater()
        } catch {
            fail(error)
        }
    }

    /// Returns false if nothing more can be read for now.
    private func readOnce(for exchange: Exchange) throws(FerryError) -> Bool {
        if exchange.takesPipes || exchange.pipe != nil, try splice(for: exchange) { return false }
        let plainBytes: Int64 = flight?.decoder.plainBodyAhead ?? 0
        let isDirect: Bool = plainBytes >= Self.directReadMinimum && !exchange.isFinished
        let buffer: UnsafeMutableRawBufferPointer =
            isDirect ? .init(rebasing: exchange.inbox.space().prefix(Int(clamping: plainBytes))) : readBuffer
        switch try stream.read(into: buffer) {
        case .wouldBlock:
            if isDirect { exchange.inbox.commit(0) }
            return false
        case .end(let isVouchedFor):
            try flight?.decoder.finish(isVouchedFor: isVouchedFor)
            state.inputEnded()
            return false
        case .bytes(let count):
            exchange.noteActivity()
            if isDirect {
                exchange.inbox.commit(count)
                exchange.scheduleDelivery()
                flight?.decoder.skipBody(count)
            }
            try decode(UnsafeRawBufferPointer(buffer).head(isDirect ? 0 : count), for: exchange)
            return true
        }
    }

    /// Splices a large body through a pipe, if its reader supports that. Returns false if it must be read normally.
    private func splice(for exchange: Exchange) throws(FerryError) -> Bool {
        guard canSplice, !exchange.isFinished, let rest = flight?.decoder.remainingLength else { return false }
        if exchange.pipe == nil, rest >= Self.spliceMinimum { exchange.pipe = KernelPipe() }
        guard let pipe = exchange.pipe else { return false }
        guard exchange.isReaderStarved else { return true }
        guard let count = socket.splice(into: pipe, upTo: Int(clamping: rest)) else {
            exchange.pipe = nil
            canSplice = false
            return false
        }
        guard count > 0 else { return true }
        exchange.noteActivity()
        exchange.scheduleDelivery()
        flight?.decoder.skipBody(count)
        try decode(UnsafeRawBufferPointer(start: nil, count: 0), for: exchange)
        return true
    }

    private func decode(_ bytes: UnsafeRawBufferPointer, for exchange: Exchange) throws(FerryError) {
        var input: UnsafeRawBufferPointer = bytes
        while let event = try flight?.decoder.next(from: &input) {
            switch event {
            case .head(let head):
                try receive(head, leftover: input, for: exchange)
                if earlyUpgrade != nil { return }
            case .body(let part):
                exchange.receive(body: part)
            case .end(let trailers):
                exchange.receive(trailers: trailers)
                if hasPipelinedRequests { pipelined?.readAhead = Data(input) }
                state.responseEnded(hasExcessBytes: !hasPipelinedRequests && !Self.isBlank(input))
            }
        }
    }

    private func receive(_ head: HTTP1Head, leftover: UnsafeRawBufferPointer, for exchange: Exchange)
        throws(FerryError)
    {
        if head.isInterim { exchange.receive(informational: head.status, headers: head.headers, version: head.version) }
        switch state.receive(
            head, asksForUpgrade: exchange.plan.asksForUpgrade, isRequestWritten: writer.isComplete,
            canBeResent: exchange.canBeResent(wasIgnored: false))
        {
        case .ignore:
            break
        case .sendBody:
            exchange.upload?.begin()
        case .deliver:
            let length: Int64? = if case .length(let length) = head.framing { length } else { nil }
            exchange.receive(status: head.status, headers: head.headers, version: head.version, length: length)
        case .upgrade:
            let socket = AsyncSocket(stream)
            socket.unread(Data(leftover))
            exchange.receive(status: head.status, headers: head.headers, version: head.version, length: 0)
            exchange.receive(upgraded: socket)
            exchange.finish(.success(()))
            leavePool()
        case .upgradeAfterRequest:
            earlyUpgrade = (head, Data(leftover))
            exchange.upload?.begin()
        case .rejectUpgrade:
            throw .malformed("The server switched protocols without being asked")
        case .resend:
            resend(exchange)
            close()
        }
    }

    private func finishEarlyUpgrade() {
        guard let (head, leftover) = earlyUpgrade.take(), let exchange = flight?.exchange else { return }
        guard writer.isComplete else {
            return fail(
                FerryError(.connectionLost, "The server switched protocols, but did not read the request's body"))
        }
        // The head has been accepted once, so this cannot throw.
        try? leftover.withUnsafeBytes { try receive(head, leftover: $0, for: exchange) }
    }

    /// Reads from a connection that should be silent. Returns false if it has closed or the server has sent data.
    private func isQuiet() -> Bool {
        for _ in 0..<maximumCallsPerIteration {
            switch try? stream.read(into: readBuffer) {
            case .wouldBlock: return true
            case .bytes(let count) where Self.isBlank(UnsafeRawBufferPointer(readBuffer).head(count)): continue
            default: return false
            }
        }
        return false
    }

    /// Sloppy servers put a line break after a body.
    private static func isBlank(_ bytes: UnsafeRawBufferPointer) -> Bool {
        bytes.allSatisfy { $0 == 0x0D || $0 == 0x0A }
    }

    private func resumeLater() {
        guard !isResumeScheduled else { return }
        isResumeScheduled = true
        EventLoop.shared.enqueue {
            self.isResumeScheduled = false
            self.streamIsReady()
        }
    }

    // MARK: Ending

    private func finishIfDone() {
        guard
            let next = state.finishIfDone(
                hasPipelinedRequests: hasPipelinedRequests, isRequestWritten: writer.isComplete)
        else { return }
        flight.take()?.exchange.finish(.success(()))
        switch next {
        case .close:
            close()
        case .startNext:
            if let exchange = pipelined?.popFirst() { promote(exchange) }
        case .becomeIdle:
            if state.mayEnablePipelining, pool.enlistForPipelining(self) {
                state.enablePipelining()
                pipelined = PipelinedRequests { self.releasePipelinedRequests() }
            }
            becomeIdle()
        }
    }

    private func becomeIdle() {
        guard let deadline = state.becomeIdle(at: .now, lifetime: pool.owner.idleLifetime),
            !stream.mayBeReadable || isQuiet()
        else { return close() }
        timer.schedule(at: deadline)
        pool.offer(self)
    }

    private func resend(_ exchange: Exchange) {
        exchange.detach(wasIgnored: false)
        pool.resubmit(exchange, needsNewConnection: true)
    }

    private func fail(_ error: FerryError) {
        defer { close() }
        guard let flight,
            let failure = state.fail(
                isConnectionLost: error.code == .connectionLost, hasResponseBegun: flight.decoder.hasBegun,
                hasPipelinedRequests: hasPipelinedRequests, canBeResent: flight.exchange.canBeResent(wasIgnored: false))
        else { return }
        if failure.stopsPipelining { pool.stopPipelining() }
        switch failure.outcome {
        case .resend:
            resend(flight.exchange)
        case .fail:
            flight.exchange.finish(.failure(error))
        case .truncate:
            let cut: FerryError = flight.decoder.truncation(because: "the connection was reset", cause: error.cause)
            flight.exchange.finish(.failure(cut))
        }
    }

    private func timerFired() {
        guard let exchange = flight?.exchange, !exchange.isFinished else { return close() }
        if let next = exchange.nextIdleCheck(at: .now, unsent: socket.unsentByteCount) {
            return timer.schedule(at: next)
        }
        switch state.timeOut() {
        case .fail: fail(exchange.idleClock.error)
        case .finish: finishIfDone()
        }
    }

    private func close() {
        guard let action = state.close() else { return }
        if action == .reset { socket.reset() }
        stream.close()
        leavePool()
    }

    private func leavePool() {
        flight = nil
        timer.cancel()
        pipelined.take()?.resubmit(to: pool)
        pool.retire(self)
    }
}
