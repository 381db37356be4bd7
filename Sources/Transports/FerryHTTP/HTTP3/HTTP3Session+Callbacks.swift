#if FERRY_HTTP3
    internal import CFerryNghttp3
    import FerrySockets

    /// The table through which nghttp3 reaches a session and its delegate.
    func makeHTTP3Callbacks() -> nghttp3_callbacks {
        var callbacks = nghttp3_callbacks()
        callbacks.recv_header = { _, id, _, name, value, _, owner, _ in
            nonisolated(unsafe) let field = (name: bytes(of: name), value: bytes(of: value))
            return notify(owner) {
                $0.delegate?.received(name: field.name, value: field.value, on: HTTP3Session.number(of: id))
            }
        }
        callbacks.end_headers = { _, id, _, owner, _ in
            notify(owner) { $0.delegate?.receivedEndOfFields(on: HTTP3Session.number(of: id)) }
        }
        callbacks.recv_trailer = callbacks.recv_header
        callbacks.end_trailers = callbacks.end_headers
        callbacks.recv_data = { _, id, start, count, owner, _ in
            nonisolated(unsafe) let data = UnsafeRawBufferPointer(start: start, count: count)
            return notify(owner) { $0.delegate?.received(data: data, on: HTTP3Session.number(of: id)) }
        }
        callbacks.end_stream = { _, id, owner, _ in
            notify(owner) { $0.delegate?.receivedEndOfStream(HTTP3Session.number(of: id)) }
        }
        callbacks.acked_stream_data = { _, id, count, owner, _ in
            notify(owner) { $0.bodyWasAcknowledged(Int(count), on: id) }
        }
        callbacks.stop_sending = { _, id, code, owner, _ in notify(owner) { $0.quic.reset(id, errorCode: code) } }
        callbacks.shutdown = { _, id, owner in
            notify(owner) { $0.delegate?.receivedGoAway(lastStream: Int32(clamping: id / 4)) }
        }
        return callbacks
    }

    func makeHTTP3DataReader() -> nghttp3_data_reader {
        nghttp3_data_reader { _, id, vectors, _, flags, owner, _ in
            guard let vectors, let flags else { return Int(NGHTTP3_ERR_CALLBACK_FAILURE) }
            nonisolated(unsafe) let output = (vector: vectors, flags: flags)
            let session: HTTP3Session = owningSession(owner)
            return LoopActor.assume {
                session.provideBody(for: id, into: &output.vector.pointee, flags: &output.flags.pointee)
            }
        }
    }

    private func bytes(of buffer: OpaquePointer?) -> UnsafeRawBufferPointer {
        let vector: nghttp3_vec = nghttp3_rcbuf_get_buf(buffer)
        return UnsafeRawBufferPointer(start: vector.base, count: vector.len)
    }

    private func owningSession(_ owner: UnsafeMutableRawPointer?) -> HTTP3Session {
        Unmanaged.fromOpaque(owner.unsafelyUnwrapped).takeUnretainedValue()
    }

    /// nghttp3 calls back only within our own calls, which are on the loop.
    @inline(__always)
    private func notify(_ owner: UnsafeMutableRawPointer?, _ body: @LoopActor (HTTP3Session) -> Void) -> Int32 {
        let session: HTTP3Session = owningSession(owner)
        LoopActor.assume { body(session) }
        return 0
    }
#endif
