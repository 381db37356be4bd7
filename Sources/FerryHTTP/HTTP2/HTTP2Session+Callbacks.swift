internal import CNghttp2
import FerryCore
import FerrySockets

/// The table through which nghttp2 reaches a session's delegate.
func makeHTTP2Callbacks() -> OpaquePointer? {
    var callbacks: OpaquePointer?
    guard nghttp2_session_callbacks_new(&callbacks) == 0 else { return nil }
    nghttp2_session_callbacks_set_on_header_callback(callbacks) {
        _, frame, name, nameCount, value, valueCount, _, owner in
        let streamID: Int32 = frame?.pointee.hd.stream_id ?? 0
        nonisolated(unsafe) let name: UnsafeRawBufferPointer = .init(start: name, count: nameCount)
        nonisolated(unsafe) let value: UnsafeRawBufferPointer = .init(start: value, count: valueCount)
        return tell(owner) { $0.received(name: name, value: value, on: streamID) }
    }
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks) { session, _, streamID, bytes, count, owner in
        nghttp2_session_consume_connection(session, count)
        nonisolated(unsafe) let data: UnsafeRawBufferPointer = .init(start: bytes, count: count)
        return tell(owner) { $0.received(data: data, on: streamID) }
    }
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks) { _, frame, owner in
        guard let whole = frame else { return 0 }
        let frame: FrameSummary = FrameSummary(whole)
        let debugData: [UInt8] =
            frame.type == NGHTTP2_GOAWAY
            ? Array(
                UnsafeBufferPointer(
                    start: whole.pointee.goaway.opaque_data, count: whole.pointee.goaway.opaque_data_len))
            : []
        return tell(owner) { delegate in
            if frame.type == NGHTTP2_HEADERS { delegate.receivedEndOfFields(on: frame.streamID) }
            if frame.endsStream { delegate.receivedEndOfStream(frame.streamID) }
            if frame.type == NGHTTP2_SETTINGS { delegate.receivedSettings() }
            if frame.type == NGHTTP2_GOAWAY {
                delegate.receivedGoAway(
                    errorCode: frame.errorCode, lastStreamID: frame.lastStreamID, debugData: debugData)
            }
        }
    }
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks) { _, frame, owner in
        guard let frame = frame.map(FrameSummary.init) else { return 0 }
        return tell(owner) { delegate in
            if frame.type == NGHTTP2_HEADERS { delegate.sentHeaders(on: frame.streamID) }
            if frame.endsStream { delegate.sentEndOfStream(frame.streamID) }
            // These are nghttp2's own answers to a fault; ours say CANCEL or NO_ERROR.
            if frame.errorCode != NGHTTP2_NO_ERROR.rawValue, frame.errorCode != NGHTTP2_CANCEL.rawValue {
                delegate.foundFault(HTTP2Session.ErrorCode.name(frame.errorCode), on: frame.streamID)
            }
        }
    }
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks) { _, frame, code, owner in
        let streamID: Int32 = frame?.pointee.hd.stream_id ?? 0
        let reason: String = String(cString: nghttp2_strerror(code))
        return streamID == 0 ? 0 : tell(owner) { $0.foundFault(reason, on: streamID) }
    }
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks) { _, streamID, code, owner in
        tell(owner) { $0.streamDidClose(streamID, errorCode: code) }
    }
    return callbacks
}

func makeHTTP2DataProvider() -> nghttp2_data_provider {
    nghttp2_data_provider(source: nghttp2_data_source()) { _, streamID, bytes, count, flags, _, owner in
        nonisolated(unsafe) let buffer: UnsafeMutableRawBufferPointer = .init(start: bytes, count: count)
        nonisolated(unsafe) var provided: (count: Int, isLast: Bool)?
        _ = tell(owner) { provided = $0.provideData(for: streamID, into: buffer) }
        guard let provided else { return Int(NGHTTP2_ERR_DEFERRED.rawValue) }
        guard provided.isLast, let owner else { return provided.count }
        let session: HTTP2Session = Unmanaged<HTTP2Session>.fromOpaque(owner).takeUnretainedValue()
        let hasTrailers: Bool = LoopActor.assume { session.submitTrailers(on: streamID) }
        flags?.pointee |= NGHTTP2_DATA_FLAG_EOF.rawValue | (hasTrailers ? NGHTTP2_DATA_FLAG_NO_END_STREAM.rawValue : 0)
        return provided.count
    }
}

@inline(__always)
private func tell(_ owner: UnsafeMutableRawPointer?, _ body: @LoopActor (any HTTP2SessionDelegate) -> Void) -> Int32 {
    guard let owner else { return 0 }
    let session: HTTP2Session = Unmanaged<HTTP2Session>.fromOpaque(owner).takeUnretainedValue()
    LoopActor.assume { if let delegate = session.delegate { body(delegate) } }
    return 0
}

private struct FrameSummary: Sendable {
    let type: nghttp2_frame_type
    let streamID: Int32
    let endsStream: Bool
    /// Of GOAWAY and RST_STREAM.
    let errorCode: UInt32
    /// Of GOAWAY.
    let lastStreamID: Int32

    init(_ frame: UnsafePointer<nghttp2_frame>) {
        let header: nghttp2_frame_hd = frame.pointee.hd
        type = nghttp2_frame_type(UInt32(header.type))
        streamID = header.stream_id
        lastStreamID = type == NGHTTP2_GOAWAY ? frame.pointee.goaway.last_stream_id : 0
        endsStream =
            (type == NGHTTP2_HEADERS || type == NGHTTP2_DATA)
            && UInt32(header.flags) & NGHTTP2_FLAG_END_STREAM.rawValue != 0
        errorCode =
            type == NGHTTP2_GOAWAY
            ? frame.pointee.goaway.error_code : type == NGHTTP2_RST_STREAM ? frame.pointee.rst_stream.error_code : 0
    }
}
