internal import CFerryNghttp2
import FerryCore
import FerrySockets

/// What nghttp2 finds in the bytes that it is given, and what it asks for. No call back into the session may read or send.
@LoopActor
package protocol HTTP2SessionDelegate: AnyObject {
    func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on streamID: Int32)
    func receivedEndOfFields(on streamID: Int32)
    func received(data: UnsafeRawBufferPointer, on streamID: Int32)
    func receivedFullDataFrame(on streamID: Int32)
    func receivedEndOfStream(_ streamID: Int32)
    func receivedSettings()
    func receivedGoAway(errorCode: UInt32, lastStreamID: Int32, debugData: [UInt8])
    /// The peer broke the protocol: on one stream, or on stream 0 for the whole connection.
    func foundFault(_ reason: String, on streamID: Int32)
    /// A field on this stream is over `HTTPLimits.http2FieldBytes`, and nghttp2 has ended the connection for it.
    func foundOversizedField(on streamID: Int32)
    func sentHeaders(on streamID: Int32)
    func sentEndOfStream(_ streamID: Int32)
    func streamDidClose(_ streamID: Int32, errorCode: UInt32)
    /// Fills `buffer` with the stream's body. Nil if there is none yet; `resumeData` tells when there is.
    ///
    /// Fields that are added to the session with the last bytes go out as trailers.
    func provideData(for streamID: Int32, into buffer: UnsafeMutableRawBufferPointer) -> (count: Int, isLast: Bool)?
}

extension HTTP2SessionDelegate {
    /// Only a client has a use for it.
    package func receivedFullDataFrame(on streamID: Int32) {}

    /// Only a client can recover from it.
    package func foundOversizedField(on streamID: Int32) {}
}

/// HTTP/2 framing, by nghttp2, with windows that open only when told.
@LoopActor
package final class HTTP2Session {
    package enum ErrorCode {
        package static let none: UInt32 = NGHTTP2_NO_ERROR.rawValue
        static let protocolError: UInt32 = NGHTTP2_PROTOCOL_ERROR.rawValue
        package static let refusedStream: UInt32 = NGHTTP2_REFUSED_STREAM.rawValue
        package static let internalError: UInt32 = NGHTTP2_INTERNAL_ERROR.rawValue
        package static let cancel: UInt32 = NGHTTP2_CANCEL.rawValue
        package static let compressionError: UInt32 = NGHTTP2_COMPRESSION_ERROR.rawValue
        package static let http1Required: UInt32 = NGHTTP2_HTTP_1_1_REQUIRED.rawValue

        static func name(_ code: UInt32) -> String { String(cString: nghttp2_http2_strerror(code)) }
    }

    /// Held strongly, until `destroy()`.
    @exclusivity(unchecked) package var delegate: (any HTTP2SessionDelegate)?
    /// The stream whose header block goes on beyond the frame that is being read; otherwise 0.
    @exclusivity(unchecked) var streamWithContinuedHeaders: Int32 = 0
    private var session: OpaquePointer?
    // Touched for every field, and never across a call that could come back here.
    @exclusivity(unchecked) private var fieldBytes: [UInt8] = []
    @exclusivity(unchecked) private var fields: [nghttp2_nv] = []

    /// - Parameter awaitsSettings: Holds requests back until the server's SETTINGS have come.
    init(streamWindow: Int, maximumHeaderBytes: Int, awaitsSettings: Bool) throws(FerryError) {
        try open(maximumHeaderBytes: maximumHeaderBytes) { options, owner in
            if awaitsSettings { nghttp2_option_set_peer_max_concurrent_streams(options, 0) }
            // `StreamResponseParser` checks responses instead. A server keeps nghttp2's strict check of requests.
            nghttp2_option_set_no_http_messaging(options, 1)
            // nghttp2 1.67 and 1.68 count each frame that was in flight when we reset its stream as a glitch, and end
            // the connection after 1,000. One cancelled download can have a window of megabytes in small frames.
            ferry_allow_glitches(options, .max, .max)
            nghttp2_session_client_new2(&session, Self.callbacks, owner, options)
        }
        submit(settings: [
            (NGHTTP2_SETTINGS_ENABLE_PUSH, 0), (NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, streamWindow),
            (NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, maximumHeaderBytes),
        ])
        openConnectionWindow()
    }

    /// The server's side.
    package init(servingStreams count: Int, maximumHeaderBytes: Int) throws(FerryError) {
        try open(maximumHeaderBytes: maximumHeaderBytes) { options, owner in
            // The frames in flight of an upload that was answered early count as glitches too. This allows a whole
            // window of one-byte frames each second, and still stops a client that floods the server.
            ferry_allow_glitches(options, 1 << 17, 1 << 16)
            nghttp2_session_server_new2(&session, Self.callbacks, owner, options)
        }
        submit(settings: [
            (NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, count),
            (NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, maximumHeaderBytes),
        ])
        openConnectionWindow()
    }

    private func open(
        maximumHeaderBytes: Int, make: (_ options: OpaquePointer?, _ owner: UnsafeMutableRawPointer) -> Void
    ) throws(FerryError) {
        var options: OpaquePointer?
        defer { nghttp2_option_del(options) }
        if nghttp2_option_new(&options) == 0, Self.callbacks != nil {
            nghttp2_option_set_no_auto_window_update(options, 1)
            nghttp2_option_set_no_closed_streams(options, 1)
            nghttp2_option_set_max_send_header_block_length(options, 4 * HTTPLimits.requestHeadBytes)
            ferry_allow_padded_values(options)
            // Enough frames for the largest head that is allowed, even if they are far from full.
            ferry_allow_continuations(options, 8 + maximumHeaderBytes / 4096)
            make(options, Unmanaged.passUnretained(self).toOpaque())
        }
        guard session != nil else { throw FerryError(.systemLimitReached, "Out of memory for an HTTP/2 session") }
    }

    private func submit(settings: [(nghttp2_settings_id, Int)]) {
        let entries: [nghttp2_settings_entry] = settings.map {
            nghttp2_settings_entry(settings_id: Int32($0.rawValue), value: UInt32(clamping: $1))
        }
        nghttp2_submit_settings(session, 0, entries, entries.count)
    }

    /// The streams' windows bound memory. A tight one here would let one slow reader stall the others.
    private func openConnectionWindow() { nghttp2_session_set_local_window_size(session, 0, 0, 1 << 30) }

    private static let callbacks: OpaquePointer? = makeHTTP2Callbacks()

    /// Frees the session. No other method may be called afterwards.
    package func destroy() {
        delegate = nil
        nghttp2_session_del(session.take())
    }

    var maximumStreams: Int {
        Int(nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS))
    }

    /// Whether nghttp2 has nothing more to read or write, as after a fatal error.
    package var isOver: Bool { nghttp2_session_want_read(session) == 0 && nghttp2_session_want_write(session) == 0 }

    /// Adds a field to the next request, response or trailers. nghttp2 puts its name in lower case.
    ///
    /// - Parameter isIndexed: Whether HPACK may keep it in its table. nghttp2 never keeps `authorization` there.
    private func addField(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, isIndexed: Bool = true) {
        fieldBytes.append(count: name.count + value.count) { cursor in
            cursor.put(name)
            cursor.put(value)
        }
        let flags: UInt8 = isIndexed ? 0 : UInt8(NGHTTP2_NV_FLAG_NO_INDEX.rawValue)
        fields.append(nghttp2_nv(name: nil, value: nil, namelen: name.count, valuelen: value.count, flags: flags))
    }

    package func addField(_ name: String, _ value: String, isIndexed: Bool = true) {
        name.withBytes { name in value.withBytes { addField(name: name, value: $0, isIndexed: isIndexed) } }
    }

    package func addFields(_ headers: FerryHeaders) {
        headers.forEachMultiplexableField { addField(name: $0, value: $1) }
    }

    /// Queues a request of the fields added since the last. Nil if the connection has used up its stream identifiers.
    func submitRequest(hasBody: Bool) -> Int32? {
        let streamID: Int32 = takeFields { list in
            guard hasBody else { return nghttp2_submit_request(session, nil, list, list.count, nil, nil) }
            var provider: nghttp2_data_provider = makeHTTP2DataProvider()
            return nghttp2_submit_request(session, nil, list, list.count, &provider, nil)
        }
        return streamID > 0 ? streamID : nil
    }

    package func submitResponse(on streamID: Int32, hasBody: Bool) {
        _ = takeFields { list in
            guard hasBody else { return nghttp2_submit_response(session, streamID, list, list.count, nil) }
            var provider: nghttp2_data_provider = makeHTTP2DataProvider()
            return nghttp2_submit_response(session, streamID, list, list.count, &provider)
        }
    }

    /// Queues a response that another will follow, such as `100 Continue`.
    package func submitInterimResponse(on streamID: Int32) {
        _ = takeFields { nghttp2_submit_headers(session, 0, streamID, nil, $0, $0.count, nil) }
    }

    /// Returns false if no field has been added.
    func submitTrailers(on streamID: Int32) -> Bool {
        !fields.isEmpty && takeFields { nghttp2_submit_trailer(session, streamID, $0, $0.count) } == 0
    }

    @inline(__always)
    private func takeFields(_ submit: ([nghttp2_nv]) -> Int32) -> Int32 {
        var (bytes, list): ([UInt8], [nghttp2_nv]) = ([], [])
        swap(&bytes, &fieldBytes)
        swap(&list, &fields)
        let result: Int32 = bytes.withUnsafeMutableBufferPointer { buffer in
            var cursor: UnsafeMutablePointer<UInt8>? = buffer.baseAddress
            for index in list.indices {
                list[index].name = cursor
                list[index].value = cursor?.advanced(by: list[index].namelen)
                cursor = list[index].value?.advanced(by: list[index].valuelen)
            }
            return submit(list)
        }
        bytes.removeAll(keepingCapacity: true)
        list.removeAll(keepingCapacity: true)
        fieldBytes = bytes
        fields = list
        return result
    }

    package func resumeData(on streamID: Int32) { nghttp2_session_resume_data(session, streamID) }

    package func reset(_ streamID: Int32, code: UInt32 = ErrorCode.cancel) {
        nghttp2_submit_rst_stream(session, 0, streamID, code)
    }

    /// Tells the peer how many streams it may have open.
    package func allowStreams(_ count: Int) { submit(settings: [(NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, count)]) }

    /// Tells the peer that no stream after `lastStreamID` will be served.
    package func goAway(after lastStreamID: Int32, debugData: [UInt8]) {
        nghttp2_submit_goaway(session, 0, lastStreamID, ErrorCode.none, debugData, debugData.count)
    }

    func ping() { nghttp2_submit_ping(session, 0, nil) }
    func sayGoodbye() { nghttp2_session_terminate_session(session, ErrorCode.none) }

    /// Lets the peer send `count` more bytes on a stream.
    package func consume(_ count: Int, on streamID: Int32) { nghttp2_session_consume_stream(session, streamID, count) }

    /// Lets the peer make up for all that has come but `unread` bytes, if that is `minimum` or more.
    ///
    /// `consume` waits for half the window, which leaves a long path half empty.
    func reopenWindow(on streamID: Int32, unread: Int, atLeast minimum: Int) {
        let used: Int = Int(nghttp2_session_get_stream_effective_recv_data_length(session, streamID)) - unread
        if used >= minimum { nghttp2_submit_window_update(session, 0, streamID, Int32(used)) }
    }

    func setWindow(_ size: Int, on streamID: Int32) {
        nghttp2_session_set_local_window_size(session, 0, streamID, Int32(clamping: size))
    }

    package func receive(_ bytes: UnsafeRawBufferPointer) throws(FerryError) {
        let result: Int = nghttp2_session_mem_recv(
            session, bytes.assumingMemoryBound(to: UInt8.self).baseAddress, bytes.count)
        guard result >= 0 else { throw Self.failure(result) }
    }

    /// Appends frames to `output` until it has `limit` bytes or there are no more.
    package func send(into output: inout [UInt8], upTo limit: Int) throws(FerryError) {
        while output.count < limit {
            var frame: UnsafePointer<UInt8>?
            let count: Int = nghttp2_session_mem_send(session, &frame)
            guard count >= 0 else { throw Self.failure(count) }
            guard count > 0 else { return }
            output.append(contentsOf: UnsafeBufferPointer(start: frame, count: count))
        }
    }

    private static func failure(_ code: Int) -> FerryError {
        let message: String = "HTTP/2 failed: \(String(cString: nghttp2_strerror(Int32(clamping: code))))"
        return code == NGHTTP2_ERR_NOMEM.rawValue ? FerryError(.systemLimitReached, message) : .malformed(message)
    }
}

extension HTTP2Session {
    func submit(_ plan: RequestPlan, defaultAuthority: String, indexesPath: Bool) -> Int32? {
        addField(":method", plan.request.method.rawValue)
        addField(":scheme", plan.route.origin.scheme)
        addField(":authority", plan.statedHost ?? defaultAuthority)
        addField(":path", plan.pathAndQuery, isIndexed: indexesPath)
        addFields(plan.headers)
        if let length = plan.length { addField("content-length", String(length)) }
        return submitRequest(hasBody: plan.body != nil)
    }
}
