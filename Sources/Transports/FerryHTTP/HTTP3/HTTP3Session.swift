#if FERRY_HTTP3
    internal import CFerryNghttp3
    import FerryCore
    import FerrySockets
    import FoundationEssentials
    import Glibc

    /// HTTP/3 framing and QPACK, by nghttp3, on a QUIC connection's streams.
    ///
    /// It knows a request stream by its number, which counts from 1 as `Exchange.streamID` does on HTTP/2.
    @LoopActor
    final class HTTP3Session: QUICStreamHandler {
        enum ErrorCode {
            static let none = UInt64(NGHTTP3_H3_NO_ERROR)
            static let requestRejected = UInt64(NGHTTP3_H3_REQUEST_REJECTED)
            static let requestCancelled = UInt64(NGHTTP3_H3_REQUEST_CANCELLED)
            static let versionFallback = UInt64(NGHTTP3_H3_VERSION_FALLBACK)
        }

        /// The part of a request's body that QUIC may have to send again.
        private struct SentBody {
            var pieces = Queue<UnsafeMutableRawBufferPointer>()
            /// How much of the first piece has been acknowledged.
            var acknowledged: Int = 0
        }

        private static let pieceSize: Int = 64 << 10

        let quic: QUICConnection
        /// Held strongly, until `close()`.
        @exclusivity(unchecked) var delegate: HTTP3Connection?

        /// The request stream whose response has ended the connection; otherwise 0.
        private(set) var faultyStream: Int32 = 0

        private var session: OpaquePointer?
        private var sentBodies: [Int64: SentBody] = [:]
        private var closeCode: UInt64 = ErrorCode.none

        /// On failure the QUIC connection is closed.
        init(over quic: QUICConnection, maximumHeaderBytes: Int) throws(FerryError) {
            self.quic = quic
            var callbacks: nghttp3_callbacks = makeHTTP3Callbacks()
            let own: [Int64] = (0..<3).compactMap { _ in quic.openStream(isBidirectional: false) }
            guard own.count == 3,
                ferry_http3_client_new(
                    &session, &callbacks, UInt64(maximumHeaderBytes), Unmanaged.passUnretained(self).toOpaque()) == 0,
                nghttp3_conn_bind_control_stream(session, own[0]) == 0,
                nghttp3_conn_bind_qpack_streams(session, own[1], own[2]) == 0
            else {
                close()
                throw FerryError(.cannotConnect, "Cannot open the control streams that HTTP/3 needs")
            }
        }

        /// Closes the QUIC connection too. No other method may be called afterwards.
        func close() {
            delegate = nil
            quic.close(applicationErrorCode: closeCode)
            nghttp3_conn_del(session.take())
            for id in sentBodies.keys { releaseBody(of: id) }
        }

        /// Zero for a stream that carries no request.
        nonisolated static func number(of streamID: Int64) -> Int32 {
            streamID % 4 == 0 ? Int32(clamping: streamID / 4 + 1) : 0
        }

        private static func streamID(_ number: Int32) -> Int64 { Int64(number - 1) * 4 }

        // MARK: Requests

        /// Queues a request, and returns its stream's number. Nil if the connection takes no more.
        func submit(_ plan: RequestPlan) -> Int32? {
            guard let id = quic.openStream(isBidirectional: true), Self.number(of: id) < .max else { return nil }
            var leading: [(String, String)] = [
                (":method", plan.request.method.rawValue), (":scheme", "https"), (":authority", plan.authority),
                (":path", plan.pathAndQuery),
            ]
            if let length = plan.length { leading.append(("content-length", String(length))) }
            let result: Int32 = withFields(leading, plan.headers) { fields in
                guard plan.body != nil else {
                    return nghttp3_conn_submit_request(session, id, fields, fields.count, nil, nil)
                }
                var reader: nghttp3_data_reader = makeHTTP3DataReader()
                return nghttp3_conn_submit_request(session, id, fields, fields.count, &reader, nil)
            }
            return result == 0 ? Self.number(of: id) : nil
        }

        func resumeBody(on number: Int32) { nghttp3_conn_resume_stream(session, Self.streamID(number)) }

        func extendWindow(by count: Int, on number: Int32) { quic.extendWindow(by: count, on: Self.streamID(number)) }

        func cancel(_ number: Int32) { quic.reset(Self.streamID(number), errorCode: ErrorCode.requestCancelled) }

        /// Gives nghttp3 the next piece of a request's body. Returns how many vectors it filled, or nghttp3's error.
        func provideBody(for id: Int64, into vector: inout nghttp3_vec, flags: inout UInt32) -> Int {
            guard let upload = delegate?.streams[Self.number(of: id)]?.exchange.upload,
                !upload.pending.isEmpty || upload.isSourceDone
            else {
                return Int(NGHTTP3_ERR_WOULDBLOCK)
            }
            let count: Int = min(upload.pending.count, Self.pieceSize)
            if count > 0 {
                let piece: UnsafeMutableRawBufferPointer = .allocate(byteCount: count, alignment: 1)
                upload.pending.withUnsafeBytes { piece.copyMemory(from: $0.head(count)) }
                sentBodies[id, default: SentBody()].pieces.append(piece)
                vector = nghttp3_vec(base: piece.baseAddress?.assumingMemoryBound(to: UInt8.self), len: count)
                upload.consume(count)
            }
            if upload.pending.isEmpty, upload.isSourceDone {
                let hasTrailers: Bool =
                    !upload.trailers.isEmpty
                    && withFields([], upload.trailers) {
                        !$0.isEmpty && nghttp3_conn_submit_trailers(session, id, $0, $0.count) == 0
                    }
                flags |= NGHTTP3_DATA_FLAG_EOF | (hasTrailers ? NGHTTP3_DATA_FLAG_NO_END_STREAM : 0)
            }
            return count > 0 ? 1 : 0
        }

        func bodyWasAcknowledged(_ count: Int, on id: Int64) {
            guard var body = sentBodies.removeValue(forKey: id) else { return }
            body.acknowledged += count
            while let piece = body.pieces.first, piece.count <= body.acknowledged {
                body.acknowledged -= piece.count
                body.pieces.popFirst()?.deallocate()
            }
            if !body.pieces.isEmpty { sentBodies[id] = body }
        }

        private func releaseBody(of id: Int64) {
            var body: SentBody? = sentBodies.removeValue(forKey: id)
            while let piece = body?.pieces.popFirst() { piece.deallocate() }
        }

        /// nghttp3 copies the fields, and puts their names in lower case.
        private func withFields<Value>(
            _ leading: [(String, String)], _ headers: FerryHeaders, _ submit: ([nghttp3_nv]) -> Value
        ) -> Value {
            var bytes: [UInt8] = []
            var fields: [nghttp3_nv] = []
            bytes.reserveCapacity(headers.byteCount + 256)
            fields.reserveCapacity(16)
            func add(_ name: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer) {
                bytes.append(contentsOf: name.assumingMemoryBound(to: UInt8.self))
                bytes.append(contentsOf: value.assumingMemoryBound(to: UInt8.self))
                fields.append(nghttp3_nv(name: nil, value: nil, namelen: name.count, valuelen: value.count, flags: 0))
            }
            for (name, value) in leading { name.withBytes { name in value.withBytes { add(name, $0) } } }
            headers.forEachMultiplexableField(add)
            return bytes.withUnsafeBufferPointer { buffer in
                var cursor: UnsafePointer<UInt8>? = buffer.baseAddress
                for index in fields.indices {
                    fields[index].name = cursor
                    fields[index].value = cursor?.advanced(by: fields[index].namelen)
                    cursor = fields[index].value?.advanced(by: fields[index].valuelen)
                }
                return submit(fields)
            }
        }

        // MARK: What QUIC calls

        func received(_ bytes: UnsafeRawBufferPointer, isEnd: Bool, on streamID: Int64) throws(FerryError) {
            let start: UnsafePointer<UInt8>? = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self)
            let result: Int = nghttp3_conn_read_stream(session, streamID, start, bytes.count, isEnd ? 1 : 0)
            if result < 0 { faultyStream = Self.number(of: streamID) }
            let framing: Int = try checked(result)
            // A body's own bytes open the window only as they are read.
            if framing > 0 { quic.extendWindow(by: framing, on: streamID) }
        }

        func streamWasReset(_ streamID: Int64, errorCode: UInt64) {
            delegate?.streamWasReset(Self.number(of: streamID), errorCode: errorCode)
        }

        func streamDidClose(_ streamID: Int64) throws(FerryError) {
            let result: Int32 = nghttp3_conn_close_stream(session, streamID, ErrorCode.none)
            if result != NGHTTP3_ERR_STREAM_NOT_FOUND { try checked(Int(result)) }
            releaseBody(of: streamID)
            delegate?.streamDidClose(Self.number(of: streamID))
        }

        func nextOutput(into vectors: UnsafeMutableBufferPointer<iovec>) throws(FerryError) -> QUICOutput? {
            var streamID: Int64 = -1
            var isEnd: Int32 = 0
            let count: Int = try checked(
                vectors.withMemoryRebound(to: nghttp3_vec.self) {
                    nghttp3_conn_writev_stream(session, &streamID, &isEnd, $0.baseAddress, $0.count)
                })
            return streamID < 0 ? nil : QUICOutput(streamID: streamID, vectorCount: count, isEnd: isEnd != 0)
        }

        func didWrite(_ count: Int, isEnd: Bool, on streamID: Int64) {
            nghttp3_conn_add_write_offset(session, streamID, count)
            delegate?.didWrite(isEnd: isEnd, on: Self.number(of: streamID))
        }

        func wasAcknowledged(_ count: Int, on streamID: Int64) {
            nghttp3_conn_add_ack_offset(session, streamID, UInt64(count))
        }

        func sendStateDidChange(to state: QUICSendState, on streamID: Int64) {
            switch state {
            case .open: nghttp3_conn_unblock_stream(session, streamID)
            case .blocked: nghttp3_conn_block_stream(session, streamID)
            case .shut: nghttp3_conn_shutdown_stream_write(session, streamID)
            }
        }

        /// Any error of nghttp3's ends the whole connection.
        @discardableResult
        private func checked(_ result: Int) throws(FerryError) -> Int {
            guard result < 0 else { return result }
            let code = Int32(result)
            closeCode = nghttp3_err_infer_quic_app_error_code(code)
            if code == NGHTTP3_ERR_NOMEM { throw FerryError(.systemLimitReached, "Out of memory for HTTP/3") }
            throw .malformed(String(cString: nghttp3_strerror(code)), in: .http3)
        }
    }
#endif
