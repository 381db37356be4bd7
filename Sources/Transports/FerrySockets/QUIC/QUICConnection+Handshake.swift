#if FERRY_HTTP3
    internal import CFerryNgtcp2
    import FerryCore

    extension TLSClient {
        /// Makes a QUIC connection to whichever of `addresses` answers first. It has no time limit: cancel the task.
        ///
        /// No early data is sent, since a server could act on it twice (RFC 9001 9.2).
        package func connectQUIC(
            toFirstOf addresses: [SocketAddress], from local: FerryIPAddress?, for origin: Origin,
            protocol name: String,
            isThirdParty: Bool, streamWindow: Int
        ) async throws -> (connection: QUICConnection, firstAnswer: Uptime) {
            let context: TLSContextHandle = try await loadedContext()
            let peer = TLSPeer(host: origin.host, port: origin.port, isThirdParty: isThirdParty, isQUIC: true)
            await EventLoop.shared.waitForCostlyStep(startsConnection: true)
            let quic: QUICConnection = try await HappyEyeballs.race(addresses) { address in
                let tls = try TLSConnectionHandle(context: context)
                try configure(tls, for: peer, protocols: [name])
                return try QUICConnection(to: address, from: local, tls: tls, streamWindow: streamWindow) {
                    self.explain($0, on: tls, with: peer)
                }
            }
            let firstAnswer: Uptime = .now
            do {
                try await finishHandshake(of: quic, with: peer)
                try requireCertificate(on: quic.tls, of: peer)
                guard quic.tls.applicationProtocol == name, quic.availableStreams > 0 else {
                    throw FerryError(
                        .cannotConnect, "\(origin.authority) answers over QUIC, but accepts no HTTP/3 requests")
                }
            } catch {
                quic.close()
                throw error
            }
            return (quic, firstAnswer)
        }

        private func finishHandshake(of quic: QUICConnection, with peer: TLSPeer) async throws {
            let waker = StreamWaker()
            quic.observer = waker
            defer { quic.observer = nil }
            while true {
                await EventLoop.shared.waitForCostlyStep()
                try Task.checkCancellation()
                try quic.read()
                if quic.tls.isPausedForJudgement {
                    try quic.write()
                    try await quic.tls.judgeServer(host: peer.host, port: peer.port, by: configuration)
                    OpenSSLError.clear()
                    try quic.check(ngtcp2_conn_continue_handshake(quic.connection, QUICConnection.now))
                    try quic.read()
                }
                try quic.write()
                if quic.isHandshakeComplete { return }
                try await waker.signal.next().value()
            }
        }
    }
#endif
