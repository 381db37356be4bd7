#if FERRY_HTTP3
    internal import CFerryNgtcp2
    import FerryCore
    import Glibc

    extension QUICConnection {
        private static let vectors: UnsafeMutableBufferPointer<iovec> = .allocate(capacity: 16)

        /// How many more request streams the server allows at the moment.
        package var availableStreams: Int { Int(min(ngtcp2_conn_get_streams_bidi_left(connection), 1 << 20)) }

        /// Nil if the server allows no more.
        package func openStream(isBidirectional: Bool) -> Int64? {
            var id: Int64 = 0
            let result: Int32 =
                isBidirectional
                ? ngtcp2_conn_open_bidi_stream(connection, &id, nil) : ngtcp2_conn_open_uni_stream(connection, &id, nil)
            return result == 0 ? id : nil
        }

        /// Lets the server send `count` more bytes on a stream.
        package func extendWindow(by count: Int, on streamID: Int64) {
            ngtcp2_conn_extend_max_stream_offset(connection, streamID, UInt64(count))
        }

        /// Ends whichever directions of a stream are still open.
        package func reset(_ streamID: Int64, errorCode: UInt64) {
            pendingResets.append((streamID, errorCode))
        }

        func receive(_ bytes: UnsafeRawBufferPointer, isEnd: Bool, on streamID: Int64) -> Int32 {
            guard let handler else {
                earlyData[streamID, default: ([], false)].bytes += bytes
                earlyData[streamID]?.isEnd = isEnd
                return 0
            }
            ngtcp2_conn_extend_max_offset(connection, UInt64(bytes.count))
            return report { () throws(FerryError) in try handler.received(bytes, isEnd: isEnd, on: streamID) }
        }

        fileprivate func streamDidClose(_ streamID: Int64) -> Int32 {
            if ngtcp2_conn_is_local_stream(connection, streamID) == 0, handler != nil {
                ngtcp2_conn_extend_max_streams_uni(connection, 1)
            }
            return report { () throws(FerryError) in try handler?.streamDidClose(streamID) }
        }

        /// Fills one packet from as many streams as fit. Returns its size, 0 if nothing may be sent, or ngtcp2's error.
        fileprivate func writePacket(into packet: UnsafeMutableBufferPointer<UInt8>, at now: ngtcp2_tstamp) -> Int {
            while true {
                var output: QUICOutput?
                let status: Int32 = report { () throws(FerryError) in
                    if ngtcp2_conn_get_max_data_left(connection) > 0 {
                        output = try handler?.nextOutput(into: Self.vectors)
                    }
                }
                guard status == 0 else { return Int(status) }
                let streamID: Int64 = output?.streamID ?? -1
                let flags: UInt32 =
                    NGTCP2_WRITE_STREAM_FLAG_MORE | (output?.isEnd == true ? NGTCP2_WRITE_STREAM_FLAG_FIN : 0)
                var taken: Int = -1
                let result: Int = Self.vectors.withMemoryRebound(to: ngtcp2_vec.self) { vectors in
                    ngtcp2_conn_writev_stream_versioned(
                        connection, nil, NGTCP2_PKT_INFO_VERSION, nil, packet.baseAddress, packet.count, &taken, flags,
                        streamID,
                        vectors.baseAddress, output?.vectorCount ?? 0, now)
                }
                if let output, taken >= 0 {
                    let offered: Int = Self.vectors.prefix(output.vectorCount).reduce(0) { $0 + $1.iov_len }
                    handler?.didWrite(taken, isEnd: output.isEnd && taken == offered, on: streamID)
                }
                switch Int32(clamping: result) {
                case NGTCP2_ERR_WRITE_MORE: continue
                case NGTCP2_ERR_STREAM_DATA_BLOCKED: handler?.sendStateDidChange(to: .blocked, on: streamID)
                case NGTCP2_ERR_STREAM_SHUT_WR, NGTCP2_ERR_STREAM_NOT_FOUND:
                    handler?.sendStateDidChange(to: .shut, on: streamID)
                default: return result
                }
            }
        }

        /// Keeps the handler's error for the call into ngtcp2 that is under way.
        @inline(__always)
        private func report(_ call: () throws(FerryError) -> Void) -> Int32 {
            do { try call() } catch {
                failure = error
                return NGTCP2_ERR_CALLBACK_FAILURE
            }
            return 0
        }
    }

    /// The table through which ngtcp2 reaches a connection.
    func makeQUICCallbacks() -> ngtcp2_callbacks {
        var callbacks = ngtcp2_callbacks()
        callbacks.recv_stream_data = { _, flags, id, _, start, count, owner, _ in
            nonisolated(unsafe) let bytes = UnsafeRawBufferPointer(start: start, count: count)
            return withConnection(owner) { $0.receive(bytes, isEnd: flags & NGTCP2_STREAM_DATA_FLAG_FIN != 0, on: id) }
        }
        callbacks.stream_close = { _, _, id, _, owner, _ in withConnection(owner) { $0.streamDidClose(id) } }
        callbacks.stream_reset = { _, id, _, code, owner, _ in
            withConnection(owner) { $0.handler?.streamWasReset(id, errorCode: code) }
            return 0
        }
        callbacks.acked_stream_data_offset = { _, id, _, count, owner, _ in
            withConnection(owner) { $0.handler?.wasAcknowledged(Int(count), on: id) }
            return 0
        }
        callbacks.extend_max_stream_data = { _, id, _, owner, _ in
            withConnection(owner) { $0.handler?.sendStateDidChange(to: .open, on: id) }
            return 0
        }
        return callbacks
    }

    func makeQUICPacketWriter() -> ngtcp2_write_pkt {
        { _, _, _, start, count, now, owner in
            nonisolated(unsafe) let packet = UnsafeMutableBufferPointer(start: start, count: count)
            return withConnection(owner) { $0.writePacket(into: packet, at: now) }
        }
    }

    /// ngtcp2 calls back only within our own calls, which are on the loop.
    @inline(__always)
    private func withConnection<Value>(_ owner: UnsafeMutableRawPointer?, _ body: @LoopActor (QUICConnection) -> Value)
        -> Value
    {
        let connection: QUICConnection = Unmanaged.fromOpaque(owner.unsafelyUnwrapped).takeUnretainedValue()
        return LoopActor.assume { body(connection) }
    }
#endif
