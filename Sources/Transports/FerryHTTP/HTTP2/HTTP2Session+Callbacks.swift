internal import CFerryNghttp2
import FerrySockets

/// The table through which nghttp2 reaches a session's delegate.
func makeHTTP2Callbacks() -> OpaquePointer? {
    var callbacks: OpaquePointer?
    guard nghttp2_session_callbacks_new(&callbacks) == 0 else { return nil }
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks) { callIsolated(onFrameBegun, ($1, $2)) }
    nghttp2_session_callbacks_set_on_header_callback(callbacks) {
        callIsolated(onField, ($1, .init(start: $2, count: $3), .init(start: $4, count: $5), $7))
    }
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks) {
        callIsolated(onData, ($0, $2, .init(start: $3, count: $4), $5))
    }
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks) { callIsolated(onFrameReceived, ($1, $2)) }
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks) { callIsolated(onFrameSent, ($1, $2)) }
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks) { callIsolated(onFrameNotSent, ($1, $2, $3)) }
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks) {
        callIsolated(onInvalidFrame, ($1, $2, $3))
    }
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks) { callIsolated(onStreamClosed, ($1, $2, $3)) }
    return callbacks
}

func makeHTTP2DataProvider() -> nghttp2_data_provider {
    nghttp2_data_provider(source: nghttp2_data_source()) {
        callIsolated(onDataWanted, ($1, .init(start: $2, count: $3), $4, $6))
    }
}

/// nghttp2 calls back only within our own calls, which are on the loop. A callback that was itself isolated would have
/// the runtime check that for every field and frame.
@inline(__always)
private func callIsolated<Input, Output>(_ callback: @escaping @LoopActor (Input) -> Output, _ input: Input) -> Output {
    unsafeBitCast(callback, to: ((Input) -> Output).self)(input)
}

private typealias Owner = UnsafeMutableRawPointer?
private typealias Frame = UnsafePointer<nghttp2_frame>?

@LoopActor @inline(__always)
private func session(_ owner: Owner) -> HTTP2Session? {
    owner.map { Unmanaged<HTTP2Session>.fromOpaque($0).takeUnretainedValue() }
}

@LoopActor private func onFrameBegun(_ header: UnsafePointer<nghttp2_frame_hd>?, _ owner: Owner) -> Int32 {
    guard let header = header?.pointee else { return 0 }
    let type = nghttp2_frame_type(UInt32(header.type))
    let isContinued: Bool =
        (type == NGHTTP2_HEADERS || type == NGHTTP2_CONTINUATION)
        && UInt32(header.flags) & NGHTTP2_FLAG_END_HEADERS.rawValue == 0
    session(owner)?.streamWithContinuedHeaders = isContinued ? header.stream_id : 0
    return 0
}

@LoopActor private func onField(
    _ frame: Frame, _ name: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer, _ owner: Owner
) -> Int32 {
    session(owner)?.delegate?.received(
        name: name, value: value,
        on: frame?.pointee.hd.stream_id ?? 0)
    return 0
}

@LoopActor private func onData(
    _ handle: OpaquePointer?, _ streamID: Int32, _ bytes: UnsafeRawBufferPointer, _ owner: Owner
) -> Int32 {
    nghttp2_session_consume_connection(handle, bytes.count)
    session(owner)?.delegate?.received(data: bytes, on: streamID)
    return 0
}

@LoopActor private func onFrameReceived(_ whole: Frame, _ owner: Owner) -> Int32 {
    guard let whole, let delegate = session(owner)?.delegate else { return 0 }
    let frame = FrameSummary(whole)
    if frame.type == NGHTTP2_HEADERS { delegate.receivedEndOfFields(on: frame.streamID) }
    if frame.type == NGHTTP2_DATA, whole.pointee.hd.length >= BodyProgress.fullFrameSize {
        delegate.receivedFullDataFrame(on: frame.streamID)
    }
    if frame.endsStream { delegate.receivedEndOfStream(frame.streamID) }
    if frame.type == NGHTTP2_SETTINGS { delegate.receivedSettings() }
    if frame.type == NGHTTP2_GOAWAY {
        let notice: nghttp2_goaway = whole.pointee.goaway
        delegate.receivedGoAway(
            errorCode: frame.errorCode, lastStreamID: notice.last_stream_id,
            debugData: Array(UnsafeBufferPointer(start: notice.opaque_data, count: notice.opaque_data_len)))
    }
    return 0
}

@LoopActor private func onFrameSent(_ whole: Frame, _ owner: Owner) -> Int32 {
    guard let whole, let delegate = session(owner)?.delegate else { return 0 }
    let frame = FrameSummary(whole)
    if frame.type == NGHTTP2_HEADERS { delegate.sentHeaders(on: frame.streamID) }
    if frame.endsStream { delegate.sentEndOfStream(frame.streamID) }
    // nghttp2 reports a field over its limit as it does damaged HPACK data. It stops at the field's length, and such a
    // field never fits in one frame, so an error in a block that has more frames to come is taken for this.
    if frame.errorCode == HTTP2Session.ErrorCode.compressionError,
        let streamID = session(owner)?.streamWithContinuedHeaders, streamID != 0
    {
        delegate.foundOversizedField(on: streamID)
        return 0
    }
    // These are nghttp2's own answers to a fault; ours say CANCEL or NO_ERROR.
    if frame.errorCode != NGHTTP2_NO_ERROR.rawValue, frame.errorCode != NGHTTP2_CANCEL.rawValue {
        delegate.foundFault(HTTP2Session.ErrorCode.name(frame.errorCode), on: frame.streamID)
    }
    return 0
}

/// nghttp2 closes the stream of a request that is too large to send, but leaves that of a response or trailers open.
@LoopActor private func onFrameNotSent(_ frame: Frame, _ code: Int32, _ owner: Owner) -> Int32 {
    guard let frame, code == NGHTTP2_ERR_FRAME_SIZE_ERROR.rawValue, FrameSummary(frame).type == NGHTTP2_HEADERS,
        frame.pointee.headers.cat != NGHTTP2_HCAT_REQUEST
    else { return 0 }
    session(owner)?.reset(frame.pointee.hd.stream_id, code: HTTP2Session.ErrorCode.internalError)
    return 0
}

@LoopActor private func onInvalidFrame(_ frame: Frame, _ code: Int32, _ owner: Owner) -> Int32 {
    guard let streamID = frame?.pointee.hd.stream_id, streamID != 0 else { return 0 }
    session(owner)?.delegate?.foundFault(String(cString: nghttp2_strerror(code)), on: streamID)
    return 0
}

@LoopActor private func onStreamClosed(_ streamID: Int32, _ code: UInt32, _ owner: Owner) -> Int32 {
    session(owner)?.delegate?.streamDidClose(streamID, errorCode: code)
    return 0
}

@LoopActor private func onDataWanted(
    _ streamID: Int32, _ buffer: UnsafeMutableRawBufferPointer, _ flags: UnsafeMutablePointer<UInt32>?, _ owner: Owner
) -> Int {
    guard let session = session(owner),
        let provided = session.delegate?.provideData(for: streamID, into: buffer)
    else { return Int(NGHTTP2_ERR_DEFERRED.rawValue) }
    guard provided.isLast else { return provided.count }
    let hasTrailers: Bool = session.submitTrailers(on: streamID)
    flags?.pointee |= NGHTTP2_DATA_FLAG_EOF.rawValue | (hasTrailers ? NGHTTP2_DATA_FLAG_NO_END_STREAM.rawValue : 0)
    return provided.count
}

private struct FrameSummary {
    let type: nghttp2_frame_type
    let streamID: Int32
    let endsStream: Bool
    /// Of GOAWAY and RST_STREAM.
    let errorCode: UInt32

    init(_ frame: UnsafePointer<nghttp2_frame>) {
        let header: nghttp2_frame_hd = frame.pointee.hd
        type = nghttp2_frame_type(UInt32(header.type))
        streamID = header.stream_id
        endsStream =
            (type == NGHTTP2_HEADERS || type == NGHTTP2_DATA)
            && UInt32(header.flags) & NGHTTP2_FLAG_END_STREAM.rawValue != 0
        errorCode =
            type == NGHTTP2_GOAWAY
            ? frame.pointee.goaway.error_code : type == NGHTTP2_RST_STREAM ? frame.pointee.rst_stream.error_code : 0
    }
}
