#if FERRY_HTTP3
    internal import CFerryNgtcp2
    import FerryCore
    import Glibc

    /// A QUIC client connection (RFC 9000), by ngtcp2. It lives until `close()`.
    ///
    /// It calls its observer when packets have come or a timer is due. The observer then calls `read()` and `write()`.
    @LoopActor
    package final class QUICConnection: ConnectAttempt, ConnectedSocket {
        /// The most that one system call sends. The kernel segments at most 64 KiB, into at most 64 datagrams.
        private static let packets: UnsafeMutableBufferPointer<UInt8> = .allocate(capacity: 62 << 10)
        private static let maximumBatchesPerIteration: Int = 16
        private static let isCryptoReady: Bool = ngtcp2_crypto_ossl_init() == 0

        package var observer: (any StreamObserver)?
        package var onClose: (@LoopActor () -> Void)?
        package let tls: TLSConnectionHandle

        /// Nil once closed.
        private(set) var connection: OpaquePointer?
        @exclusivity(unchecked) private(set) var handler: (any QUICStreamHandler)?
        /// What the server has sent on its streams before there was a handler. Flow control bounds it.
        var earlyData: [Int64: (bytes: [UInt8], isEnd: Bool)] = [:]
        /// Resets wait for the next write. Inside a callback, one would free the bytes that the handler is reading.
        var pendingResets: [(streamID: Int64, errorCode: UInt64)] = []
        /// Why the connection cannot go on.
        var failure: FerryError?
        /// What the server is told when the connection closes.
        var closeReason = ngtcp2_ccerr()

        private var socket: PacketSocket
        private let isLocalAddressFixed: Bool
        private let explainTLSFailure: (OpenSSLError) -> FerryError
        private let reference: UnsafeMutablePointer<ngtcp2_crypto_conn_ref>
        private let timer = LoopTimer()
        private var isPinging: Bool = false

        init(
            to address: SocketAddress, from local: FerryIPAddress?, tls: TLSConnectionHandle, streamWindow: Int,
            explainingTLSFailure explain: @escaping (OpenSSLError) -> FerryError
        ) throws(FerryError) {
            socket = try PacketSocket(connectedTo: address, from: local)
            self.tls = tls
            isLocalAddressFixed = local != nil
            explainTLSFailure = explain
            reference = .allocate(capacity: 1)
            connection = Self.withPath(of: socket) { path in
                ferry_quic_client_new(
                    path, makeQUICCallbacks(), tls.pointer, reference, UInt64(streamWindow), Self.now,
                    Unmanaged.passUnretained(self).toOpaque())
            }
            guard Self.isCryptoReady, connection != nil else {
                reference.deallocate()
                socket.close()
                throw .cannotStartTLS()
            }
            socket.onReady = { self.observer?.streamIsReady() }
            timer.handler = { self.observer?.streamIsReady() }
        }

        static var now: ngtcp2_tstamp { UInt64(Uptime.now.nanoseconds) }

        package var remoteAddress: SocketAddress { socket.remoteAddress }
        package var localAddress: SocketAddress? { socket.localAddress }
        var isHandshakeComplete: Bool { ngtcp2_conn_get_handshake_completed(connection) == 1 }

        func pollConnect() -> Result<Void, FerryError>? {
            if socket.peek() { return .success(()) }
            do { try write() } catch { return .failure(error) }
            return socket.lastError.map {
                .failure(FerryError(.cannotConnect, "Cannot connect to \(remoteAddress) over UDP", errno: $0))
            }
        }

        /// Gives the streams to `handler`, starting with what has come on them so far.
        package func start(with handler: any QUICStreamHandler) throws(FerryError) {
            self.handler = handler
            setKeepAlive()
            for (id, early) in exchange(&earlyData, with: [:]) {
                _ = early.bytes.withUnsafeBytes { receive($0, isEnd: early.isEnd, on: id) }
                if let failure { throw failure }
            }
        }

        // MARK: Packets

        /// Processes received packets. Returns whether any was authentic, which those from a restarted server are not.
        @discardableResult
        package func read() throws(FerryError) -> Bool {
            if let failure { throw failure }
            let before: UInt64 = authenticPacketCount
            for _ in 0..<Self.maximumBatchesPerIteration where socket.mayBeReadable {
                let result: Result<Bool, FerryError> = Self.withPath(of: socket) { path in
                    Result { () throws(FerryError) in try readBatch(on: path) }
                }
                guard try result.get() else { continue }

                // The server sends no more until it has the acknowledgements.
                if socket.mayBeReadable { try write() }
            }
            if socket.mayBeReadable { EventLoop.shared.enqueue { self.observer?.streamIsReady() } }
            let hasRead: Bool = authenticPacketCount > before
            if hasRead, isPinging {
                isPinging = false
                setKeepAlive()
            }
            try requireListener()
            return hasRead
        }

        private var authenticPacketCount: UInt64 {
            var info = ngtcp2_conn_info()
            ngtcp2_conn_get_conn_info_versioned(connection, NGTCP2_CONN_INFO_VERSION, &info)
            return info.pkt_recv
        }

        private func readBatch(on path: UnsafePointer<ngtcp2_path>) throws(FerryError) -> Bool {
            let now: ngtcp2_tstamp = Self.now
            OpenSSLError.clear()
            return try socket.receive { (packet) throws(FerryError) in
                let bytes: UnsafePointer<UInt8>? = packet.baseAddress?.assumingMemoryBound(to: UInt8.self)
                try check(
                    ngtcp2_conn_read_pkt_versioned(
                        connection, path, NGTCP2_PKT_INFO_VERSION, nil, bytes, packet.count, now))
            }
        }

        /// Runs the timers that are due, and sends what congestion control allows.
        package func write() throws(FerryError) {
            if let failure { throw failure }
            while let reset = pendingResets.popLast() {
                ngtcp2_conn_shutdown_stream(connection, 0, reset.streamID, reset.errorCode)
            }
            if ngtcp2_conn_get_expiry(connection) <= Self.now {
                try check(ngtcp2_conn_handle_expiry(connection, Self.now))
            }
            var batches: Int = 0
            while batches < Self.maximumBatchesPerIteration, socket.flush() {
                var segmentSize: Int = 0
                let count: Int = ngtcp2_conn_write_aggregate_pkt_versioned(
                    connection, nil, NGTCP2_PKT_INFO_VERSION, nil, Self.packets.baseAddress, Self.packets.count,
                    &segmentSize,
                    makeQUICPacketWriter(), Self.now)
                guard count > 0 else {
                    try check(Int32(count))
                    break
                }
                socket.send(UnsafeRawBufferPointer(Self.packets).head(count), segmentSize: segmentSize)
                batches += 1
            }
            if batches == Self.maximumBatchesPerIteration {
                EventLoop.shared.enqueue { self.observer?.streamIsReady() }
            }
            timer.schedule(at: Uptime(nanoseconds: Int64(clamping: ngtcp2_conn_get_expiry(connection))))
            try requireListener()
        }

        /// Only a refused connection is fatal. Other socket errors may be temporary, as in a short outage.
        private func requireListener() throws(FerryError) {
            guard socket.lastError == ECONNREFUSED, handler != nil else { return }
            throw FerryError(.connectionLost, "The connection was lost", errno: ECONNREFUSED)
        }

        /// Throws if a call into ngtcp2 has ended the connection.
        func check(_ result: Int32) throws(FerryError) {
            guard result < 0 else { return }
            let error: FerryError = failure ?? explain(result)
            failure = error
            throw error
        }

        private func explain(_ result: Int32) -> FerryError {
            guard result != NGTCP2_ERR_CRYPTO else {
                ngtcp2_ccerr_set_tls_alert(&closeReason, ngtcp2_conn_get_tls_alert(connection), nil, 0)
                return explainTLSFailure(.take())
            }
            ngtcp2_ccerr_set_liberr(&closeReason, result, nil, 0)
            return FerryError(
                quic: result, closedWith: ngtcp2_conn_get_ccerr(connection).pointee, isOpen: handler != nil)
        }

        // MARK: Staying connected

        /// Asks the server for a sign of life, again and again until a packet comes.
        package func ping() {
            isPinging = true
            setKeepAlive()
        }

        /// The pool decides when an idle connection closes, so send keep-alives to prevent the server's idle timeout.
        private func setKeepAlive() {
            let fastest: ngtcp2_duration = 500_000_000
            let serverTimeout: ngtcp2_duration =
                ngtcp2_conn_get_remote_transport_params(connection)?.pointee.max_idle_timeout ?? 0
            ngtcp2_conn_set_keep_alive_timeout(
                connection, isPinging ? fastest : serverTimeout == 0 ? .max : max(fastest, serverTimeout / 2))
        }

        package func migrate() -> Bool {
            guard connection != nil, handler != nil, failure == nil, !isLocalAddressFixed else { return false }
            // With no route there is nowhere to go yet.
            guard let moved = try? PacketSocket(connectedTo: remoteAddress, from: nil) else { return true }
            let isSame: Bool =
                FerrySocketAddress(moved.localAddress)?.address == FerrySocketAddress(localAddress)?.address
            guard !isSame,
                Self.withPath(of: moved, { ngtcp2_conn_initiate_immediate_migration(connection, $0, Self.now) }) == 0
            else {
                moved.close()
                return isSame
            }
            moved.onReady = socket.onReady
            socket.close()
            socket = moved
            observer?.streamIsReady()
            return true
        }

        // MARK: Ending

        package func sever(with error: FerryError) {
            guard connection != nil else { return }
            failure = error
            // The path may be one that must not be used, so the server is not told.
            closeReason.type = NGTCP2_CCERR_TYPE_IDLE_CLOSE
            observer?.streamIsReady()
        }

        /// Tells the server why, with a code of the protocol on the streams, unless QUIC itself has failed.
        package func close(applicationErrorCode code: UInt64) {
            if closeReason.type == NGTCP2_CCERR_TYPE_TRANSPORT, closeReason.error_code == 0 {
                ngtcp2_ccerr_set_application_error(&closeReason, code, nil, 0)
            }
            close()
        }

        package func close() {
            guard let connection = connection.take() else { return }
            if closeReason.type != NGTCP2_CCERR_TYPE_IDLE_CLOSE {
                let count: Int = ngtcp2_conn_write_connection_close_versioned(
                    connection, nil, NGTCP2_PKT_INFO_VERSION, nil, Self.packets.baseAddress, Self.packets.count,
                    &closeReason, Self.now)
                if count > 0 { socket.send(UnsafeRawBufferPointer(Self.packets).head(count), segmentSize: count) }
            }
            ferry_quic_free(connection)
            reference.deallocate()
            failure = failure ?? FerryError(.connectionLost, "The connection was closed")
            socket.close()
            timer.cancel()
            observer = nil
            handler = nil
            tls.onNewSession = nil
            onClose.take()?()
        }

        private static func withPath<Value>(of socket: PacketSocket, _ body: (UnsafePointer<ngtcp2_path>) -> Value)
            -> Value
        {
            socket.localAddress.withSystemAddress { local, localSize in
                socket.remoteAddress.withSystemAddress { remote, remoteSize in
                    let path = ngtcp2_path(
                        local: ngtcp2_addr(addr: .init(OpaquePointer(local)), addrlen: localSize),
                        remote: ngtcp2_addr(addr: .init(OpaquePointer(remote)), addrlen: remoteSize), user_data: nil)
                    return withUnsafePointer(to: path, body)
                }
            }
        }
    }
#endif
