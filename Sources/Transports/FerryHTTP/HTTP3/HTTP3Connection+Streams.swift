#if FERRY_HTTP3
    import FerryCore

    /// Callbacks from the session for request streams. They must not read, write or close the connection.
    extension HTTP3Connection {
        /// A bulk transfer that saturates the link sends packets of at least this size. An event stream does not.
        private static let fullPacketSize: Int = 1000

        func received(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer, on id: Int32) {
            do {
                try stream(id)?.parser.add(name: name, value: value, limit: pool.owner.settings.maximumHeaderBytes)
            } catch {
                finish(id, with: .failure(error))
            }
        }

        func receivedEndOfFields(on id: Int32) {
            guard let stream = stream(id) else { return }
            stream.exchange.idleClock.noteActivity(at: now)
            // The server cannot answer for the origin on this connection (RFC 7838 6).
            if stream.parser.status == 421, mayResendOverTCP(stream) { return resendOverTCP(stream) }
            do { try stream.receiveEndOfFields() } catch { finish(id, with: .failure(error)) }
        }

        func received(data: UnsafeRawBufferPointer, on id: Int32) {
            bytesRead += data.count
            guard let stream = stream(id) else { return }
            stream.exchange.idleClock.noteActivity(at: now)
            stream.progress.lastData = now
            if data.count >= Self.fullPacketSize { stream.progress.lastFullFrame = now }
            do { try stream.receive(data: data) } catch { finish(id, with: .failure(error)) }
        }

        func receivedEndOfStream(_ id: Int32) {
            guard let stream = stream(id) else { return }
            do { try stream.parser.finish() } catch { return finish(id, with: .failure(error)) }
            _ = stream.state.responseEnded(isUploading: true)
            // After an early success the upload goes on, and the exchange ends when the server has acknowledged all of it.
            if stream.exchange.upload == nil { finish(id, with: .success(())) }
        }

        func didWrite(isEnd: Bool, on id: Int32) {
            guard let stream = stream(id) else { return }
            let exchange: Exchange = stream.exchange
            state.expectTraffic(at: now)
            if !exchange.isWritten {
                exchange.isWritten = true
                exchange.upload?.headWasSent(expectsContinue: exchange.plan.expectsContinue)
            }
            guard isEnd else { return }
            stream.state.requestEnded()
            exchange.log.requestSent = exchange.idleClock.lastActivity
        }

        func streamWasReset(_ id: Int32, errorCode: UInt64) {
            guard let stream = stream(id) else { return }
            if errorCode == HTTP3Session.ErrorCode.versionFallback, mayResendOverTCP(stream) {
                return resendOverTCP(stream)
            }
            cancelStream(id)
            if stream.state.isResponseComplete
                || (errorCode == HTTP3Session.ErrorCode.none && stream.parser.hasWholeBody)
            {
                return end(stream, with: .succeed)
            }
            guard errorCode != HTTP3Session.ErrorCode.requestRejected else { return refuse(stream) }
            end(
                stream,
                with: .interrupt(
                    reason: "the server reset the stream (HTTP/3 error 0x\(String(errorCode, radix: 16)))", notice: nil)
            )
        }

        func streamDidClose(_ id: Int32) {
            guard let stream = stream(id) else { return }
            finish(
                id,
                with: stream.state.isResponseComplete
                    ? .success(()) : .failure(stream.failure(because: "the stream ended")))
        }

        /// The server will not act on the streams after `lastStream`.
        func receivedGoAway(lastStream: Int32) {
            state.receivedGoAway(.init(errorCode: HTTP2Session.ErrorCode.none, lastStreamID: lastStream), debugData: [])
            for (id, stream) in streams where id > lastStream {
                cancelStream(id)
                refuse(stream)
            }
        }

        /// Forgets a stream, and resets whichever of its directions is still open.
        func cancelStream(_ id: Int32) {
            lastUsedStream = nil
            guard let stream = streams.removeValue(forKey: id) else { return }
            windowAllowance += stream.window.growth
            lastClosedBody = stream.progress
            if stream.state != .closed { session.cancel(id) }
        }

        private func finish(_ id: Int32, with result: Result<Void, any Error>) {
            streams[id]?.exchange.finish(result)
            cancelStream(id)
        }

        private func refuse(_ stream: RequestStream) {
            end(
                stream,
                with: state.streamDidClose(
                    stream.state, errorCode: HTTP2Session.ErrorCode.refusedStream, attempt: stream.attempt))
        }

        private func mayResendOverTCP(_ stream: RequestStream) -> Bool {
            pool.route.mayUpgradeToHTTP3 && stream.exchange.canBeResent(wasIgnored: true)
        }

        private func resendOverTCP(_ stream: RequestStream) {
            avoidHTTP3()
            state.drain()
            cancelStream(stream.exchange.streamID)
            end(stream, with: .resend(wasIgnored: true))
        }

        /// Packets come in runs for one stream, so the last is remembered.
        private func stream(_ id: Int32) -> RequestStream? {
            if lastUsedStream?.id != id { lastUsedStream = streams[id].map { (id, $0) } }
            return lastUsedStream?.stream
        }
    }
#endif
