import FerryCore
import FoundationEssentials

extension HTTP2Connection: HTTP2SessionDelegate {
    func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on streamID: Int32) {
        do { try liveStream(streamID)?.parser.add(name: name, value: value, limit: headerLimit) } catch {
            fail(streamID, with: error)
        }
    }

    func receivedEndOfFields(on streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.exchange.idleClock.noteActivity(at: state.lastRead)
        do { try stream.receiveEndOfFields() } catch { fail(streamID, with: error) }
    }

    func received(data: UnsafeRawBufferPointer, on streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.exchange.idleClock.noteActivity(at: state.lastRead)
        stream.progress.lastData = state.lastRead
        if stream.parser.forbidsBody, stream.state == .halfClosedLocal {
            // The response ended with its head, as it would in HTTP/1.1, so the body is not waited for.
            stream.exchange.finish(.success(()))
            return session.reset(streamID)
        }
        do { try stream.receive(data: data) } catch { fail(streamID, with: error) }
    }

    func receivedFullDataFrame(on streamID: Int32) { liveStream(streamID)?.progress.lastFullFrame = state.lastRead }

    func receivedEndOfStream(_ streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        do { try stream.parser.finish() } catch { return fail(streamID, with: error) }
        guard stream.state.responseEnded(isUploading: stream.exchange.upload != nil) else { return }
        stream.exchange.finish(.success(()))
        session.reset(streamID)
    }

    func receivedSettings() { state.receivedSettings() }

    /// nghttp2 goes on to close, as refused, the streams that the server says it never saw.
    func receivedGoAway(errorCode: UInt32, lastStreamID: Int32, debugData: [UInt8]) {
        state.receivedGoAway(.init(errorCode: errorCode, lastStreamID: lastStreamID), debugData: debugData)
    }

    func foundFault(_ reason: String, on streamID: Int32) {
        let error: FerryError = .malformed(reason, in: .http2)
        guard streamID != 0 else { return state.found(.protocolError(error)) }
        liveStream(streamID)?.exchange.finish(.failure(error))
    }

    func foundOversizedField(on streamID: Int32) {
        state.found(.oversizedField(streamID: streamID, isAwaited: liveStream(streamID) != nil))
    }

    func sentHeaders(on streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        let exchange: Exchange = stream.exchange
        if !exchange.isWritten, exchange.plan.request.isSavedToDisk {
            fileWindows.open(stream)
            session.setWindow(stream.window.size, on: streamID)
        }
        exchange.isWritten = true
        exchange.upload?.headWasSent(expectsContinue: exchange.plan.expectsContinue)
    }

    func sentEndOfStream(_ streamID: Int32) {
        guard let stream = liveStream(streamID) else { return }
        stream.state.requestEnded()
        stream.exchange.log.requestSent = stream.exchange.idleClock.lastActivity
    }

    func provideData(for streamID: Int32, into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)? {
        guard let upload = liveStream(streamID)?.exchange.upload, !upload.pending.isEmpty || upload.isSourceDone else {
            return nil
        }
        let count: Int = min(buffer.count, upload.pending.count)
        upload.pending.withUnsafeBytes { buffer.copyMemory(from: $0.head(count)) }
        upload.consume(count)
        let isLast: Bool = upload.pending.isEmpty && upload.isSourceDone
        if isLast { session.addFields(upload.trailers) }
        return (count, isLast)
    }

    func streamDidClose(_ streamID: Int32, errorCode: UInt32) {
        lastUsedStream = nil
        guard let stream = streams.removeValue(forKey: streamID) else { return }
        windowAllowance += stream.window.growth
        fileWindows.close(stream)
        lastClosedBody = stream.progress
        guard !stream.exchange.isFinished else { return }
        // Some servers end a response with a reset that reports no error. Only a stated length shows that it is whole.
        if errorCode == HTTP2Session.ErrorCode.none, stream.parser.hasWholeBody { return end(stream, with: .succeed) }
        end(stream, with: state.streamDidClose(stream.state, errorCode: errorCode, attempt: stream.attempt))
    }

    /// Resends the requests that are safe to resend, because this connection seems dead.
    func evacuate() {
        for (id, stream) in streams where state.shouldEvacuate(stream.attempt) {
            streams[id] = nil
            fileWindows.close(stream)
            session.reset(id)
            end(stream, with: .resend(wasIgnored: false))
        }
        lastUsedStream = nil
    }

    /// The stream, unless its exchange has ended. Frames come in runs for one stream, so the last is remembered.
    private func liveStream(_ id: Int32) -> RequestStream? {
        if lastUsedStream?.id != id { lastUsedStream = streams[id].map { (id, $0) } }
        return lastUsedStream?.stream.exchange.isFinished == false ? lastUsedStream?.stream : nil
    }

    private func fail(_ streamID: Int32, with error: FerryError) {
        liveStream(streamID)?.exchange.finish(.failure(error))
        let isMalformed: Bool = error.code == .malformedMessage
        session.reset(
            streamID, code: isMalformed ? HTTP2Session.ErrorCode.protocolError : HTTP2Session.ErrorCode.cancel)
    }
}
