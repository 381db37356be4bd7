import FerryCore
import FoundationEssentials

extension HTTP2Connection: HTTP2SessionDelegate {
    func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on streamID: Int32) {
        do { try liveStream(streamID)?.receive(name: name, value: value, limit: headerLimit) } catch {
            fail(streamID, with: error)
        }
    }

    func receivedEndOfFields(on streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.exchange.idleClock.noteActivity(at: lastRead)
        do { try stream.receiveEndOfFields() } catch { fail(streamID, with: error) }
    }

    func received(data: UnsafeRawBufferPointer, on streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.exchange.idleClock.noteActivity(at: lastRead)
        stream.progress.lastData = lastRead
        stream.receive(data: data)
    }

    func receivedFullDataFrame(on streamID: Int32) { liveStream(streamID)?.progress.lastFullFrame = lastRead }

    func receivedEndOfStream(_ streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.isResponseComplete = true
        // After an early success the upload goes on, and the exchange ends when the stream closes.
        guard !stream.isRequestSent, stream.exchange.upload == nil else { return }
        stream.exchange.finish(.success(()))
        session.reset(streamID)
    }

    func receivedSettings() { hasSettings = true }

    /// nghttp2 goes on to close, as refused, the streams that the server says it never saw.
    func receivedGoAway(errorCode: UInt32, lastStreamID: Int32, debugData: [UInt8]) {
        (isDraining, goAwayCode, lastAcceptedStream) = (true, errorCode, lastStreamID)
        if !debugData.isEmpty { goAwayNotice = GoAwayNotice(debugData: debugData) }
        if options.waitsForSettings, lastStreamID == 0 { rejection = explained(.refused) }
    }

    func foundFault(_ reason: String, on streamID: Int32) {
        let error: FerryError = .malformed("The server broke the rules of HTTP/2 (\(reason))")
        if streamID == 0 { fault = error } else { liveStream(streamID)?.exchange.finish(.failure(error)) }
    }

    func sentHeaders(on streamID: Int32) {
        guard let exchange = liveStream(streamID)?.exchange else { return }
        exchange.isWritten = true
        exchange.upload?.headWasSent(expectsContinue: exchange.plan.expectsContinue)
    }

    func sentEndOfStream(_ streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.isRequestSent = true
        stream.exchange.log.requestSent = stream.exchange.idleClock.lastActivity
    }

    func provideData(for streamID: Int32, into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)? {
        guard let upload = liveStream(streamID)?.exchange.upload, !upload.pending.isEmpty || upload.isSourceDone else {
            return nil
        }
        let count: Int = min(buffer.count, upload.pending.count)
        upload.pending.withUnsafeBytes { buffer.copyMemory(from: $0.head(count)) }
        upload.consume(count)
        return (count, upload.pending.isEmpty && upload.isSourceDone)
    }

    func streamDidClose(_ streamID: Int32, errorCode: UInt32) {
        lastUsedStream = nil
        guard let stream = streams.removeValue(forKey: streamID) else { return }
        windowAllowance += stream.window.growth
        lastClosedBody = stream.progress
        let exchange: Exchange = stream.exchange
        guard !exchange.isFinished else { return }
        if stream.isResponseComplete { return exchange.finish(.success(())) }

        let isRefused: Bool = errorCode == HTTP2Session.ErrorCode.refusedStream
        // A GOAWAY speaks only for the streams that it refuses: the server may have acted on the others.
        let needsHTTP1: Bool = (isRefused ? goAwayCode : errorCode) == HTTP2Session.ErrorCode.http1Required
        guard !exchange.hasResponse, needsHTTP1 || isRefused else {
            let reason: String = "the server reset the stream (\(HTTP2Session.ErrorCode.name(errorCode)))"
            return exchange.finish(.failure(stream.failure(because: reason)))
        }
        // The server vouches that it did nothing with the request (RFC 9113 8.7).
        let canBeResent: Bool = exchange.canBeResent(wasIgnored: true)
        exchange.detach(wasIgnored: true)
        if canBeResent, !needsHTTP1 { return toResubmit.append(exchange) }
        let reason: String =
            needsHTTP1
            ? "The server wants HTTP/1.1 for this request"
            : "The server turned the request away without acting on it, and its one-shot body cannot be sent again"
        exchange.needsHTTP1 = needsHTTP1
        exchange.finish(.failure(FerryError(.requestRefused, reason)))
    }

    /// Settles a stream that was still open when the connection ended.
    func end(_ stream: HTTP2Stream, withConnection error: FerryError?) {
        let exchange: Exchange = stream.exchange
        if stream.isResponseComplete { return exchange.finish(.success(())) }
        if let error, error.code != .connectionLost { return exchange.finish(.failure(error)) }
        // Once only, and not if the server has been heard from since: then the connection was not stale.
        let isStale: Bool = stream.couldBeStale && lastRead < stream.started && !exchange.hasBeenResent
        if isStale || (!exchange.isWritten && hasSettings), exchange.canBeResent(wasIgnored: false) {
            exchange.detach(wasIgnored: false)
            return toResubmit.append(exchange)
        }
        let goAway: String? = goAwayCode.map { "the server ended the connection (\(HTTP2Session.ErrorCode.name($0)))" }
        let reason: String =
            goAway ?? (error?.cause == nil ? "the server closed the connection" : "the connection was reset")
        exchange.finish(.failure(explained(stream.failure(because: reason, cause: error?.cause))))
    }

    /// Moves the requests that are safe to send again off a connection that seems dead.
    ///
    /// The others stay until their idle timeout, since a server that has only stalled would still answer them.
    func evacuate() {
        for (id, stream) in streams {
            let exchange: Exchange = stream.exchange
            guard !exchange.hasBeenResent, exchange.canBeResent(wasIgnored: false) else { continue }
            streams[id] = nil
            session.reset(id)
            exchange.detach(wasIgnored: false)
            toResubmit.append(exchange)
        }
        lastUsedStream = nil
    }

    /// The last time at which a silent stream may have been waiting for other responses to be sent.
    func lastHoldUp(of stream: HTTP2Stream) -> Uptime? {
        let clock: IdleClock = stream.exchange.idleClock
        let cutoff: Uptime = clock.lastActivity.after(clock.limit.map { min($0 / 2, .seconds(1)) })
        let bytesAhead: Int = bytesRead - stream.bytesReadAtStart
        // Headers are not subject to flow control, so only what the windows allowed can have been ahead of them.
        guard stream.exchange.hasResponse || bytesAhead < ReceiveWindow.connectionAllowance else { return nil }
        let bodies: [BodyProgress] = streams.values.map(\.progress) + (lastClosedBody.map { [$0] } ?? [])
        // A server that has answered a later request has passed this one over.
        guard !bodies.contains(where: { $0.started > cutoff && $0.lastData > cutoff }) else { return nil }
        let mayWaitEndlessly: Bool = bytesAhead < BodyProgress.longestEndlessQueue
        return bodies.compactMap { $0.lastHoldUp(ofStreamSilentSince: cutoff, mayWaitEndlessly: mayWaitEndlessly) }
            .max()
    }

    /// The error, with whatever the server's GOAWAY said.
    func explained(_ error: FerryError) -> FerryError {
        var error: FerryError = error
        error.attachments[GoAwayNotice.self] = goAwayNotice
        return error
    }

    /// The stream, unless its exchange has ended. Frames come in runs for one stream, so the last is remembered.
    private func liveStream(_ id: Int32) -> HTTP2Stream? {
        if lastUsedStream?.id != id { lastUsedStream = streams[id].map { (id, $0) } }
        return lastUsedStream?.stream.exchange.isFinished == false ? lastUsedStream?.stream : nil
    }

    private func fail(_ streamID: Int32, with error: FerryError) {
        liveStream(streamID)?.exchange.finish(.failure(error))
        session.reset(streamID)
    }
}
