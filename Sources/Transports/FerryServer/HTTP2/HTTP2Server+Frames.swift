import FerryHTTP

extension HTTP2Server: HTTP2SessionDelegate {
    package func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on streamID: Int32) {
        if streams[streamID] == nil { streams[streamID] = HTTP2ServerStream(id: streamID, on: self) }
        streams[streamID]?.request.receive(name: name, value: value)
    }

    package func receivedEndOfFields(on streamID: Int32) {
        guard let stream = streams[streamID], !stream.request.hasHead else { return }
        stream.request.hasHead = true
        start(stream)
    }

    package func received(data: UnsafeRawBufferPointer, on streamID: Int32) {
        streams[streamID]?.request.receive(data: data)
    }

    package func receivedEndOfStream(_ streamID: Int32) { streams[streamID]?.request.receiveEnd() }

    package func sentEndOfStream(_ streamID: Int32) {
        // The rest of the request is of no use now (RFC 9113 8.1).
        if streams[streamID]?.request.isComplete == false { session.reset(streamID, code: HTTP2Session.ErrorCode.none) }
    }

    package func streamDidClose(_ streamID: Int32, errorCode: UInt32) {
        guard let stream = streams.removeValue(forKey: streamID) else { return }
        let wasHeld: Bool = stream.isHeld
        stream.close()
        if wasHeld { noteQuiet() }
    }

    package func provideData(
        for streamID: Int32, into buffer: UnsafeMutableRawBufferPointer
    ) -> (count: Int, isLast: Bool)? {
        streams[streamID]?.provideData(into: buffer)
    }

    // nghttp2 answers these by itself.
    package func receivedSettings() {}
    package func receivedGoAway(errorCode: UInt32, lastStreamID: Int32, debugData: [UInt8]) {}
    package func foundFault(_ reason: String, on streamID: Int32) {}
    package func sentHeaders(on streamID: Int32) {}
}
