import FerryCore
import FerrySockets
import FoundationEssentials

/// An HTTP/1.1 client connection: one exchange at a time, reading all the while, so that an early reply is heard.
///
/// With pipelining, further requests are written at once, and each becomes the exchange under way in its turn.
@LoopActor
final class HTTP1Connection: HTTPConnection, StreamObserver {
    /// What is known of the exchange under way.
    private struct Flight {
        let exchange: Exchange
        var decoder: HTTP1Decoder
        /// The server may have closed the connection while it sat idle.
        let couldBeStale: Bool
        var isRequestSent: Bool = false
        var isUploadStopped: Bool = false
        var isResponseComplete: Bool = false
        var wasPipelined: Bool = false
        var keepsAlive: Bool
    }

    /// The rest of an unwanted body is read, to keep the connection, only if it is this short and this prompt.
    private static let drainLimit: (bytes: Int64, time: Duration) = (64 << 10, .milliseconds(200))
    private static let directReadMinimum: Int64 = 32 << 10
    /// Below this, a pipe would cost more to make than it saves.
    private static let spliceMinimum: Int64 = 4 << 20

    let record: ConnectionRecord
    private(set) var isClosed: Bool = false

    private let stream: any ByteStream
    private let pool: HostPool
    private let expiry: Uptime
    private let timer: LoopTimer = LoopTimer()
    private var writer: HTTP1RequestWriter
    @exclusivity(unchecked) private var flight: Flight?
    /// Nil unless the connection may pipeline.
    private var followers: PipelinedRequests?
    private var isServerHTTP11: Bool = false
    private var hasIdled: Bool = false
    private var hasServed: Bool = false
    private var serverIdleLimit: Duration?
    private var isResumeScheduled: Bool = false
    private var canSplice: Bool

    init(_ dialled: Dialer.Dialled, pool: HostPool) {
        (stream, record, self.pool) = (dialled.stream, dialled.record, pool)
        canSplice = stream === stream.socket
        expiry = pool.owner.newExpiry()
        writer = HTTP1RequestWriter(authority: pool.route.origin.authority)
    }

    func open(with exchange: Exchange?) {
        stream.observer = self
        timer.handler = { self.timerFired() }
        if let exchange { start(exchange) } else { becomeIdle() }
    }

    func start(_ exchange: Exchange) {
        // A request that could not be sent twice is worth a system call to see that the connection is still good.
        if hasIdled, !exchange.plan.isRepeatable {
            stream.socket.assumeReadable()
            guard isQuiet() else {
                pool.resubmit(exchange, needsNewConnection: true)
                return close()
            }
        }
        exchange.attach(to: self, isReused: hasServed, at: .now)
        flight = makeFlight(for: exchange)
        timer.schedule(at: exchange.idleClock.firstCheck(isUploading: exchange.upload != nil))
        writer.begin(exchange.plan)
        write()
        // Not from here: reading could end the exchange and start the next, without bound.
        if stream.mayBeReadable { resumeLater() }
    }

    private func makeFlight(for exchange: Exchange) -> Flight {
        let limit: Int = pool.owner.settings.maximumHeaderBytes
        return Flight(
            exchange: exchange,
            decoder: HTTP1Decoder(role: .response(to: exchange.plan.request.method), maximumHeaderBytes: limit),
            couldBeStale: hasIdled, keepsAlive: !exchange.plan.asksToClose)
    }

    func streamIsReady() {
        guard flight != nil else {
            if !isClosed, !isQuiet() { close() }
            return
        }
        read()
        write()
        if followers != nil { writeAhead() }
        finishIfDone()
    }

    func uploadDidAdvance(_ exchange: Exchange) { streamIsReady() }
    func exchange(_ exchange: Exchange, didHandOver count: Int) { if stream.mayBeReadable { resumeLater() } }
    func readerIsWaiting(_ exchange: Exchange) { if exchange.pipe != nil { streamIsReady() } }

    func exchangeWasAborted(_ exchange: Exchange, mayDrain: Bool) {
        guard flight?.exchange === exchange else { return }
        guard mayDrain, let flight, flight.keepsAlive, flight.isRequestSent,
            let rest = flight.decoder.remainingLength, rest <= Self.drainLimit.bytes
        else { return close() }
        timer.schedule(at: Uptime.now.after(Self.drainLimit.time))
        resumeLater()
    }

    func closeIfIdle() { if flight == nil { close() } }
    func drain() { if flight == nil { close() } else { flight?.keepsAlive = false } }

    // MARK: Pipelining

    /// How many requests are unanswered; nil if no other can be sent behind them.
    var pipelineLength: Int? {
        guard let followers, !followers.isWritingOver, let flight, flight.isRequestSent, flight.keepsAlive,
            !flight.exchange.isFinished, flight.exchange.plan.mayBePipelined, Uptime.now < expiry
        else { return nil }
        return followers.count + 1
    }

    func pipeline(_ exchange: Exchange) {
        exchange.attach(to: self, isReused: true, at: .now)
        (exchange.isWritten, exchange.log.requestSent) = (true, exchange.idleClock.lastActivity)
        followers?.append(exchange)
        writer.begin(exchange.plan)
        // Later, so that the requests of one turn go in one write.
        resumeLater()
    }

    private func writeAhead() {
        guard flight?.isRequestSent == true, followers?.isWritingOver == false else { return }
        do { try writer.writeHeads(to: stream) } catch { followers?.isWritingOver = true }
    }

    private func promote(_ exchange: Exchange) {
        // The server was free to close after the last response, as after a pause.
        hasIdled = true
        flight = makeFlight(for: exchange)
        flight?.isRequestSent = true
        flight?.wasPipelined = true
        exchange.noteActivity()
        timer.schedule(
            at: exchange.isFinished
                ? Uptime.now.after(Self.drainLimit.time) : exchange.idleClock.firstCheck(isUploading: false))
        resumeLater()
        pool.pipelineHasRoom()
    }

    private func decodeReadAhead(for exchange: Exchange) throws(FerryError) {
        guard let bytes = followers?.readAhead, !bytes.isEmpty, flight?.isResponseComplete == false else { return }
        followers?.readAhead = Data()
        try decode(UnsafeRawBufferPointer(readBuffer).head(bytes.copyBytes(to: readBuffer)), for: exchange)
    }

    /// The responses that are still to come will never be read, so the connection ends with the present one.
    private func releaseFollowers() {
        flight?.keepsAlive = false
        pool.stopPipelining()
        followers?.disband(into: pool)
    }

    // MARK: Writing

    private func write() {
        guard let exchange = flight?.exchange, flight?.isRequestSent == false, flight?.isUploadStopped == false else {
            return
        }
        do {
            switch try writer.write(exchange, to: stream) {
            case .done:
                flight?.isRequestSent = true
                exchange.log.requestSent = exchange.idleClock.lastActivity
            case .pausing: resumeLater()
            case .waiting: break
            }
        } catch {
            // The server may have answered before it closed, and reading will tell either way.
            stopUpload()
            resumeLater()
        }
    }

    private func stopUpload() {
        guard flight?.isRequestSent == false else { return }
        flight?.isUploadStopped = true
        flight?.keepsAlive = false
    }

    // MARK: Reading

    private func read() {
        guard let exchange = flight?.exchange else { return }
        do throws(FerryError) {
            try decodeReadAhead(for: exchange)
            for _ in 0..<callsPerTurn {
                guard stream.mayBeReadable, flight?.exchange === exchange, exchange.inbox.count < ChunkBuffer.capacity
                else { return }
                if flight?.isResponseComplete == true {
                    // Only the upload is left, and a server that closes or says more has lost interest in it.
                    if flight?.isRequestSent == false, !isQuiet() { stopUpload() }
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
            flight?.isResponseComplete = true
            stopUpload()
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

    /// Serves a large body through a pipe, if its reader takes that. Returns false if it is to be read as any other.
    private func splice(for exchange: Exchange) throws(FerryError) -> Bool {
        guard canSplice, !exchange.isFinished, let rest = flight?.decoder.remainingLength else { return false }
        if exchange.pipe == nil, rest >= Self.spliceMinimum { exchange.pipe = KernelPipe() }
        guard let pipe = exchange.pipe else { return false }
        guard exchange.isReaderStarved else { return true }
        guard let count = stream.socket.splice(into: pipe, upTo: Int(clamping: rest)) else {
            (exchange.pipe, canSplice) = (nil, false)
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
            case .head(let head) where head.isInterim:
                if head.status.code == 100 { exchange.upload?.begin() }
            case .head(let head) where head.status.code == 101:
                return try switchProtocols(head, leftover: input, for: exchange)
            case .head(let head):
                receive(head, for: exchange)
            case .body(let part):
                exchange.receive(body: part)
            case .end(let trailers):
                exchange.receive(trailers: trailers)
                flight?.isResponseComplete = true
                if followers?.isEmpty == false {
                    followers?.readAhead = Data(input)
                } else if !Self.isBlank(input) {
                    flight?.keepsAlive = false
                }
            }
        }
    }

    private func receive(_ head: HTTP1Head, for exchange: Exchange) {
        // Some servers announce the end of an idle connection so, and it crossed with the request.
        if head.status.code == 408, !head.keepsAlive, resendIfStale(exchange) { return }
        if !head.keepsAlive { flight?.keepsAlive = false }
        if !head.status.isSuccess, !writer.isComplete { stopUpload() }
        (serverIdleLimit, isServerHTTP11) = (head.keepAliveTimeout, head.version == .http11)
        let length: Int64? = if case .length(let length) = head.framing { length } else { nil }
        exchange.receive(status: head.status, headers: head.headers, version: head.version, length: length)
    }

    private func switchProtocols(_ head: HTTP1Head, leftover: UnsafeRawBufferPointer, for exchange: Exchange)
        throws(FerryError)
    {
        guard exchange.plan.asksForUpgrade else {
            throw .malformed("The server switched protocols without being asked")
        }
        let socket: AsyncSocket = AsyncSocket(stream)
        socket.unread(Data(leftover))
        exchange.receive(status: head.status, headers: head.headers, version: head.version, length: 0)
        exchange.receive(upgraded: socket)
        exchange.finish(.success(()))
        leavePool()
    }

    /// Reads from a connection on which nothing is expected. Returns false if it has ended or the server has spoken.
    private func isQuiet() -> Bool {
        for _ in 0..<callsPerTurn {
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
        guard flight?.isResponseComplete == true, flight?.isRequestSent == true || flight?.isUploadStopped == true,
            let ended = flight.take()
        else { return }
        ended.exchange.finish(.success(()))
        hasServed = true
        guard ended.keepsAlive else { return close() }
        if let next = followers?.popFirst() { return promote(next) }
        // The server has answered a request before all of it was sent.
        if ended.wasPipelined, !writer.isComplete { return close() }
        if followers == nil, isServerHTTP11, pool.enlistForPipelining(self) {
            followers = PipelinedRequests { self.releaseFollowers() }
        }
        becomeIdle()
    }

    private func becomeIdle() {
        var lifetime: Duration = pool.owner.idleLifetime
        // Leave before the server does, as a request that crosses with its close may not be safe to repeat.
        if let limit = serverIdleLimit { lifetime = min(lifetime, limit - min(limit / 2, .seconds(1))) }
        let now: Uptime = .now
        guard lifetime > .zero, now < expiry, !stream.mayBeReadable || isQuiet() else { return close() }
        hasIdled = true
        timer.schedule(at: min(expiry, now.after(lifetime)))
        pool.offer(self)
    }

    /// Moves the exchange to a new connection if this one may have died while idle, and sending again is safe.
    private func resendIfStale(_ exchange: Exchange) -> Bool {
        guard flight?.couldBeStale == true, exchange.canBeResent(wasIgnored: false) else { return false }
        exchange.detach(wasIgnored: false)
        pool.resubmit(exchange, needsNewConnection: true)
        close()
        return true
    }

    private func fail(_ error: FerryError) {
        guard let flight else { return close() }
        let (exchange, isLost): (Exchange, Bool) = (flight.exchange, error.code == .connectionLost)
        if flight.wasPipelined || followers?.isEmpty == false { pool.stopPipelining() }
        // A server that mishandles a pipeline drops or garbles the requests behind the first.
        if flight.wasPipelined, resendIfStale(exchange) { return }
        if isLost, !flight.decoder.hasBegun, resendIfStale(exchange) { return }
        let isCut: Bool = isLost && exchange.hasResponse
        exchange.finish(
            .failure(isCut ? flight.decoder.truncation(because: "the connection was reset", cause: error.cause) : error)
        )
        close()
    }

    private func timerFired() {
        guard let exchange = flight?.exchange, !exchange.isFinished else { return close() }
        if let next = exchange.nextIdleCheck(at: .now, socket: stream.socket) { return timer.schedule(at: next) }
        guard flight?.isResponseComplete == true else { return fail(exchange.idleClock.error) }
        // The server has answered in full, and will not take the rest of the upload.
        stopUpload()
        finishIfDone()
    }

    private func close() {
        guard !isClosed else { return }
        // A reset drops what the kernel still holds of a request that was given up.
        if flight?.isRequestSent == false { stream.socket.reset() }
        stream.close()
        leavePool()
    }

    private func leavePool() {
        (isClosed, flight) = (true, nil)
        timer.cancel()
        followers.take()?.disband(into: pool)
        pool.retire(self)
    }
}
