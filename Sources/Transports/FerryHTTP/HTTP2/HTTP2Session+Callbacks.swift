internal import CFerryNghttp2
import FerrySockets

/// The table through which nghttp2 reaches a session's delegate.
func makeHTTP2Callbacks() -> OpaquePointer? {
    var callbacks: OpaquePointer?
    guard nghttp2_session_callbacks_new(&callbacks) == 0 else { return nil }
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, withoutIsolation(onFrameBegun))
    nghttp2_session_callbacks_set_on_header_callback(callbacks, withoutIsolation(onField))
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, withoutIsolation(onData))
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, withoutIsolation(onFrameReceived))
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, withoutIsolation(onFrameSent))
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, withoutIsolation(onFrameNotSent))
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, withoutIsolation(onInvalidFrame))
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, withoutIsolation(onStreamClosed))
    return callbacks
}

func makeHTTP2DataProvider() -> nghttp2_data_provider {
    nghttp2_data_provider(source: nghttp2_data_source(), read_callback: withoutIsolation(onDataWanted))
}

/// nghttp2 calls back only within our own calls, which are on the loop. `LoopActor.assume` would allocate each time.
private func withoutIsolation<Isolated, Plain>(_ callback: Isolated) -> Plain {
    unsafeBitCast(callback, to: Plain.self)
}

private typealias Owner = UnsafeMutableRawPointer?
private typealias Frame = UnsafePointer<nghttp2_frame>?
private typealias Bytes = UnsafePointer<UInt8>?

@LoopActor @inline(__always)
private func session(_ owner: Owner) -> HTTP2Session? {
    owner.map { Unmanaged<HTTP2Session>.fromOpaque($0).takeUnretainedValue() }
}

private let onFrameBegun: @LoopActor @convention(c) (OpaquePointer?, UnsafePointer<nghttp2_frame_hd>?, Owner) -> Int32 =
    {
        _, header, owner in
        guard let header = header?.pointee else { return 0 }
        let type = nghttp2_frame_type(UInt32(header.type))
        let isContinued: Bool =
            (type == NGHTTP2_HEADERS || type == NGHTTP2_CONTINUATION)
            && UInt32(header.flags) & NGHTTP2_FLAG_END_HEADERS.rawValue == 0
        session(owner)?.streamWithContinuedHeaders = isContinued ? header.stream_id : 0
        return 0
    }

private let onField: @LoopActor @convention(c) (OpaquePointer?, Frame, Bytes, Int, Bytes, Int, UInt8, Owner) -> Int32 =
    { _, frame, name, nameCount, value, valueCount, _, owner in
        session(owner)?.delegate?.received(
            name: .init(start: name, count: nameCount), value: .init(start: value, count: valueCount),
            on: frame?.pointee.hd.stream_id ?? 0)
        return 0
    }

private let onData: @LoopActor @convention(c) (OpaquePointer?, UInt8, Int32, Bytes, Int, Owner) -> Int32 = {
    handle, _, streamID, bytes, count, owner in
    nghttp2_session_consume_connection(handle, count)
    session(owner)?.delegate?.received(data: .init(start: bytes, count: count), on: streamID)
    return 0
}

private let onFrameReceived: @LoopActor @convention(c) (OpaquePointer?, Frame, Owner) -> Int32 = { _, whole, owner in
    guard let whole, let delegate = session(owner)?.delegate else { return 0 }
    let frame: FrameSummary = FrameSummary(whole)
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

private let onFrameSent: @LoopActor @convention(c) (OpaquePointer?, Frame, Owner) -> Int32 = { _, whole, owner in
    guard let whole, let delegate = session(owner)?.delegate else { return 0 }
    let frame: FrameSummary = FrameSummary(whole)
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
private let onFrameNotSent: @LoopActor @convention(c) (OpaquePointer?, Frame, Int32, Owner) -> Int32 = {
    _, frame, code, owner in
    guard let frame, code == NGHTTP2_ERR_FRAME_SIZE_ERROR.rawValue, FrameSummary(frame).type == NGHTTP2_HEADERS,
        frame.pointee.headers.cat != NGHTTP2_HCAT_REQUEST
    else { return 0 }
    session(owner)?.reset(frame.pointee.hd.stream_id, code: HTTP2Session.ErrorCode.internalError)
    return 0
}

private let onInvalidFrame: @LoopActor @convention(c) (OpaquePointer?, Frame, Int32, Owner) -> Int32 = {
    _, frame, code, owner in
    guard let streamID = frame?.pointee.hd.stream_id, streamID != 0 else { return 0 }
    session(owner)?.delegate?.foundFault(String(cString: nghttp2_strerror(code)), on: streamID)
    return 0
}

private let onStreamClosed: @LoopActor @convention(c) (OpaquePointer?, Int32, UInt32, Owner) -> Int32 = {
    _, streamID, code, owner in
    session(owner)?.delegate?.streamDidClose(streamID, errorCode: code)
    return 0
}

private typealias DataCallback =
    @LoopActor @convention(c) (OpaquePointer?, Int32, Owner, Int, UnsafeMutablePointer<UInt32>?, Owner, Owner) -> Int

private let onDataWanted: DataCallback = { _, streamID, bytes, count, flags, _, owner in
    guard let session = session(owner),
        let provided = session.delegate?.provideData(for: streamID, into: .init(start: bytes, count: count))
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
