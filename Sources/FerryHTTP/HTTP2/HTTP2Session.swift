internal import CNghttp2
import FerryCore
import FerrySockets

/// What nghttp2 finds in the bytes that it is given, and what it asks for. No call back into the session may read or send.
@LoopActor
protocol HTTP2SessionDelegate: AnyObject {
    func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on streamID: Int32)
    func receivedEndOfFields(on streamID: Int32)
    func received(data: UnsafeRawBufferPointer, on streamID: Int32)
    func receivedEndOfStream(_ streamID: Int32)
    func receivedSettings()
    func receivedGoAway(errorCode: UInt32, lastStreamID: Int32)
    /// The peer broke the protocol: on one stream, or on stream 0 for the whole connection.
    func foundFault(_ reason: String, on streamID: Int32)
    func sentHeaders(on streamID: Int32)
    func sentEndOfStream(_ streamID: Int32)
    func streamDidClose(_ streamID: Int32, errorCode: UInt32)
    /// Fills `buffer` with the stream's body. Nil if there is none yet; `resumeData` tells when there is.
    func provideData(for streamID: Int32, into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)?
}

/// The client side of HTTP/2 framing, by nghttp2, with windows that open only when told.
@LoopActor
final class HTTP2Session {
    enum ErrorCode {
        static let none: UInt32 = NGHTTP2_NO_ERROR.rawValue
        static let refusedStream: UInt32 = NGHTTP2_REFUSED_STREAM.rawValue
        static let cancel: UInt32 = NGHTTP2_CANCEL.rawValue
        static let http1Required: UInt32 = NGHTTP2_HTTP_1_1_REQUIRED.rawValue

        static func name(_ code: UInt32) -> String { String(cString: nghttp2_http2_strerror(code)) }
    }

    /// Held strongly, until `destroy()`.
    var delegate: (any HTTP2SessionDelegate)?
    private var session: OpaquePointer?
    // Touched for every field, and never across a call that could come back here.
    @exclusivity(unchecked) private var fieldBytes: [UInt8] = []
    @exclusivity(unchecked) private var fields: [nghttp2_nv] = []

    init(streamWindow: Int, maximumHeaderBytes: Int) throws(FerryError) {
        var options: OpaquePointer?
        defer { nghttp2_option_del(options) }
        if nghttp2_option_new(&options) == 0, let callbacks = Self.callbacks {
            nghttp2_option_set_no_auto_window_update(options, 1)
            nghttp2_option_set_no_closed_streams(options, 1)
            nghttp2_option_set_max_send_header_block_length(options, 4 * HTTPLimits.requestHeadBytes)
            ferry_allow_padded_values(options)
            // Enough frames for the largest head that is allowed, even if they are far from full.
            ferry_allow_continuations(options, 8 + maximumHeaderBytes / 4096)
            nghttp2_session_client_new2(&session, callbacks, Unmanaged.passUnretained(self).toOpaque(), options)
        }
        guard session != nil else { throw FerryError(.systemLimitReached, "There is no memory for an HTTP/2 session") }
        let settings: [nghttp2_settings_entry] = [
            (NGHTTP2_SETTINGS_ENABLE_PUSH, 0), (NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, streamWindow),
            (NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, maximumHeaderBytes),
        ].map { nghttp2_settings_entry(settings_id: Int32($0.rawValue), value: UInt32(clamping: $1)) }
        nghttp2_submit_settings(session, 0, settings, settings.count)
        // The streams' windows bound memory. A tight one here would let one slow reader stall the others.
        nghttp2_session_set_local_window_size(session, 0, 0, 1 << 30)
    }

    private static let callbacks: OpaquePointer? = makeHTTP2Callbacks()

    /// Frees the session. No other method may be called afterwards.
    func destroy() {
        delegate = nil
        nghttp2_session_del(session.take())
    }

    var maximumStreams: Int {
        Int(nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS))
    }

    /// Whether nghttp2 has nothing more to read or write, as after a fatal error.
    var isOver: Bool { nghttp2_session_want_read(session) == 0 && nghttp2_session_want_write(session) == 0 }

    /// Adds a field to the next request. nghttp2 puts its name in lower case.
    func addField(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
        fieldBytes.append(contentsOf: name.assumingMemoryBound(to: UInt8.self))
        fieldBytes.append(contentsOf: value.assumingMemoryBound(to: UInt8.self))
        fields.append(nghttp2_nv(name: nil, value: nil, namelen: name.count, valuelen: value.count, flags: 0))
    }

    func addField(_ name: String, _ value: String) {
        name.withBytes { name in value.withBytes { addField(name: name, value: $0) } }
    }

    /// Queues a request of the fields added since the last. Nil if the connection has used up its stream identifiers.
    func submitRequest(hasBody: Bool) -> Int32? {
        var (bytes, list): ([UInt8], [nghttp2_nv]) = ([], [])
        swap(&bytes, &fieldBytes)
        swap(&list, &fields)
        let streamID: Int32 = bytes.withUnsafeMutableBufferPointer { buffer in
            var cursor: UnsafeMutablePointer<UInt8>? = buffer.baseAddress
            for index in list.indices {
                list[index].name = cursor
                list[index].value = cursor?.advanced(by: list[index].namelen)
                cursor = list[index].value?.advanced(by: list[index].valuelen)
            }
            guard hasBody else { return nghttp2_submit_request(session, nil, list, list.count, nil, nil) }
            var provider: nghttp2_data_provider = makeHTTP2DataProvider()
            return nghttp2_submit_request(session, nil, list, list.count, &provider, nil)
        }
        bytes.removeAll(keepingCapacity: true)
        list.removeAll(keepingCapacity: true)
        (fieldBytes, fields) = (bytes, list)
        return streamID > 0 ? streamID : nil
    }

    func resumeData(on streamID: Int32) { nghttp2_session_resume_data(session, streamID) }
    func reset(_ streamID: Int32) { nghttp2_submit_rst_stream(session, 0, streamID, ErrorCode.cancel) }
    func ping() { nghttp2_submit_ping(session, 0, nil) }
    func sayGoodbye() { nghttp2_session_terminate_session(session, ErrorCode.none) }

    /// Lets the peer send `count` more bytes on a stream.
    func consume(_ count: Int, on streamID: Int32) { nghttp2_session_consume_stream(session, streamID, count) }

    func setWindow(_ size: Int, on streamID: Int32) {
        nghttp2_session_set_local_window_size(session, 0, streamID, Int32(clamping: size))
    }

    func receive(_ bytes: UnsafeRawBufferPointer) throws(FerryError) {
        let result: Int = nghttp2_session_mem_recv(
            session, bytes.assumingMemoryBound(to: UInt8.self).baseAddress, bytes.count)
        guard result >= 0 else { throw Self.failure(result) }
    }

    /// Appends frames to `output` until it has `limit` bytes or there are no more.
    func send(into output: inout [UInt8], upTo limit: Int) throws(FerryError) {
        while output.count < limit {
            var frame: UnsafePointer<UInt8>?
            let count: Int = nghttp2_session_mem_send(session, &frame)
            guard count >= 0 else { throw Self.failure(count) }
            guard count > 0 else { return }
            output.append(contentsOf: UnsafeBufferPointer(start: frame, count: count))
        }
    }

    private static func failure(_ code: Int) -> FerryError {
        .malformed("HTTP/2 failed: \(String(cString: nghttp2_strerror(Int32(clamping: code))))")
    }
}
